"""The settings of the parallel-text rules, and their inputs.

Each corpus has its own settings, so the rules take the hash that names them as a wildcard.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from arkwright.hashing import digest, file_checksum
from arkwright.stages.file_states import file_state
from arkwright.stages.parallel.options import ParallelOptions
from arkwright.stages.parallel.plan import SplitPlan
from arkwright.stages.wiring import Command, Step, Wiring, growing
from arkwright.text.options import PIECE_TYPES
from arkwright.text.parallel.files import matches
from arkwright.text.parallel.options import TokenFormat

_CLEANED, _FITTED, _ENCODED = "clean-{chunk}", "fit-{fitted}", "encode-{chunk}-{fitted}"


class _Corpus:
    def __init__(
        self, flow: Wiring, name: str, options: ParallelOptions, await_plan: Callable[..., object]
    ) -> None:
        self.name, self._flow, self._options, self._await_plan = name, flow, options, await_plan
        self._chunks: dict[str, list[str]] = {}
        self.steps: list[Step] = []
        tokens = options.model_dump(include=set(TokenFormat.model_fields))
        learns = any(map(options.vocab.needs_text, options.vocabulary_sides))
        self._fit_on = options.training_splits if learns else []
        self.fit_mb = options.vocab.memory_mb(trains=learns and options.vocab.type in PIECE_TYPES)
        texts = [options.text_of(side) for side in options.sides]
        self.plans = {split: self._plan_step(split) for split in sorted(options.splits)}
        self.clean = self._step(
            "clean",
            tokens=options.model_dump(include={"delimiter", "byte_mode"}),
            text=[text.model_dump() for text in texts],
            tables=_checksums(path for text in texts for path in text.files()),
            count_words=learns and options.vocab.type == "word",
        )
        self.fit = self._step(
            "fit",
            tokens=tokens,
            vocab=options.vocab.model_dump(),
            given=_checksums(options.vocab.files()),
            sides=options.vocabulary_sides,
            seed=flow.config.seed,
            fit_on=self._fit_on,
            cleaned=self.clean.pattern(_CLEANED),
        )
        earlier = {
            "cleaned": self.clean.pattern(_CLEANED),
            "fitted": self.fit.pattern(_FITTED),
            "fit_on": self._fit_on,
        }
        self.encode = self._step("encode", tokens=tokens, **earlier)
        self.vocab = self._step("vocab", tokens=tokens, **earlier)
        self.splits = {split: self._split_step(split, earlier) for split in self.plans}

    def plan_stamps(self, splits: Iterable[str]) -> list[str]:
        return [self.plans[split].stamp(f"{self.name}/{split}") for split in splits]

    def chunks(self, splits: Iterable[str]) -> list[str]:
        chunks = []
        for split in splits:
            self._await_plan(corpus=self.name, part=split, hash=self.plans[split].hash)
            if split not in self._chunks:
                self._chunks[split] = SplitPlan(self._flow.root, self.name, split).chunks
            chunks += self._chunks[split]
        return chunks

    def fitted_name(self) -> str:
        return digest(self.chunks(self._fit_on))

    def fit_inputs(self) -> list[str]:
        return self.cleaned(self.chunks(self._fit_on))

    def cleaned(self, chunks: Iterable[str]) -> list[str]:
        return [self.clean.record(_CLEANED.format(chunk=chunk)) for chunk in chunks]

    def fitted(self, name: str) -> str:
        return self.fit.record(_FITTED.format(fitted=name))

    def vocab_inputs(self) -> list[str]:
        return [*self.plan_stamps(self._fit_on), self.fitted(self.fitted_name())]

    def split_inputs(self, split: str) -> list[str]:
        read, fitted = [split, *self._compared_with(split)], self.fitted_name()
        encoded = (_ENCODED.format(chunk=chunk, fitted=fitted) for chunk in self.chunks([split]))
        return [
            *self.plan_stamps(read),
            *self.cleaned(self.chunks(read)),
            *self.vocab_inputs(),
            *map(self.encode.record, encoded),
            self.vocab.stamp(self.name),
        ]

    def _compared_with(self, split: str) -> list[str]:
        training = self._options.training_splits
        return [] if split in training else training

    def _plan_step(self, split: str) -> Step:
        files = self._options.splits[split]
        paths = [path for one in (*files.tsv, *files.src, *files.trg) for path in matches(one)]
        return self._step(
            "plan",
            split=split,
            files=files.model_dump(),
            state=digest([(path, file_state(path)) for path in paths]),
            chunk_pairs=self._options.chunk_pairs,
        )

    def _split_step(self, split: str, earlier: dict[str, Any]) -> Step:
        limits = self._options.filter
        return self._step(
            "split",
            split=split,
            filter=limits.model_dump() if self._options.is_filtered(split) else None,
            max_rejected=limits.max_rejected,
            training=self._compared_with(split),
            encoded=self.encode.pattern(_ENCODED),
            **earlier,
        )

    def _step(self, name: str, **settings: Any) -> Step:
        step = self._flow.step(f"parallel_{name}", "parallel", corpus=self.name, **settings)
        self.steps.append(step)
        return step


class ParallelSteps:
    """The attributes name the rules' outputs; the methods are input and params functions."""

    def __init__(self, flow: Wiring, await_plan: Callable[..., object]) -> None:
        self._corpora = [
            _Corpus(flow, name, options, await_plan)
            for name, options in sorted(flow.config.parallel.items())
        ]
        self._by_hash = {step.hash: (one, step) for one in self._corpora for step in one.steps}
        self.plan, self.clean, self.fit, self.encode, self.vocab, self.split = (
            replace(flow.step(f"parallel_{name}", "parallel"), hash="{hash}")
            for name in ("plan", "clean", "fit", "encode", "vocab", "split")
        )
        self.cleaned = self.clean.record(_CLEANED)
        self.fitted = self.fit.record(_FITTED)
        self.encoded = self.encode.record(_ENCODED)
        self.plans = [stamp for one in self._corpora for stamp in one.plan_stamps(one.plans)]

    def everything(self, wildcards: Any) -> list[str]:
        """The chunks' records too: Snakemake does not look behind a file that is up to date."""
        needed = []
        for corpus in self._corpora:
            for split, step in corpus.splits.items():
                needed += [*corpus.split_inputs(split), step.stamp(f"{corpus.name}/{split}")]
        return list(dict.fromkeys(needed))

    def script(self, wildcards: Any) -> Command:
        return self._by_hash[wildcards.hash][1].script

    def fit_inputs(self, wildcards: Any) -> list[str]:
        return self._corpus(wildcards).fit_inputs()

    def fit_memory(self, wildcards: Any, attempt: int) -> int:
        return growing(self._corpus(wildcards).fit_mb)(wildcards, attempt)

    def encode_inputs(self, wildcards: Any) -> list[str]:
        corpus = self._corpus(wildcards)
        return [*corpus.cleaned([wildcards.chunk]), corpus.fitted(wildcards.fitted)]

    def vocab_inputs(self, wildcards: Any) -> list[str]:
        return self._corpus(wildcards).vocab_inputs()

    def split_inputs(self, wildcards: Any) -> list[str]:
        return self._corpus(wildcards).split_inputs(wildcards.part)

    def _corpus(self, wildcards: Any) -> _Corpus:
        return self._by_hash[wildcards.hash][0]


def _checksums(paths: Iterable[str]) -> list[str | None]:
    """A file that cannot be read is left for its job to report."""
    checksums: list[str | None] = []
    for path in paths:
        try:
            checksums.append(file_checksum(Path(path)))
        except OSError:
            checksums.append(None)
    return checksums
