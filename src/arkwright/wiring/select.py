"""What `select` adds to a run. A split that has none gets no further job or input."""

import os
import sys
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from arkwright.speech.plan.files import chunk_records, read_plan
from arkwright.store.names import SHORTLISTS
from arkwright.wiring import hooks
from arkwright.wiring.flow import Flow


class Selections:
    def __init__(self, flow: Flow, framing: dict[str, Any]) -> None:
        self._flow, self._framing, config = flow, framing, flow.config
        self._evaluation = sorted(config.splits.keys() - {*config.training_splits})
        self._options = {name: it.select for name, it in config.splits.items()}
        self.shortlisted = [
            name
            for name, it in sorted(self._options.items())
            if it.where is not None or it.needs_audio or "audio" in self._unshared(name)
        ]
        self.heard = [
            name
            for name in self.shortlisted
            if self._options[name].where is not None
            and any(it.is_heard for it in config.splits[name].sources)
        ]
        """The splits whose `where` is tried before recognition, as their shortlists come after."""
        self.measure = flow.chunk_step("measure_signal", "measures", "audio")
        self.measure.size = lambda wildcards: self._sizes.get(wildcards.audio, 1)
        self._sizes: dict[str, int] = {}
        for name in self.shortlisted if flow.workflow.is_main_process else ():
            _check_syntax(name, self._options[name].where)

    @property
    def is_used(self) -> bool:
        given = (it.model_dump(exclude_defaults=True) for it in self._options.values())
        return any(given) or any(map(self._unshared, self._options))

    def settings(self, wildcards: Any) -> dict[str, Any] | None:
        config, unshared = self._flow.config, self._unshared(wildcards.split)
        options = self._options[wildcards.split].model_dump(exclude_defaults=True)
        if not options and not unshared:
            return None
        return {
            "options": options,
            "unshared": unshared,
            "seed": config.seed,
            "chunk_utterances": config.chunks.utterances,
            "framing": self._framing,
            "measured": self.measure.pattern("{audio}"),
        }

    def files(self, wildcards: Any) -> list[str]:
        """The user's, which a rule of theirs may make."""
        options = self._options[wildcards.split]
        for path in options.files():
            if not os.path.isfile(path) and not self._has_rule(path):
                sys.exit(
                    f"Error: splits.{wildcards.split}.select: {path} is not a file, "
                    "and no rule makes it."
                )
        return self._flow.files(map(Path, options.files()))

    def shortlist(self, wildcards: Any) -> list[str]:
        splits = [wildcards.split] if wildcards.split in self.shortlisted else []
        return self._flow.paths(f"{SHORTLISTS}/{{split}}.json", split=splits)

    def evaluation(self, wildcards: Any) -> list[str]:
        splits = self._evaluation if self._unshared(wildcards.split) else []
        return self._flow.paths("{split}/manifest.parquet", split=splits)

    def measured(self, wildcards: Any) -> list[str]:
        others = self.tried(besides=wildcards.split)
        if wildcards.split not in self.shortlisted:
            return others
        plan = read_plan(self._flow.finished("shortlist", split=wildcards.split))
        self._sizes |= {chunk.audio: chunk.size for chunk in plan.chunks}
        records = chunk_records(self._flow.root, self.measure.pattern("{audio}"), plan)
        return [*self._flow.files(records), *others]

    def before_measuring(self, wildcards: Any) -> list[str]:
        return [] if self.measure.is_done(wildcards.audio) else self.tried()

    def why_list_again(self, output: Any) -> str | None:
        """Or Snakemake would take the split's plan for final before it has met the forced jobs."""
        return "Measuring is forced" if self.measure.is_forced() else None

    def tried(self, wildcards: Any = None, besides: str = "") -> list[str]:
        """No split is decoded until each `where` was tried, unless that waits for a user's rule."""
        splits = [
            name
            for name, it in self._options.items()
            if it.where is not None and name != besides and not any(map(self._has_rule, it.files()))
        ]
        names = (f"{SHORTLISTS}/{it}.{'tried' if it in self.heard else 'json'}" for it in splits)
        return list(map(ancient, self._flow.paths(*names)))

    def _has_rule(self, path: str) -> bool:
        return hooks.has_rule_for(self._flow.workflow, path)

    def _unshared(self, split: str) -> list[str]:
        is_training = bool(self._evaluation) and split not in self._evaluation
        return self._flow.config.leakage.dropped if is_training else []


def _check_syntax(split: str, where: str | None) -> None:
    if where is not None:
        from arkwright.speech.select.condition import BadCondition, Condition

        try:
            Condition(where)
        except BadCondition as error:
            sys.exit(f"Error: splits.{split}.select.where: {error}")
