"""An epoch that includes shards without a manifest, whose contents are learnt by reading them.

Each worker of each rank is a *lane* with shards of its own. Audio stays encoded until its batch
is made, so passing over the batches before a saved position costs reading but no decoding.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.hashing import stable_hash
from arkwright.loader.base import Batch
from arkwright.loader.speech.counts import EpochCounts
from arkwright.loader.speech.epoch.catalogue import Catalogue, Measured
from arkwright.loader.speech.epoch.measures import ENTRIES, MEASURES, count_passes, draw_entries
from arkwright.loader.speech.epoch.ordering import cut_batches
from arkwright.loader.speech.epoch.pipeline import Pipeline
from arkwright.loader.speech.sample import Sample, SampleError
from arkwright.loader.speech.sources.reading import fetch

_OPEN_PARTS = 4
_INDEXED_ROWS_PER_PART = 1000


class _Part(NamedTuple):
    """One pass over a shard, or over a stretch of the index."""

    source: str | np.ndarray
    weight: float
    copy: int
    share: tuple[int, int] = (0, 1)
    """With fewer parts than lanes: which of every so many samples are this lane's."""


class _Waiting(NamedTuple):
    sample: Sample
    measures: tuple[object, ...]
    copy: int


class _Group(NamedTuple):
    samples: list[Sample]
    entries: np.ndarray


class Lane:
    def __init__(
        self, catalogue: Catalogue, pipeline: Pipeline, epoch: int, counts: EpochCounts
    ) -> None:
        self._catalogue, self._pipeline, self._options = catalogue, pipeline, pipeline.options
        self._seed, self._epoch, self._counts = pipeline.seed, epoch, counts
        self._limit = self._options.read.buffer_megabytes * 1e6

    def load(
        self, lane: int, lanes: int, passed: int, endless: bool
    ) -> Iterator[tuple[int, Batch]]:
        """The batches after the first `passed` groups, each with the groups passed by then."""
        position = 0
        for lap in count():
            groups, usable = self._groups(lane, lanes, lap), False
            for group in groups:
                position += 1
                if position <= passed:
                    usable = True
                    self._counts.hand_over()  # These were counted before the state was saved.
                    continue
                fetched = fetch(group.samples, self._options.read)
                batch = self._pipeline.make_batch(fetched, group.entries, self._epoch, self._counts)
                if batch:
                    usable = True
                    self._counts.repeats += len(batch["keys"]) if lap else 0
                    yield position, batch
            if not endless:
                return
            if not usable and lanes == 1:
                raise ArkwrightError("stream_steps cannot be reached: no utterance is usable.")
            if not usable:
                lane, lanes = 0, 1  # Nothing of its own is left, so it borrows from all.

    def _groups(self, lane: int, lanes: int, lap: int) -> Iterator[_Group]:
        order = self._options.order
        random = np.random.default_rng(stable_hash(self._seed, self._epoch, lane, lap))
        parts = self._parts(lane, lanes)
        samples = _interleaved(map(self._read, parts), _OPEN_PARTS if order.shuffle else 1)
        if order.shuffle:
            samples = self._shuffled(samples, random)
        left = _Group([], np.zeros(0, ENTRIES))
        for number, window in enumerate(self._windows(samples)):
            groups, left = self._cut(window, left, descending=number % 2 == 1)
            sequence = random.permutation(len(groups)) if order.shuffle else range(len(groups))
            yield from (groups[place] for place in sequence)
        everything = np.arange(len(left.samples))
        for items in cut_batches(left.entries, everything, self._options.batch):
            yield _select(left, items)

    def _parts(self, lane: int, lanes: int) -> list[_Part]:
        index, most = self._catalogue.index, max([1, *self._options.task_weights.values()])
        parts = [
            _Part(shard, weight, copy)
            for shard, weight in self._catalogue.shards
            for copy in range(math.ceil(weight * most))
        ]
        for start in range(0, len(index), _INDEXED_ROWS_PER_PART):
            rows = index.stored_order[start : start + _INDEXED_ROWS_PER_PART]
            copies = math.ceil(index.measures["weight"][rows].max())
            parts += [_Part(rows, 1, copy) for copy in range(copies)]
        if self._options.order.shuffle:
            random = np.random.default_rng(stable_hash(self._seed, self._epoch, "parts"))
            parts = [parts[place] for place in random.permutation(len(parts))]
        if len(parts) >= lanes:
            return parts[lane::lanes]
        turn, place = divmod(lane, len(parts))
        return [parts[place]._replace(share=(turn, len(range(place, lanes, len(parts)))))]

    def _read(self, part: _Part) -> Iterator[_Waiting]:
        index = self._catalogue.index
        found: Iterable[Measured | SampleError]
        if isinstance(part.source, str):
            found = self._catalogue.stream(part.source, part.weight)
        else:
            found = ((index[row], index.measures[row].item()) for row in part.source)
        for item in islice(found, part.share[0], None, part.share[1]):
            if isinstance(item, SampleError):
                self._counts.skip(item)
            elif count_passes(np.array([item[1]], MEASURES), self._seed, self._epoch) > part.copy:
                yield _Waiting(item[0], item[1], part.copy)

    def _shuffled(
        self, samples: Iterator[_Waiting], random: np.random.Generator
    ) -> Iterator[_Waiting]:
        buffer: list[_Waiting] = []
        held = 0

        def draw() -> _Waiting:
            place = random.integers(len(buffer))
            buffer[place], buffer[-1] = buffer[-1], buffer[place]
            return buffer.pop()

        for waiting in samples:
            buffer.append(waiting)
            held += _size(waiting)
            while len(buffer) >= self._options.order.shuffle_size or held > self._limit:
                drawn = draw()
                held -= _size(drawn)
                yield drawn
        while buffer:
            yield draw()

    def _windows(self, samples: Iterator[_Waiting]) -> Iterator[list[_Waiting]]:
        window: list[_Waiting] = []
        held = 0
        for waiting in samples:
            window.append(waiting)
            held += _size(waiting)
            if len(window) >= self._options.order.sort_size or held > self._limit:
                yield window
                window, held = [], 0
        if window:
            yield window

    def _cut(
        self, window: list[_Waiting], left: _Group, descending: bool
    ) -> tuple[list[_Group], _Group]:
        """The full batches, and the last of each output type, which the next window may fill."""
        measures = np.array([waiting.measures for waiting in window], MEASURES)
        rows, copies = np.arange(len(window)), np.array([waiting.copy for waiting in window])
        entries, dropped = draw_entries(
            measures, rows, copies, self._pipeline.labeller, self._seed, self._epoch
        )
        self._counts.dropped += dropped
        if self._options.order.sort == "buffer":
            frames = entries["frames"]
            entries = entries[np.argsort(-frames if descending else frames, kind="stable")]
        samples = left.samples + [window[row].sample for row in entries["row"]]
        window.clear()
        pool = _Group(samples, np.concatenate([left.entries, entries]))
        batches = list(cut_batches(pool.entries, np.arange(len(samples)), self._options.batch))
        last_of_type = {pool.entries["output_type"][items[0]]: items for items in batches}
        unfinished = list(last_of_type.values())
        full = [items for items in batches if not any(items is last for last in unfinished)]
        rest = np.concatenate([np.zeros(0, int), *unfinished])
        return [_select(pool, items) for items in full], _select(pool, rest)


def _select(group: _Group, items: np.ndarray) -> _Group:
    return _Group([group.samples[item] for item in items], group.entries[items])


def _size(waiting: _Waiting) -> int:
    return len(waiting.sample.data or b"")


def _interleaved(parts: Iterator[Iterator[_Waiting]], at_once: int) -> Iterator[_Waiting]:
    turns = deque(islice(parts, at_once))
    while turns:
        part = turns.popleft()
        if (waiting := next(part, None)) is not None:
            yield waiting
            turns.append(part)
        else:
            turns.extend(islice(parts, 1))
