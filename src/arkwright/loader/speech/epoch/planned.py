"""An epoch of indexed samples: planned whole, then read window by window."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.hashing import stable_hash
from arkwright.loader.base import Batch
from arkwright.loader.batching import Batches
from arkwright.loader.speech.counts import EpochCounts
from arkwright.loader.speech.epoch.index import Index
from arkwright.loader.speech.epoch.measures import ENTRIES, count_passes, draw_entries
from arkwright.loader.speech.epoch.ordering import arrange, shuffle_all, shuffle_in_runs
from arkwright.loader.speech.epoch.pipeline import Pipeline
from arkwright.loader.speech.sources.reading import Fetched, fetch

# Planning takes a dozen temporary arrays of this length.
_ROWS_AT_ONCE = 1 << 15


class PlannedEpoch:
    """The batches of all ranks."""

    def __init__(self, index: Index, pipeline: Pipeline, epoch: int, at_random: bool) -> None:
        self._index, self._pipeline, self._epoch = index, pipeline, epoch
        options = pipeline.options
        passes = np.concatenate(
            [count_passes(part, pipeline.seed, epoch) for part in _in_blocks(index.measures)],
            dtype=np.int32,
        )
        self._entries, self.dropped = self._draw(passes)
        rows, copies = self._entries["row"], self._entries["copy"]
        random = np.random.default_rng(stable_hash(pipeline.seed, epoch, "order"))
        if not options.order.shuffle:
            items = np.arange(len(rows))
        elif at_random:
            items = shuffle_all(copies, passes[rows], random)
        else:
            # Each pass over a file is a piece of its own, so that copies are far apart.
            pieces = index.pieces[rows].astype(np.int64) * passes.max(initial=1) + copies
            items = shuffle_in_runs(pieces, options.order, random)
        self.batches, windows = arrange(self._entries, items, options.order, options.batch, random)
        # Random reads gain nothing from being gathered, so each batch then makes its own.
        self._windows = None if at_random else windows

    def _draw(self, passes: np.ndarray) -> tuple[np.ndarray, Counter[str]]:
        index, pipeline = self._index, self._pipeline
        order = index.stored_order if pipeline.options.order.shuffle else np.arange(len(index))
        entries, count, dropped = np.empty(passes.sum(), ENTRIES), 0, Counter[str]()
        for copy in range(passes.max()):
            for rows in _in_blocks(order[passes[order] > copy]):
                copies = np.full(len(rows), copy)
                kept, lost = draw_entries(
                    index.measures, rows, copies, pipeline.labeller, pipeline.seed, self._epoch
                )
                entries[count : count + len(kept)] = kept
                count += len(kept)
                dropped += lost
        return entries[:count], dropped

    def load(self, batches: Batches, counts: EpochCounts) -> Iterator[Batch]:
        """Exactly one batch for each of these, even if all its samples are skipped."""
        for window in self._in_windows(batches):
            fetched = self._fetch(np.concatenate(window))
            for items in window:
                batch = self._make(items, fetched[: len(items)], counts)
                del fetched[: len(items)]
                yield batch or self._stand_in(items, counts)

    def _in_windows(self, batches: Batches) -> Iterator[list[np.ndarray]]:
        if self._windows is None:
            yield from ([items] for items in batches)
            return
        limit = self._pipeline.options.read.buffer_megabytes * 1e6
        window: list[np.ndarray] = []
        held = 0
        for items in batches:
            size = self._index.sizes[self._entries["row"][items]].sum()
            if window and (
                self._windows[items[-1]] != self._windows[window[0][-1]] or held + size > limit
            ):
                yield window
                window, held = [], 0
            window.append(items)
            held += size
        if window:
            yield window

    def _fetch(self, items: np.ndarray) -> list[Fetched]:
        rows = self._entries["row"][items].tolist()
        return fetch([self._index[row] for row in rows], self._pipeline.options.read)

    def _make(self, items: np.ndarray, samples: Sequence[Fetched], counts: EpochCounts) -> Batch:
        return self._pipeline.make_batch(samples, self._entries[items], self._epoch, counts)

    def _stand_in(self, lost: np.ndarray, counts: EpochCounts) -> Batch:
        """Another batch of the epoch, so that this rank still takes the step."""
        random = np.random.default_rng(stable_hash(self._pipeline.seed, self._epoch, int(lost[0])))
        for number in random.permutation(len(self.batches)):
            items = self.batches[number]
            # Its own skips are counted in its own turn.
            if batch := self._make(items, self._fetch(items), EpochCounts(skipping=True)):
                counts.repeats += len(batch["keys"])
                return batch
        raise ArkwrightError(f"No utterance can be read. One of the faults: {counts.messages[-1]}")


def _in_blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    return (values[at : at + _ROWS_AT_ONCE] for at in range(0, len(values), _ROWS_AT_ONCE))
