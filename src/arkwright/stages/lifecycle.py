"""The start and end of a run: its lock, its stock-taking and its last words."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from arkwright.atomic import is_abandoned, remove
from arkwright.errors import ArkwrightError
from arkwright.stages.job import ERRORS_SHOWN_LATER, for_terminal
from arkwright.stages.lock import Busy, lock_results
from arkwright.stages.records import (
    ERRORS,
    STORE,
    UNFINISHED,
    WHOLE_RUN,
    DamagedRecord,
    forget_incomplete,
    gathering_record_path,
    read_record,
    stamp_folder,
)
from arkwright.stages.snakemake_lock import lift_if_abandoned, note_holder
from arkwright.stages.speech.archives import has_lost_files
from arkwright.stages.speech.plan_files import watchlist_path
from arkwright.stages.speech.steps import SpeechSteps
from arkwright.stages.summary import summarize
from arkwright.stages.watch import has_changed
from arkwright.stages.wiring import Wiring

_MOST_ERRORS_SHOWN = 5
_NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS)


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (ArkwrightError, OSError) as error:
        sys.exit(f"Error: {error}")


class Run:
    """Made while the Snakefile is read, before Snakemake decides what is up to date."""

    @_without_traceback()
    def __init__(self, workflow: Any, flow: Wiring, steps: SpeechSteps) -> None:
        self._workflow, self._flow, self._steps, self._root = workflow, flow, steps, flow.root
        self._lock: IO[bytes] | None = None
        self._refusal: Busy | None = None
        self._checkpoints = workflow.globals["checkpoints"]
        runs = vars(workflow).setdefault("arkwright_runs", {})
        first = runs.setdefault(self._root.resolve(), self)
        if first is not self:
            self._join(first, workflow)
            return
        if not workflow.is_main_process:
            return
        # Snakemake ignores a module's handlers, so there the lock is taken now or never.
        is_module = not workflow.modifier.is_main_snakefile()
        if is_module or (self._root / STORE).is_dir():
            try:
                self._take_lock()
            except OSError as error:
                if error.errno not in _NOT_WRITABLE:  # a dry run on someone else's results
                    raise
        if self._refusal is None:
            lift_if_abandoned(self._root)
        if self._lock is not None:
            self._take_stock()
        if is_module:
            self._refuse_if_busy()
            if self._lock is not None and not workflow.output_settings.dryrun:
                self._tidy()

    @_without_traceback()
    def start(self) -> None:
        if self._lock is None and self._refusal is None:
            self._take_lock()
        self._refuse_if_busy()
        if self._workflow.execution_settings.lock:
            # Again, as a run that started beside this one and lost the lock may have come between.
            note_holder(self._root)
        os.environ[ERRORS_SHOWN_LATER] = "1"
        remove(self._root / ERRORS)
        if not (self._root / UNFINISHED).exists():
            (self._root / UNFINISHED).touch()
        self._tidy()

    def succeed(self) -> None:
        remove(self._root / UNFINISHED)
        print(for_terminal(summarize(self._root, self._flow.config)), file=sys.stderr)

    def fail(self) -> None:
        files = sorted((self._root / ERRORS).glob("[!.]*"), key=os.path.getmtime)
        messages = dict.fromkeys(file.read_bytes().decode() for file in files)
        for message in list(messages)[:_MOST_ERRORS_SHOWN]:
            print(f"\nError: {message}\n", file=sys.stderr)

    def _join(self, first: "Run", workflow: Any) -> None:
        """`use rule NAME from MODULE with:` reads the Snakefile again, without its checkpoints."""
        if first._flow.config != self._flow.config:
            sys.exit(f"Error: Two modules write to {self._root}. Give each its own `output`.")
        self._lock = first._lock
        workflow.globals["checkpoints"] = first._checkpoints

    def _take_lock(self) -> None:
        try:
            self._lock = lock_results(self._root)
        except Busy as refusal:
            self._refusal = refusal

    def _refuse_if_busy(self) -> None:
        if self._refusal is not None:
            sys.exit(f"Error: {self._refusal}")

    def _take_stock(self) -> None:
        forget_incomplete(self._root)
        unpacked = (Path(self._steps.unpack.record(name)) for name in self._steps.archives)
        outdated = list(filter(has_lost_files, unpacked))
        stamps = list(stamp_folder(self._root, "plan").glob("[!.]*"))
        # Snakemake would not look for a missing archive behind a plan that is up to date.
        if outdated or (
            stamps and self._flow.config.splits and has_changed(watchlist_path(self._root))
        ):
            for path in (*stamps, *outdated):
                remove(path)

    def _tidy(self) -> None:
        self._remove_abandoned_files()
        for step in self._flow.switched_off if self._flow.config.splits else []:
            for scope in (WHOLE_RUN, *self._flow.config.splits):
                self._retire(step, scope)

    def _remove_abandoned_files(self) -> None:
        for folder, folders, files in os.walk(self._root):
            for name in filter(is_abandoned, [*folders, *files]):
                remove(Path(folder, name))
            folders[:] = [name for name in folders if not name.endswith(".unpacked")]

    def _retire(self, step: str, scope: str) -> None:
        """Remove the lists of a stage that was switched off: they would fall out of step."""
        path = gathering_record_path(self._root, step, scope)
        if path.exists():
            remove(stamp_folder(self._root, step, scope))
            with suppress(DamagedRecord):
                for name in read_record(path).files:
                    remove(self._root / name)
            remove(path)
