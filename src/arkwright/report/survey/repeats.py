"""Values that come more than once in a split. Memory holds a hash of each."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest


class Group(NamedTuple):
    size: int
    rows: list[int]
    """The numbers of its first two."""


class Repeats:
    def __init__(self) -> None:
        self._hashes, self._rows = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)]

    def add(self, values: Iterable[str], rows: np.ndarray) -> None:
        hashes = map(xxh3_64_intdigest, map(str.encode, values))
        self._hashes.append(np.fromiter(hashes, np.uint64, len(rows)))
        self._rows.append(rows)

    def summary(self, most: int) -> tuple[int, list[Group]]:
        """How many rows repeat an earlier one, and the largest groups."""
        hashes, rows = np.concatenate(self._hashes), np.concatenate(self._rows)
        _, firsts, sizes = np.unique(hashes, return_index=True, return_counts=True)
        repeated = np.flatnonzero(sizes > 1)
        largest = repeated[np.lexsort((firsts[repeated], -sizes[repeated]))[:most]]
        groups = (rows[hashes == hashes[firsts[at]]] for at in largest)
        return len(hashes) - len(sizes), [Group(len(it), it[:2].tolist()) for it in groups]
