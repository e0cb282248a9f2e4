"""Reading manifests a batch at a time, by the few calls of pyarrow that do not import pandas."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.errors import ArkwrightError

Row = dict[str, Any]

_BATCH_ROWS = 10_000


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    try:
        with pq.ParquetFile(path) as file:
            # Group by group, as the reader holds on to all that it has read ahead.
            for group in range(file.num_row_groups):
                yield from file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)
    except (pa.ArrowInvalid, OSError) as error:
        raise _unreadable(path, error) from None


def read_matching(path: Path, column: str, value: str) -> pa.Table:
    """The rows whose text `column` is `value`. Unlike the rest, this does import pandas."""
    try:
        with path.open("rb") as file:
            return pq.read_table(file, filters=[(column, "==", value)])
    except UnicodeEncodeError:  # a manifest holds only UTF-8
        return pa.table({})
    except (pa.ArrowInvalid, OSError) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> ArkwrightError:
    return ArkwrightError(f"{path} cannot be read ({error}); try `arkwright verify`")


def numbers(batch: pa.RecordBatch, column: str) -> np.ndarray:
    """A column that has no nulls."""
    return np.from_dlpack(batch[column])


def row_at(batch: pa.RecordBatch, index: int) -> Row:
    return batch.slice(int(index), 1).to_pylist()[0]


def weigh_bytes(batch: pa.RecordBatch, column: str, weights: np.ndarray) -> np.ndarray:
    """For each string, the sum of `weights` (one per byte value) over its UTF-8; 0 for a null."""
    strings = batch[column]
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32)[strings.offset :][: len(strings) + 1]
    sums, is_filled = np.zeros(len(strings), np.int64), bounds[1:] > bounds[:-1]
    if is_filled.any():
        weighed = np.frombuffer(data[: bounds[-1]].to_pybytes().translate(weights.data), np.uint8)
        sums[is_filled] = np.add.reduceat(weighed, bounds[:-1][is_filled], dtype=np.int32)
    return sums
