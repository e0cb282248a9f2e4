"""Starting the launcher before the Snakefile is read, so that it is ready for the first job."""

import atexit
import gc
import os
import sys
from typing import Any

from arkwright.wiring import hooks
from arkwright.wiring.launcher import Launcher


def take_head_start(workflow: Any) -> None:
    """All the modules of a workflow share one."""
    if "arkwright_head_start" not in vars(workflow):
        workflow.arkwright_head_start = _HeadStart(workflow)


def take_launcher(workflow: Any) -> Launcher | None:
    """For the caller to close. Only Linux has one."""
    return workflow.arkwright_head_start.take()


class _HeadStart:
    def __init__(self, workflow: Any) -> None:
        is_likely = workflow.is_main_process and not workflow.output_settings.dryrun
        self._launcher = _start() if is_likely else None
        self._started_in = _surroundings()
        gc.freeze()  # or our imports have Python scan all of Snakemake's objects
        hooks.after_workflow(workflow, self._end)
        atexit.register(self._discard)  # for when the Snakefile has a fault

    def take(self) -> Launcher | None:
        # The user's Snakefile may since have set PYTHONPATH, which only a new Python reads.
        if self._started_in != _surroundings():
            self._discard()
        launcher, self._launcher = self._launcher or _start(), None
        return launcher

    def _discard(self) -> None:
        if self._launcher is not None:
            self._launcher.close()
            self._launcher = None

    def _end(self) -> None:
        self._discard()
        gc.unfreeze()


def _start() -> Launcher | None:
    return Launcher() if sys.platform == "linux" else None


def _surroundings() -> tuple[str, dict[str, str]]:
    theirs = {name: it for name, it in os.environ.items() if not name.startswith("ARKWRIGHT_")}
    return os.getcwd(), theirs
