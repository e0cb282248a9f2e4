"""Everything that a loader's sources hold: an index of what is known, and shards to stream."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

from arkwright.corpora.fetch.urls import public, shown
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader.speech.counts import EpochCounts, log
from arkwright.loader.speech.epoch.index import Index, Rows, listed_rows
from arkwright.loader.speech.epoch.labels import Labeller, task_of
from arkwright.loader.speech.epoch.measures import measure
from arkwright.loader.speech.epoch.stored_rows import stored_rows
from arkwright.loader.speech.sample import MATRIX, Sample, SampleError
from arkwright.loader.speech.sources.lists import read_list
from arkwright.loader.speech.sources.reading import with_length
from arkwright.loader.speech.sources.shards import read_shard
from arkwright.loader.speech.sources.stored import StoredSamples

Source = str | os.PathLike[str]
Sources = Source | Sequence[Source] | Mapping[Any, float]
Measured = tuple[Sample, tuple[Any, ...]]

_SAMPLES_TO_LOOK_AT = 100


class Catalogue:
    def __init__(
        self, sources: Sources, labeller: Labeller, counts: EpochCounts, locates_audio: bool = False
    ) -> None:
        self._labeller, self._locates_audio = labeller, locates_audio
        options = self._options = labeller.options
        self.shards: list[tuple[str, float]] = []
        """Each shard that has no manifest, with its weight."""
        self.projects: dict[Path | str, None] = {}
        """The results folders that audio comes from."""
        # If transcripts are required, what lacks one is dropped before its labels matter.
        requires_text = not {"text", "txt"}.isdisjoint(options.filter.required)
        self._has_targets = requires_text and labeller.tokenises
        self._absent_tasks = set(options.task_weights)
        self.index = Index(list(self._read_lists(_weighted(sources), counts)))
        if self.shards:
            return
        if not len(self.index):
            names = ", ".join(public(source) for source, _ in _weighted(sources))
            raise ArkwrightError(f"There is no usable utterance in {names}.")
        if not self.index.measures["weight"].any():
            raise ConfigError("task_weights gives every utterance a weight of 0.")
        if self._absent_tasks:
            log.warning(
                "task_weights names %s, which no utterance has.", sorted(self._absent_tasks)
            )

    def stream(self, shard: str, weight: float) -> Iterator[Measured | SampleError]:
        for sample in read_shard(shard, self._options.read):
            if isinstance(sample, SampleError):
                yield sample
                continue
            if self._labeller.gives_target(sample) and not self._has_targets:
                raise ArkwrightError(
                    f"{shown(shard)}, key {sample.key}: it has a transcript, while the first "
                    "utterances have none. Set filter.required to [text], or give no tokenizer."
                )
            try:
                yield self._measured(sample, weight)
            except SampleError as error:
                yield error

    def _read_lists(self, sources: list[tuple[str, float]], counts: EpochCounts) -> Iterator[Rows]:
        # Whether a missing transcript is a fault is known only once another sample has one.
        later: list[tuple[list[Sample] | StoredSamples, float]] = []
        for source, weight in sources:
            listing = read_list(source, self._options.audio, self._locates_audio)
            self.shards += [(shard, weight) for shard in listing.shards]
            if listing.shards:
                first = read_shard(listing.shards[0], self._options.read)
                self._has_targets = self._has_targets or self._finds_targets(first)
                continue
            if listing.stored is None:
                later.append((without_target := list[Sample](), weight))
                samples = self._with_targets(listing.samples or (), source, without_target)
                yield (rows := self._rows(samples, weight, counts))
                has_audio = not rows.measures["stored"].all()
                has_audio |= any(sample.kind != MATRIX for sample in without_target)
            else:
                has_target = (listing.stored.column("tokens") >= 0) & self._labeller.tokenises
                later.append((listing.stored.where(~has_target), weight))
                self._has_targets |= bool(has_target.any())
                yield self._rows(listing.stored.where(has_target), weight, counts)
                has_audio = True
            if has_audio and listing.project:
                self.projects[listing.project] = None
        for samples_left, weight in later:
            yield self._rows(samples_left, weight, counts)

    def _with_targets(
        self, samples: Iterable[Sample], source: str, others: list[Sample]
    ) -> Iterator[Sample]:
        for sample in samples:
            if sample.kind == MATRIX and (steps := self._options.needing_audio):
                raise ConfigError(f"{', '.join(steps)} needs audio; {source} has features.")
            if self._labeller.gives_target(sample):
                self._has_targets = True
                yield sample
            else:
                others.append(sample)

    def _rows(self, samples: Iterable[Sample], weight: float, counts: EpochCounts) -> Rows:
        if isinstance(samples, StoredSamples) and len(samples):
            # Faults are then reported or skipped one by one, below.
            with suppress(SampleError):
                return stored_rows(
                    samples, self._labeller, lambda it: self._measured(it, weight)[1]
                )
        return listed_rows(self._usable(samples, weight, counts))

    def _finds_targets(self, samples: Iterator[Sample | SampleError]) -> bool:
        """A shard that shows nothing usable is taken to have transcripts, as most do."""
        if not self._labeller.tokenises:
            return False
        seen = False
        for sample in islice(samples, _SAMPLES_TO_LOOK_AT):
            if isinstance(sample, Sample):
                if sample.text is not None:
                    return True
                seen = True
        return not seen

    def _usable(
        self, samples: Iterable[Sample], weight: float, counts: EpochCounts
    ) -> Iterator[Measured]:
        for sample in samples:
            try:
                yield self._measured(sample, weight)
            except SampleError as error:
                counts.skip(error)

    def _measured(self, sample: Sample, weight: float) -> Measured:
        if self._absent_tasks:
            self._absent_tasks.discard(task_of(sample))
        sample = with_length(sample)
        return sample, measure(sample, weight, self._labeller, self._has_targets)


def _weighted(sources: Sources) -> list[tuple[str, float]]:
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    pairs = sources.items() if isinstance(sources, Mapping) else [(each, 1) for each in sources]
    for source, weight in pairs:
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise ConfigError(
                f"The weight of {shown(str(source))} must be 0 or more, not {weight!r}."
            )
    return [(os.fspath(source), float(weight)) for source, weight in pairs if weight]
