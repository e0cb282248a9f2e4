from pathlib import Path

from arkwright.wiring.head_start import take_head_start

take_head_start(workflow)

from arkwright.wiring.config_file import load_config
from arkwright.wiring.flow import Flow, growing, one_of
from arkwright.wiring.hearing import Hearing
from arkwright.wiring.run import join_run
from arkwright.wiring.select import Selections
from arkwright.wiring.speech import Chunks, Sources

HOME = Path(str(workflow.current_basedir)).parents[1]

flow = Flow(workflow, load_config(workflow, config), HOME)
join_run(flow)
speech_sources = Sources(flow)
hearing = Hearing(flow, speech_sources)
speech_chunks = Chunks(flow)
selections = Selections(flow, speech_chunks.table_settings()["framing"])

SPLITS = sorted(flow.config.splits)
TRAINING_SPLITS = flow.config.training_splits


wildcard_constraints:
    split=one_of(SPLITS),
    archive="[0-9a-f]{16}",
    audio="[0-9a-f]{16}",
    labels="[0-9a-f]{16}",
