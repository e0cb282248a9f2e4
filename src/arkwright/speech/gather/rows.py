"""Reading a split's rows, as batches, as columns or as Python values."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from arkwright.manifest.reader import numbers, read_batches, take_rows

BATCH_ROWS = 10_000


def rows_of(batch: pa.RecordBatch, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(batch[name].to_pylist() for name in columns), strict=True)


def read_rows(table: Path, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in read_batches(table, list(columns)):
        yield from rows_of(batch, *columns)


def read_column(table: Path, column: str) -> pa.Array:
    """The whole of a column of text."""
    parts = [batch[column].cast(pa.large_string()) for batch in read_batches(table, [column])]
    return pa.chunked_array(parts, pa.large_string()).combine_chunks()


def original_batches(
    manifest: Path, *columns: str, nearest_to: float = 0
) -> Iterator[pa.RecordBatch]:
    """One row of each utterance, however many speeds it has. In a manifest they sort by key."""
    batches = read_batches(manifest, ["speed"])
    speeds = sorted({it for batch in batches for it in np.unique(numbers(batch, "speed"))})
    chosen = min(speeds, key=lambda it: abs(it - nearest_to), default=1)
    for batch in read_batches(manifest, ["speed", *columns]):
        is_wanted = numbers(batch, "speed") == chosen
        if is_wanted.any():
            yield batch if is_wanted.all() else take_rows(batch, np.flatnonzero(is_wanted))


def read_originals(manifest: Path, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in original_batches(manifest, *columns):
        yield from rows_of(batch, *columns)


class Cursor:
    """Hands out a column's values in order, however its file groups them."""

    def __init__(self, table: Path, column: str) -> None:
        self._parts = (batch[column] for batch in read_batches(table, [column]))
        self._left = next(self._parts)

    def take(self, count: int) -> pa.Array:
        while len(self._left) < count:
            more = next(self._parts)
            self._left = pa.concat_arrays([self._left, more]) if len(self._left) else more
        taken, self._left = self._left[:count], self._left[count:]
        return taken


def chunk_tables(root: Path, listing: Path) -> list[Path]:
    """In the order of the plan. Each has its rows in the order of decoding."""
    return [root / name for name in json.loads(listing.read_bytes())]
