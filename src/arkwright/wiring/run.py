"""One invocation of Snakemake: its locks, its tidying, what it shows and its last words."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from arkwright.atomic import remove, write_atomically
from arkwright.errors import ArkwrightError
from arkwright.processes import this_process
from arkwright.store.job import RUN_VARIABLE
from arkwright.store.lock import lock_results
from arkwright.store.names import ERRORS, STORE, UNFINISHED
from arkwright.store.tidy import remove_debris
from arkwright.wiring import hooks
from arkwright.wiring.flow import ChunkStep, Flow, Step, step_of
from arkwright.wiring.gpus import limit_gpu_jobs
from arkwright.wiring.head_start import take_launcher
from arkwright.wiring.launcher import Launcher
from arkwright.wiring.leftovers import (
    check_users_files,
    finish,
    refuse_empty_export,
    refuse_publishing_nowhere,
    refuse_unmade_inputs,
    retire_unwanted,
)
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
    flow.checkpoints, flow.python, flow.followers = first.checkpoints, first.python, first.followers


class _Run:
    def __init__(self, workflow: Any) -> None:
        self.flows: dict[Path, Flow] = {}
        self._workflow, self._until_the_end = workflow, ExitStack()
        self._terminal: Terminal | None = None
        self._is_real = self._is_built = False
        self._locked: list[Flow] = []
        self._joined: list[Flow] = []
        """Those with jobs in the DAG. The started ones have jobs to run."""
        self._started: list[Flow] = []
        self._launcher: Launcher | None = None
        if workflow.is_main_process:  # and not one that runs a single job on a node
            ours = hooks.Hooks(
                self._running,
                self._building,
                lambda job: step_of(job.rule) is not None,
                self._why_redo,
                self._update,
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
            for flow in self._joined:
                finish(flow)
        for flow in self._started:
            orders = (
                step.order(job.wildcards, job.input, job.output)
                for step, job in self._jobs_of(flow)
            )
            print(summarize(flow.root, [Path(order.record) for order in orders]), file=sys.stderr)

    @contextmanager
    def _building(self) -> Iterator[None]:
        try:
            for flow in self.flows.values():
                check_users_files(flow)
                refuse_empty_export(flow)
                refuse_publishing_nowhere(flow)
                self._pass_on_force(flow)
                limit_gpu_jobs(flow, self._is_real)
                # Before judging, so that no other run changes what is judged.
                if self._is_real and (flow.root / STORE).is_dir():
                    self._lock(flow)
            yield
            self._is_built = True
            self._prepare()
        except (ArkwrightError, OSError) as error:
            sys.exit(f"Error: {error}")

    def _update(self, jobs: list[Any]) -> None:
        if self._terminal is not None:
            self._terminal.expect([(step_of(job.rule), job) for job in jobs])
        self._note_followers(jobs)
        try:
            if self._is_built:  # a user's checkpoint may have brought in our first job
                self._prepare()
        except (ArkwrightError, OSError) as error:
            raise WorkflowError(str(error)) from None

    def _note_followers(self, jobs: list[Any]) -> None:
        for flow in self.flows.values():
            flow.followers.clear()
        for step, job in ((step_of(job.rule), job) for job in jobs if self._is_real):
            if isinstance(step, ChunkStep) and step.follows:
                for record in job.input.get(step.follows, ()):
                    order = step.order(job.wildcards, job.input, job.output)
                    step.flow.followers[str(record)] = order

    def _prepare(self) -> None:
        dag = self._workflow.dag
        for flow in self.flows.values():
            refuse_unmade_inputs(flow, dag)
            jobs = [job for _, job in self._jobs_of(flow)] if self._is_real else []
            if jobs and flow not in self._joined:
                self._lock(flow)
                lift_if_abandoned(flow.root)
                retire_unwanted(flow, jobs)
                self._joined.append(flow)
            if flow not in self._started and any(map(dag.needrun, jobs)):
                self._start(flow)
        if self._launcher:
            needed = {job.rule for job in dag.needrun_jobs() if job.is_local}
            steps = (step_of(rule) for rule in self._workflow.rules if rule in needed)
            self._launcher.expect(step.script for step in steps if step)

    def _pass_on_force(self, flow: Flow) -> None:
        """A target does no work of its own, so `-R TARGET` has to reach its stage's rules."""
        stages = [it for it in flow.targets if hooks.is_forced(self._workflow, flow.rule_name(it))]
        steps = ((rule, step_of(rule)) for rule in self._workflow.rules)
        ours = ((rule, it) for rule, it in steps if it and it.flow.root == flow.root)
        hooks.force(self._workflow, (rule for rule, it in ours if it.stage in stages))

    def _lock(self, flow: Flow) -> None:
        try:
            if flow not in self._locked:
                self._until_the_end.enter_context(lock_results(flow.root))
                self._locked.append(flow)
        except OSError as error:
            if error.errno not in _NOT_WRITABLE:  # someone else's results may be up to date
                raise

    def _start(self, flow: Flow) -> None:
        root = flow.root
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
        if not self._started and (launcher := take_launcher(self._workflow)):
            # Only our own jobs say when they are at work, so a user's rule ends the lending.
            is_ours = all(step_of(rule) or rule.norun for rule in self._workflow.rules)
            launcher.open(hooks.local_cores(self._workflow) if is_ours else 1)
            self._until_the_end.callback(launcher.close)
            self._launcher = launcher
        if self._launcher:
            flow.python[:] = self._launcher.python
        self._started.append(flow)

    def _jobs_of(self, flow: Flow) -> list[tuple[Step, Any]]:
        steps = ((step_of(job.rule), job) for job in self._workflow.dag.jobs)
        return [(step, job) for step, job in steps if step and step.flow.root == flow.root]

    def _why_redo(self, job: Any) -> str | None:
        step = step_of(job.rule)
        return step.why_redo(job.wildcards, job.input, job.output) if step else None
