"""Starting the launcher before the Snakefile is read, so that it is ready for the first job."""

import gc
import sys
import weakref
from typing import Any

from arkwright.wiring.launcher import Launcher


def take_head_start(workflow: Any) -> None:
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        launcher_of(workflow)
    gc.freeze()  # or our imports have Python scan all of Snakemake's objects


def launcher_of(workflow: Any) -> Launcher | None:
    """All the modules of a workflow share one. Only Linux has any."""
    if "arkwright_launcher" not in vars(workflow) and sys.platform == "linux":
        workflow.arkwright_launcher = Launcher()
        weakref.finalize(workflow, workflow.arkwright_launcher.close)
    return vars(workflow).get("arkwright_launcher")
