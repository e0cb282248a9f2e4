"""The samples that are known before any audio is read."""

import marshal
from array import array
from collections.abc import Iterable
from itertools import starmap
from typing import Any

import numpy as np

from arkwright.loader.speech.epoch.measures import MEASURES
from arkwright.loader.speech.sample import MATRIX, Sample

# Large files are shuffled in pieces of about a shard, so that no epoch reads one from end to end.
_PIECE_ROWS = 1000
# Stored matrices are budgeted as 80 bins of float32.
_BYTES_PER_FRAME = 320


class Index:
    """Samples are held as bytes: Python objects would be copied into every forked worker."""

    def __init__(self, measured: Iterable[tuple[Sample, tuple[Any, ...]]]) -> None:
        self._records, self._ends = bytearray(), array("q", [0])
        files: dict[str, int] = {}
        file_numbers, offsets, sizes = array("q"), array("q"), array("q")

        def keep(sample: Sample, measures: tuple[Any, ...]) -> tuple[Any, ...]:
            self._records += marshal.dumps(tuple(sample))
            self._ends.append(len(self._records))
            file_numbers.append(files.setdefault(sample.path, len(files)))
            offsets.append(sample.offset)
            sizes.append(sample.length * _BYTES_PER_FRAME if sample.kind == MATRIX else sample.size)
            return measures

        self.measures: np.ndarray = np.fromiter(starmap(keep, measured), MEASURES)
        self.sizes = np.array(sizes)
        """The bytes that fetching each row takes."""
        self.stored_order = np.lexsort((offsets, file_numbers))
        """The rows, file by file and forwards."""
        in_order = np.array(file_numbers)[self.stored_order]
        within_file = np.arange(len(in_order)) - np.searchsorted(in_order, in_order)
        self.pieces = np.empty(len(in_order), np.int64)
        """For each row, the number of the stretch of a file that holds it."""
        self.pieces[self.stored_order] = np.cumsum(within_file % _PIECE_ROWS == 0) - 1

    def __len__(self) -> int:
        return len(self.measures)

    def __getitem__(self, row: int) -> Sample:
        return Sample._make(marshal.loads(self._records[self._ends[row] : self._ends[row + 1]]))
