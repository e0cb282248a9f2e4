"""What the rule files build on: the results folder, each rule's step, and the targets."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arkwright.config import Config
from arkwright.config.users_files import named_files
from arkwright.hashing import digest
from arkwright.store.file_states import file_state
from arkwright.store.freshness import why_incomplete, why_outdated
from arkwright.store.job import Order, flattened
from arkwright.store.names import (
    RECORD_SUFFIX,
    STAGE_VERSIONS,
    STORE,
    WHOLE_RUN,
    gathering_record_path,
    recorded_name,
)
from arkwright.store.script import as_argument
from arkwright.wiring import hooks
from arkwright.wiring.launcher import KEEP_FREED_MEMORY, PYTHON

# The input that lists chunks' records, which can be too many for a command line.
_CHUNKS = "chunks"
Values = dict[str, Any]


class Flow:
    def __init__(self, workflow: Any, config: Config, home: Path) -> None:
        self.config, self.scripts = config, home / "scripts"
        self.root = hooks.results_folder(workflow, config.output)
        self.absolute_root = os.path.abspath(self.root)
        self.workflow, self.rule_name = workflow, hooks.renamer(workflow)
        self.checkpoints = hooks.checkpoints(workflow)
        self.named = list(named_files(config))
        self.given: dict[str, Values] = {}
        """By step, the states of the files that its settings stand for."""
        for _, path, step in self.named:
            if step not in ("plan_source", "plan_split"):  # which watch their files themselves
                self.given.setdefault(step, {})[path] = file_state(path)
        self.targets: dict[str, list[str]] = {}
        self.python = [*(f"{name}={it}" for name, it in KEEP_FREED_MEMORY.items()), *PYTHON]
        """What runs a script."""
        self.followers: dict[str, Order] = {}
        """By a job's record: see `Order.follower`. Only a run's own process knows of any."""

    def path(self, name: str) -> str:
        return hooks.without_more_prefix(f"{self.root}/{name}")

    def paths(self, *names: str, **wildcards: Iterable[str]) -> list[str]:
        """Each name, for each value of its wildcard."""
        for wildcard, values in wildcards.items():
            names = tuple(it.replace(f"{{{wildcard}}}", one) for one in values for it in names)
        return list(map(self.path, names))

    def files(self, paths: Iterable[Path]) -> list[str]:
        """The same for paths that begin with `root`."""
        return [hooks.without_more_prefix(str(path)) for path in paths]

    def name(self, path: str) -> str:
        """The reverse of `path`."""
        return recorded_name(self.root, Path(path))

    def target(self, stage: str, *files: Iterable[str]) -> list[str]:
        """The inputs of the target rule `stage`. A file that no target lists is retired."""
        self.targets[stage] = [name for group in files for name in group]
        return self.targets[stage]

    def step(
        self, name: str, stage: str, key: str | Callable[[Any], str], **settings: Any
    ) -> "Step":
        """The `job` param of a rule that gathers: it runs `scripts/NAME.py` for a target's stage.

        `key` is where the configuration governs it. `settings` reach the job, and hold everything
        but its inputs that the result depends on. A function among them is given the wildcards.
        """

        def settings_for(wildcards: Any) -> Values:
            return {name: it(wildcards) if callable(it) else it for name, it in settings.items()}

        return Step(self, name, stage, key, settings_for)

    def chunk_step(self, name: str, stage: str, key: str, **settings: Any) -> "ChunkStep":
        """The same for a rule whose one output, `record`, is named by all that goes into it."""
        named = digest(name, STAGE_VERSIONS[stage], settings)
        return ChunkStep(self, name, stage, key, lambda _: settings, hash=named)

    def finished(self, checkpoint: str, **wildcards: str) -> Path:
        """Wait for a checkpoint, and return its first output."""
        return Path(getattr(self.checkpoints, checkpoint).get(**wildcards).output[0])


@dataclass(eq=False)
class Step:
    """One rule's script and settings. Snakemake calls it for each job's command."""

    flow: Flow
    name: str
    stage: str
    key: str | Callable[[Any], str]
    settings: Callable[[Any], Values]
    also_check: Callable[[Any], str | None] | None = None
    """Given a job's outputs: any reason to redo it that its record does not show."""
    scope: str = WHOLE_RUN
    """What names the record of a job that has no wildcards."""

    @property
    def script(self) -> str:
        return str(self.flow.scripts / f"{self.name}.py")

    def checking(self, also_check: Callable[[Any], str | None]) -> "Step":
        return replace(self, also_check=also_check)

    def scoped(self, scope: str) -> "Step":
        return replace(self, scope=scope)

    def config_key(self, wildcards: Any) -> str:
        return self.key(wildcards) if callable(self.key) else self.key.format(**wildcards)

    def __call__(self, wildcards: Any, input: Any, output: Any) -> "Command":
        return Command(self, self.order(wildcards, input, output))

    def order(self, wildcards: Any, input: Any, output: Any) -> Order:
        inputs, outputs = (
            {name: _plain(it) for name, it in files.items() if name != _CHUNKS}
            for files in (input, output)
        )
        record, settings = self._record_and_settings(wildcards, output)
        root, given = str(self.flow.root), self.flow.given.get(self.name, {})
        return Order(
            self.name, self.stage, root, record, settings, dict(wildcards), inputs, outputs, given
        )

    def why_redo(self, wildcards: Any, input: Any, output: Any) -> str | None:
        fault = self._fault(self.order(wildcards, input, output))
        return fault or (self.also_check(output) if self.also_check else None)

    def _record_and_settings(self, wildcards: Any, output: Any) -> tuple[str, Values]:
        scope = "/".join(value for _, value in sorted(wildcards.items())) or self.scope
        settings = self.settings(wildcards) | {"version": STAGE_VERSIONS[self.stage]}
        return str(gathering_record_path(self.flow.root, self.name, scope)), settings

    def _fault(self, order: Order) -> str | None:
        inputs, outputs = (
            list(map(self.flow.name, flattened(it.values()))) for it in (order.input, order.output)
        )
        return why_outdated(self.flow.root, Path(order.record), order.settings, inputs, outputs)


@dataclass(eq=False)
class ChunkStep(Step):
    hash: str = field(kw_only=True)
    size: Callable[[Any], int] = field(default=lambda wildcards: 1, kw_only=True)
    """How much of its stage's work a job is."""
    follows: str | None = field(default=None, kw_only=True)
    """The input whose maker can do a job's work in passing."""

    def pattern(self, chunk: str) -> str:
        """A job's record, from the results folder. `chunk` names its input, and holds no dot."""
        return f"{STORE}/{self.stage}/{chunk}-{self.hash}{RECORD_SUFFIX}"

    def record(self, chunk: str) -> str:
        return self.flow.path(self.pattern(chunk))

    def longest_first(self, wildcards: Any) -> float:
        """A priority from 1 to 2, so that short jobs are left to fill the cores at the end."""
        if not self.flow.workflow.is_main_process:  # a node has one job, and may see no plan yet
            return 1
        return 2 - 1 / max(self.size(wildcards), 1)

    def is_forced(self) -> bool:
        return hooks.is_forced(self.flow.workflow, self.flow.rule_name(self.name))

    def is_done(self, chunk: str) -> bool:
        return not why_incomplete(self.flow.root, Path(self.record(chunk)))

    def _record_and_settings(self, wildcards: Any, output: Any) -> tuple[str, Values]:
        return str(output.record), self.settings(wildcards)

    def _fault(self, order: Order) -> str | None:
        # Snakemake itself makes a missing one, and only if it is needed.
        record = Path(order.record)
        return why_incomplete(self.flow.root, record) if record.exists() else None


class Command:
    """A job's command line, but for its log. It is spelt out only if the job runs."""

    def __init__(self, step: Step, order: Order) -> None:
        self._step, self._order = step, order

    def __str__(self) -> str:
        flow = self._step.flow
        order = self._order._replace(follower=flow.followers.get(self._order.record))
        return shlex.join([*flow.python, self._step.script, as_argument(order)])


def step_of(rule: Any) -> Step | None:
    step = hooks.param_of(rule, "job")
    return step if isinstance(step, Step) else None


def _plain(files: str | list[str]) -> str | list[str]:
    return str(files) if isinstance(files, str) else list(map(str, files))


def growing(amount: int) -> Callable[..., int]:
    """A resource that doubles with each attempt."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that admits exactly `names`."""
    return "|".join(map(re.escape, names)) or "(?!)"
