"""The samples that are known before any audio is read."""

import marshal
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, starmap
from typing import Any, NamedTuple

import numpy as np
import xxhash

from arkwright.loader.speech.epoch.measures import MEASURES
from arkwright.loader.speech.sample import MATRIX, Sample
from arkwright.loader.speech.sources.storage import is_url

# Large files are shuffled in pieces of about a shard, so that no epoch reads one from end to end.
_PIECE_ROWS = 1000
# Stored matrices are budgeted as 80 bins of float32.
_BYTES_PER_FRAME = 320


class Rows(NamedTuple):
    """Some samples of one list."""

    sample: Callable[[int], Sample]
    measures: np.ndarray
    sizes: np.ndarray
    paths: list[str]
    """In the order of their first samples."""
    files: np.ndarray
    """For each sample, a position in `paths`."""
    offsets: np.ndarray


class _Packed:
    """Samples are held as bytes: Python objects would be copied into every forked worker."""

    def __init__(self) -> None:
        self._records, self._ends = bytearray(), array("q", [0])

    def add(self, sample: Sample) -> None:
        self._records += marshal.dumps(tuple(sample))
        self._ends.append(len(self._records))

    def get(self, row: int) -> Sample:
        return Sample._make(marshal.loads(self._records[self._ends[row] : self._ends[row + 1]]))


def listed_rows(measured: Iterable[tuple[Sample, tuple[Any, ...]]]) -> Rows:
    samples, paths = _Packed(), dict[str, int]()
    files, offsets, sizes = array("i"), array("q"), array("q")

    def keep(sample: Sample, measures: tuple[Any, ...]) -> tuple[Any, ...]:
        samples.add(sample)
        files.append(paths.setdefault(sample.path, len(paths)))
        offsets.append(sample.offset)
        sizes.append(sample.length * _BYTES_PER_FRAME if sample.kind == MATRIX else sample.size)
        return measures

    measures = np.fromiter(starmap(keep, measured), MEASURES)
    return Rows(
        samples.get, measures, np.array(sizes), [*paths], np.array(files), np.array(offsets)
    )


class Index:
    def __init__(self, parts: Sequence[Rows]) -> None:
        parts = [part for part in parts if len(part.measures)] or [listed_rows(())]
        self._samples = [part.sample for part in parts]
        self._firsts = [0, *accumulate(len(part.measures) for part in parts)]
        self.measures = _joined([part.measures for part in parts])
        self.sizes = _joined([part.sizes for part in parts])
        """The bytes that fetching each row takes."""
        known: dict[str, int] = {}
        numbers = ([known.setdefault(path, len(known)) for path in part.paths] for part in parts)
        files = _joined(
            [np.array(new, np.int32)[it.files] for it, new in zip(parts, numbers, strict=True)]
        )
        self.has_urls = any(map(is_url, known))
        offsets = _joined([part.offsets for part in parts])
        self.stored_order = np.lexsort((offsets, files)).astype(np.int32)
        """The rows, file by file and forwards."""
        counts = np.bincount(files).astype(np.int32)
        within_file = np.arange(len(files), dtype=np.int32)
        within_file -= np.repeat(np.cumsum(counts, dtype=np.int32) - counts, counts)
        self.pieces = np.empty(len(files), np.int32)
        """For each row, the number of the stretch of a file that holds it."""
        self.pieces[self.stored_order] = (
            np.cumsum(within_file % _PIECE_ROWS == 0, dtype=np.int32) - 1
        )

    def __len__(self) -> int:
        return len(self.measures)

    def __getitem__(self, row: int) -> Sample:
        part = bisect_right(self._firsts, row) - 1
        return self._samples[part](row - self._firsts[part])

    def checksums(self) -> list[str]:
        """Saved states hold a digest of these, so the bytes that go in must never change."""
        arrays = self.measures, self.pieces.astype(np.int64)
        return [xxhash.xxh3_64_hexdigest(each.view(np.uint8).data) for each in arrays]


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
