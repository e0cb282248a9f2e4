"""Keeping the rows of a table's row group in one chunk and in order, so that it is read once."""

import math
from array import array
from bisect import bisect_left

import numpy as np

from arkwright.audio.source import AudioSource

# A larger group is shared by several jobs. Each reads past the rows before its own, hence a limit.
_MOST_ROWS, _MOST_PIECES = 4096, 16


class RowGroups:
    def __init__(self) -> None:
        self._bounds: dict[str, list[int]] = {}
        self._pieces: dict[tuple[str, int, int], int] = {}
        self._cells = array("q")

    def add(self, number: int, audio: AudioSource) -> None:
        path, (row, _) = audio.location, audio.cell
        if path not in self._bounds:
            from arkwright.audio.table_file import open_table_file  # it imports pyarrow

            self._bounds[path] = open_table_file(path).bounds
        bounds = self._bounds[path]
        group = bisect_left(bounds, row, hi=len(bounds) - 1) - 1
        rows = bounds[group + 1] - bounds[group]
        pieces = min(math.ceil(rows / _MOST_ROWS), _MOST_PIECES)
        piece = (path, group, (row - 1 - bounds[group]) * pieces // rows)
        self._cells.extend((number, self._pieces.setdefault(piece, len(self._pieces)), row))

    def join(self, firsts: np.ndarray, by_key: np.ndarray) -> np.ndarray:
        """Give each cell the lowest of its group's `firsts`; return `by_key`, with cells by row."""
        if not self._cells:
            return by_key
        numbers, pieces, rows = np.array(self._cells).reshape(-1, 3).T
        lowest, row_of = np.full(len(self._pieces), len(firsts)), np.zeros_like(firsts)
        np.minimum.at(lowest, pieces, firsts[numbers])
        firsts[numbers], row_of[numbers] = lowest[pieces], rows
        return by_key[row_of[by_key].argsort(kind="stable")]
