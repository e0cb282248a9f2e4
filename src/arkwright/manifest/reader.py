"""Reading manifests a batch at a time, by the few calls of pyarrow that do not import pandas."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from arkwright import FORMAT_VERSION
from arkwright.errors import ArkwrightError
from arkwright.manifest.schema import SCHEMA

Row = dict[str, Any]

_BATCH_ROWS = 10_000


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            if _format_version(file) > FORMAT_VERSION:
                raise ArkwrightError(f"{path} was written by a newer Arkwright; upgrade it.")
            yield file
    except (pa.ArrowException, OSError) as error:
        problem = f"cannot be read, and may be damaged ({error}); try `arkwright verify`"
        raise ArkwrightError(f"{path} {problem}") from None


def _format_version(file: pq.ParquetFile) -> int:
    return int((file.metadata.metadata or {}).get(b"arkwright_format_version", 0))


def read_schema(path: Path) -> pa.Schema:
    with _opened(path) as file:
        return file.schema_arrow


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    with _opened(path) as file:
        # Group by group, as the reader holds on to all that it has read ahead.
        for group in range(file.num_row_groups):
            yield from file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> pa.Table:
    """The whole of these columns. The `optional` ones are null where an older manifest has none."""
    with _opened(path) as file:
        names = file.schema_arrow.names
        if not _format_version(file) or not set(columns) <= set(names):
            raise ArkwrightError(f"{path} is not Arkwright's; move the list away from it.")
        wanted = [name for name in (*columns, *optional) if name in names]
        table = file.read(wanted, use_threads=False).combine_chunks()
    for name in (name for name in optional if name not in names):
        table = table.append_column(name, pa.nulls(len(table), SCHEMA.field(name).type))
    return table


def read_rows_at(path: Path, indices: Iterable[int]) -> dict[int, Row]:
    """A few rows, by their numbers."""
    rows, start, indices = dict[int, Row](), 0, set(indices)
    with _opened(path) as file:
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if wanted := [at for at in indices if start <= at < end]:
                table = file.read_row_group(group, use_threads=False)
                rows |= {at: table.slice(at - start, 1).to_pylist()[0] for at in wanted}
            start = end
    return rows


def read_matching(path: Path, column: str, value: str) -> list[Row]:
    """The rows whose text `column` is `value`."""
    # Not by `pq.read_table`, one of whose threads may outlive Python and abort the exit.
    rows = []
    with _opened(path) as file:
        for group in range(file.num_row_groups):
            values = file.read_row_group(group, [column], use_threads=False)[0].to_pylist()
            if value in values:
                table = file.read_row_group(group, use_threads=False)
                found = (at for at, it in enumerate(values) if it == value)
                rows += [table.slice(at, 1).to_pylist()[0] for at in found]
    return rows


def take_rows(table: Any, indices: Sequence[int] | np.ndarray) -> Any:
    """Of a table or a batch."""
    buffer = pa.py_buffer(np.ascontiguousarray(indices, np.int64))
    return table.take(pa.Array.from_buffers(pa.int64(), len(indices), [None, buffer]))


def rows_at(table: pa.Table, indices: Sequence[int] | np.ndarray) -> list[Row]:
    return take_rows(table, indices).to_pylist()


def numbers(batch: pa.RecordBatch, column: str) -> np.ndarray:
    """A column that has no nulls."""
    return np.from_dlpack(batch[column])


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
