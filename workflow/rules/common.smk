from pathlib import Path

from arkwright.stages.config_file import load_config
from arkwright.stages.lifecycle import Run
from arkwright.stages.speech.inputs import SpeechInputs
from arkwright.stages.speech.steps import SpeechSteps
from arkwright.stages.wiring import Wiring, growing, one_of

HOME = Path(str(workflow.current_basedir)).parents[1]

flow = Wiring(workflow, load_config(workflow, config), HOME)
steps = SpeechSteps(flow)
needs = SpeechInputs(flow, steps, lambda: checkpoints.plan.get())
this_run = Run(workflow, flow, steps)

SPLITS = sorted(flow.config.splits)


wildcard_constraints:
    split=one_of(SPLITS),
    archive="[0-9a-f]{16}",
    audio="[0-9a-f]{16}",
    labels="[0-9a-f]{16}",


onstart:
    this_run.start()


onsuccess:
    this_run.succeed()


onerror:
    this_run.fail()
