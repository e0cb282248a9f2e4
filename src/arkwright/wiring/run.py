"""One invocation of Snakemake: its locks, its tidying, what it shows and its last words."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from arkwright.atomic import remove, write_atomically
from arkwright.config.users_files import check_apart
from arkwright.errors import ArkwrightError
from arkwright.processes import this_process
from arkwright.store.job import RUN_VARIABLE
from arkwright.store.lock import lock_results
from arkwright.store.names import (
    ERRORS,
    JOINT_PLAN,
    SOURCE_PLANS,
    SPLIT_PLANS,
    STORE,
    UNFINISHED,
    is_public,
)
from arkwright.store.records import gathering_record_paths, record_if_any
from arkwright.store.tidy import remove_debris, retire
from arkwright.wiring import hooks
from arkwright.wiring.flow import KEEP_FREED_MEMORY, PYTHON, Flow, Step
from arkwright.wiring.launcher import launching
from arkwright.wiring.snakemake_lock import lift_if_abandoned
from arkwright.wiring.summary import summarize
from arkwright.wiring.terminal import Terminal

_NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS)


def join_run(flow: Flow) -> None:
    """Call this while the Snakefile is read. All the modules of a workflow share one run."""
    if "arkwright_run" not in vars(flow.workflow):
        flow.workflow.arkwright_run = _Run(flow.workflow)
    first = flow.workflow.arkwright_run.flows.setdefault(flow.root.resolve(), flow)
    if first.config != flow.config:
        sys.exit(f"Error: Two modules write to {flow.root}. Give each its own `output`.")
    # `use rule NAME from MODULE with:` reads the Snakefile again, without its checkpoints.
    flow.checkpoints, flow.python = first.checkpoints, first.python


def step_of(rule: Any) -> Step | None:
    step = hooks.param_of(rule, "job")
    return step if isinstance(step, Step) else None


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (ArkwrightError, OSError) as error:
        sys.exit(f"Error: {error}")


class _Run:
    def __init__(self, workflow: Any) -> None:
        self.flows: dict[Path, Flow] = {}
        self._workflow, self._until_the_end = workflow, ExitStack()
        self._terminal: Terminal | None = None
        self._is_real = False
        self._python: list[str] | None = None
        self._started: list[Flow] = []
        if workflow.is_main_process:  # and not one that runs a single job on a node
            ours = hooks.Hooks(
                self._running,
                self._building,
                lambda job: step_of(job.rule) is not None,
                self._why_redo,
                self._show,
            )
            hooks.install(workflow, ours)

    @contextmanager
    def _running(self, is_real: bool) -> Iterator[None]:
        self._is_real = is_real
        with self._until_the_end:
            if is_real:
                self._terminal = Terminal(self._workflow.output_settings)
            with self._terminal or ExitStack():
                yield
            for flow in self.flows.values() if is_real else ():
                if (flow.root / UNFINISHED).exists() and self._jobs_of(flow):
                    remove(flow.root / UNFINISHED)
                    # Only now, as `arkwright clean` keeps what they point into.
                    if flow.config.splits and all(map(os.path.exists, flow.targets["plan"])):
                        retire(flow.root, _wanted(flow), {SOURCE_PLANS})
        for flow in self._started:
            orders = (
                step.order(job.wildcards, job.input, job.output)
                for step, job in self._jobs_of(flow)
            )
            print(summarize(flow.root, [Path(order.record) for order in orders]), file=sys.stderr)

    @contextmanager
    def _building(self) -> Iterator[None]:
        with _without_traceback():
            for flow in self.flows.values():
                check_apart(flow.named, flow.root, _wanted(flow), _recorded(flow))
                self._pass_on_force(flow)
                # Before judging, so that no other run changes what is judged.
                if self._is_real and (flow.root / STORE).is_dir():
                    self._lock(flow)
            locked = {root for root, flow in self.flows.items() if (flow.root / STORE).is_dir()}
            yield
            for root, flow in self.flows.items():
                self._refuse_leftovers(flow)
                if self._is_real and self._jobs_of(flow):
                    if root not in locked:
                        self._lock(flow)
                    self._start(flow)

    def _pass_on_force(self, flow: Flow) -> None:
        """A target does no work of its own, so `-R TARGET` has to reach its stage's rules."""
        stages = [it for it in flow.targets if hooks.is_forced(self._workflow, flow.rule_name(it))]
        steps = ((rule, step_of(rule)) for rule in self._workflow.rules)
        ours = ((rule, it) for rule, it in steps if it and it.flow.root == flow.root)
        hooks.force(self._workflow, (rule for rule, it in ours if it.stage in stages))

    def _lock(self, flow: Flow) -> None:
        try:
            self._until_the_end.enter_context(lock_results(flow.root))
        except OSError as error:
            if error.errno not in _NOT_WRITABLE:  # someone else's results may be up to date
                raise

    def _start(self, flow: Flow) -> None:
        root, dag = flow.root, self._workflow.dag
        lift_if_abandoned(root)
        retire(root, _wanted(flow), _configured_folders(flow))
        if not any(dag.needrun(job) for _, job in self._jobs_of(flow)):
            return
        name = (
            f"{this_process()}-{time.time_ns()}" if not self._started else os.environ[RUN_VARIABLE]
        )
        os.environ[RUN_VARIABLE], marker = name, root / UNFINISHED
        # `arkwright clean` goes by when the first of the unfinished runs began.
        began = marker.stat().st_mtime_ns if marker.exists() else None
        write_atomically(marker, name)
        if began is not None:
            os.utime(marker, ns=(began, began))
        remove(root / ERRORS)
        remove_debris(root)
        if not self._started and sys.platform == "linux":
            self._python = self._until_the_end.enter_context(launching(PYTHON, KEEP_FREED_MEMORY))
        flow.python[:] = self._python or flow.python
        self._started.append(flow)

    def _refuse_leftovers(self, flow: Flow) -> None:
        """Snakemake would take a list that no rule makes any more for a source file."""
        inputs = map(Path, hooks.inputs_without_a_rule(self._workflow.dag))
        root = flow.root.absolute()
        names = {
            str(it.absolute().relative_to(root)): it
            for it in inputs
            if it.absolute().is_relative_to(root)
        }
        names = {name: path for name, path in names.items() if is_public(name)}
        for record in map(record_if_any, gathering_record_paths(root).values() if names else ()):
            for name in names.keys() & (record.files if record else ()):
                if name in _wanted(flow):
                    raise ArkwrightError(
                        f"Snakemake cannot tell that it has a rule for {names[name]}, which may "
                        f"be out of date. Spell it {flow.path(name)}."
                    )
                raise ArkwrightError(
                    f"{names[name]} is left from earlier settings; the present ones do not make it."
                )

    def _jobs_of(self, flow: Flow) -> list[tuple[Step, Any]]:
        steps = ((step_of(job.rule), job) for job in self._workflow.dag.jobs)
        return [(step, job) for step, job in steps if step and step.flow.root == flow.root]

    def _why_redo(self, job: Any) -> str | None:
        step = step_of(job.rule)
        return step.why_redo(job.wildcards, job.input, job.output) if step else None

    def _show(self, jobs: list[Any]) -> None:
        if self._terminal is not None:
            self._terminal.expect([(step_of(job.rule), job) for job in jobs])


def _wanted(flow: Flow) -> set[str]:
    return {flow.name(path) for paths in flow.targets.values() for path in paths}


def _recorded(flow: Flow) -> set[str]:
    """The public files of earlier runs that this one may write again, or retire."""
    records = filter(None, map(record_if_any, gathering_record_paths(flow.root).values()))
    names = {name for record in records for name in record.files if is_public(name)}
    folders = _configured_folders(flow) | {os.path.dirname(name) for name in _wanted(flow)}
    return {name for name in names if os.path.dirname(name) in folders}


def _configured_folders(flow: Flow) -> set[str]:
    """A split or a corpus that was taken out of the configuration keeps its folder."""
    config = flow.config
    folders = {f"parallel/{name}" for name in config.parallel}
    folders |= {
        f"parallel/{name}/{part}" for name, it in config.parallel.items() for part in it.splits
    }
    if config.splits:
        without_egs = config.splits.keys() - (config.egs.splits if config.egs else [])
        folders |= {*config.splits, "cmvn", "vocab", SPLIT_PLANS}
        folders |= {os.path.dirname(JOINT_PLAN)}
        folders |= {f"{name}/{inner}" for name in without_egs for inner in ("egs", "egs/info")}
    return folders
