"""All that needs Snakemake's private API. tests/workflow/test_hooks.py tries it on a toy."""

import atexit
import gc
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.io import flag
from snakemake.jobs import Reason
from snakemake.logging import logger
from snakemake.path_modifier import PATH_MODIFIER_FLAG


def results_folder(workflow: Any, output: str) -> Path:
    """`output`, under the `prefix:` of a module. Snakemake leaves absolute paths as they are."""
    return Path(workflow.modifier.path_modifier.modify(f"{Path(output)}/x", "output")).parent


def without_more_prefix(path: str) -> str:
    """A path in `results_folder`, marked so that a module's `prefix:` is not put on again."""
    return flag(path, PATH_MODIFIER_FLAG)


def renamer(workflow: Any) -> Callable[[str], str]:
    """From a rule's name here to the one that `use rule ... as` gives it."""
    return workflow.modifier.modify_rulename


def checkpoints(workflow: Any) -> Any:
    return workflow.globals["checkpoints"]


def is_module(workflow: Any) -> bool:
    return not workflow.modifier.is_main_snakefile()


def is_forced(workflow: Any, rule: str) -> bool:
    return any(forced.name == rule for forced in workflow.dag.forcerules)


def local_cores(workflow: Any) -> int:
    """Those that jobs may fill here. On a cluster's head node they keep to one each."""
    return (workflow.resource_settings.cores or 1) if workflow.local_exec else 1


def is_unknown_target(workflow: Any, name: str) -> bool:
    """Whether the command line asks for `name`, and no rule is so called."""
    return name in workflow.dag_settings.targets and not workflow.is_rule(name)


def has_rule_for(workflow: Any, path: str) -> bool:
    return any(rule.is_producer(str(Path(path))) for rule in workflow.rules)


def force(workflow: Any, rules: Iterable[Any]) -> None:
    workflow.dag.forcerules.update(rules)


def param_of(rule: Any, name: str) -> Any:
    """As the rule states it: a function is not called."""
    return rule.params.get(name)


def inputs_without_a_rule(dag: Any, job: Any) -> list[str]:
    made = {file for files in dag.dependencies[job].values() for file in files}
    return [str(file) for file in job.input if file not in made]


def jobs_before(dag: Any, job: Any) -> Iterable[Any]:
    return dag.dependencies[job].keys()


def terminal_handler() -> logging.Handler | None:
    """None if a logger plugin has the terminal."""
    return next((it for it in logger.handlers if it.name == "DefaultStreamHandler"), None)


def after_workflow(workflow: Any, action: Callable[[], None]) -> None:
    """Whatever was asked of it. A program that uses Snakemake's API goes on afterwards."""
    tear_down = workflow.tear_down

    def act_and_tear_down() -> None:
        action()
        tear_down()

    workflow.tear_down = act_and_tear_down


class Hooks(NamedTuple):
    """`onstart` and the like will not do: a module's are skipped, and a user's replace ours."""

    around_run: Callable[[bool], AbstractContextManager[Any]]
    """Around a run, which is told whether it is real: no dry run and no `--touch`."""
    around_dag: Callable[[], AbstractContextManager[Any]]
    """Around the first building of the DAG, which `--summary` and the like do too."""
    has_record: Callable[[Any], bool]
    """Whether a job is judged by `why_redo`, in place of the notes in `.snakemake`."""
    why_redo: Callable[[Any], str | None]
    on_update: Callable[[list[Any]], None]
    """Is given the jobs that must run, at first and after each checkpoint."""


def install(workflow: Any, hooks: Hooks) -> None:
    execute, build_dag = workflow.execute, workflow._build_dag

    def execute_with_hooks(*, executor_plugin: Any, **others: Any) -> Any:
        kind = executor_plugin.common_settings
        with hooks.around_run(not (kind.dryrun_exec or kind.touch_exec)):
            try:
                return execute(executor_plugin=executor_plugin, **others)
            finally:
                _end_promptly()

    def build_dag_with_hooks() -> None:
        _add_rerun_trigger(workflow.dag, workflow.persistence, hooks)
        with hooks.around_dag():
            build_dag()

    workflow.execute, workflow._build_dag = execute_with_hooks, build_dag_with_hooks


def _end_promptly() -> None:
    """Python would wait a second for the scheduler's timers, then collect garbage for nothing."""
    for thread in threading.enumerate():
        owner = getattr(getattr(thread, "function", None), "__module__", None) or ""
        if isinstance(thread, threading.Timer) and owner.startswith("snakemake.schedul"):
            thread.cancel()
    atexit.register(gc.freeze)


class _Outdated(Reason):
    def __init__(self, why: str) -> None:
        super().__init__()
        self._why = why

    def __bool__(self) -> bool:
        return not self.finished

    def __str__(self) -> str:
        return "; ".join(filter(None, [self._why, super().__str__()]))

    def get_names(self) -> Iterator[str]:
        yield "settings, sources or files differ from their record"
        yield from super().get_names()


def _add_rerun_trigger(dag: Any, persistence: Any, hooks: Hooks) -> None:
    update_needrun, has_metadata = dag.update_needrun, persistence.has_metadata
    input_checksums = persistence.input_checksums
    judged: set[Any] = set()
    awaited: set[str] = set()

    def why_awaited(job: Any) -> str | None:
        """If a checkpoint dropped out, the jobs after it would start without their inputs."""
        return None if awaited.isdisjoint(job.output) else "Other jobs wait for this checkpoint"

    async def update_needrun_by_records(**options: Any) -> None:
        # A job that waited for a checkpoint comes back as a new one, and is judged again.
        fresh = [job for job in dag.jobs if job not in judged and hooks.has_record(job)]
        for job in fresh:
            judged.add(job)
            if not dag.finished(job) and (why := hooks.why_redo(job) or why_awaited(job)):
                dag._reason[job] = _Outdated(why)
        await update_needrun(**options)
        for job in filter(judged.__contains__, dag.jobs):
            dag.reason(job).no_metadata = False
        jobs = list(dag.needrun_jobs())
        awaited.update(file for job in jobs if job.is_checkpoint for file in job.output)
        hooks.on_update(jobs)

    def checksums_unless_ours(job: Any, file: str) -> set[str | None]:
        """A list that was written again may have its old bytes, and point to new data."""
        makers = (maker for maker, files in dag.dependencies[job].items() if file in files)
        is_ours = not hooks.has_record(job) and any(map(hooks.has_record, makers))
        return set() if is_ours else input_checksums(job, file)

    persistence.input_checksums = checksums_unless_ours
    dag.update_needrun = update_needrun_by_records
    # Or a reworded rule, or a chunk's changed list of inputs, would decode everything again.
    persistence.has_metadata = lambda job: not hooks.has_record(job) and has_metadata(job)
