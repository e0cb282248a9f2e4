"""An epoch of indexed samples: planned whole, then read window by window."""

from collections.abc import Iterator, Sequence

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.hashing import stable_hash
from arkwright.loader.base import Batch
from arkwright.loader.batching import Batches
from arkwright.loader.speech.counts import EpochCounts
from arkwright.loader.speech.epoch.index import Index
from arkwright.loader.speech.epoch.measures import count_passes, draw_entries
from arkwright.loader.speech.epoch.ordering import arrange
from arkwright.loader.speech.epoch.pipeline import Pipeline
from arkwright.loader.speech.sources.reading import Fetched, fetch


class PlannedEpoch:
    """The batches of all ranks."""

    def __init__(self, index: Index, pipeline: Pipeline, epoch: int) -> None:
        self._index, self._pipeline, self._epoch = index, pipeline, epoch
        options, seed = pipeline.options, pipeline.seed
        order = index.stored_order if options.order.shuffle else np.arange(len(index))
        passes = count_passes(index.measures, seed, epoch)[order]
        by_copy = [order[passes > copy] for copy in range(passes.max(initial=1))]
        copies = np.repeat(np.arange(len(by_copy)), [len(rows) for rows in by_copy])
        self._entries, self.dropped = draw_entries(
            index.measures, np.concatenate(by_copy), copies, pipeline.labeller, seed, epoch
        )
        # Each pass over a file is a piece of its own, so that copies are far apart.
        pieces = index.pieces[self._entries["row"]] * len(by_copy) + self._entries["copy"]
        random = np.random.default_rng(stable_hash(seed, epoch, "order"))
        self.batches, self._windows = arrange(
            self._entries, pieces, options.order, options.batch, random
        )

    def load(self, batches: Batches, counts: EpochCounts) -> Iterator[Batch]:
        """Exactly one batch for each of these, even if all its samples are skipped."""
        for window in self._in_windows(batches):
            fetched = self._fetch(np.concatenate(window))
            for items in window:
                batch = self._make(items, fetched[: len(items)], counts)
                del fetched[: len(items)]
                yield batch or self._stand_in(items, counts)

    def _in_windows(self, batches: Batches) -> Iterator[list[np.ndarray]]:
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
