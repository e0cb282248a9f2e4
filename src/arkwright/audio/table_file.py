"""A Parquet or Arrow file that holds audio, read a row group and a few columns at a time."""

import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.audio.errors import AudioError

Part = tuple[str, ...]
"""A column, or a column and one field of its struct."""
_BATCH_BYTES = 2 << 20
_MOST_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20
_MAPPED_ROWS = 32
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


@contextmanager
def as_audio_error() -> Iterator[None]:
    """Faults of the machine stay what they are. Arrow's other OSErrors have no number."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise AudioError(f"the table is damaged or cut short ({str(error).strip():.200})") from None


class ParquetTable:
    def __init__(self, path: str) -> None:
        # Without a buffer, or with `pre_buffer`, a row group's column is fetched whole.
        file = pa.OSFile(os.fsencode(path))
        self._file = pq.ParquetFile(
            file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        self.schema = self._file.schema_arrow
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        self.bounds = [0, *accumulate(group.num_rows for group in groups)]
        """How many rows come before each group, and how many there are."""

    def batches(self, group: int, parts: Sequence[Part]) -> Iterator[pa.RecordBatch]:
        """Of a struct, they have at least the fields that were asked for."""
        rows = self.bounds[group + 1] - self.bounds[group]
        size = sum(self.size(group, part) for part in parts)
        at_once = min(rows * _BATCH_BYTES // (size + 1) + 1, _MOST_BATCH_ROWS)
        names = [".".join(part) for part in parts]
        return self._file.iter_batches(at_once, [group], names, use_threads=False)

    def size(self, group: int, part: Part) -> int:
        return sum(leaf.total_uncompressed_size for leaf in self._leaves(group, part))

    def null_count(self, group: int, part: Part) -> int | None:
        """None where only reading the audio would tell."""
        found = next((leaf.statistics for leaf in self._leaves(group, part)), None)
        return found.null_count if found is not None and found.has_null_count else None

    def _leaves(self, group: int, part: Part) -> list[Any]:
        columns, start = self._file.metadata.row_group(group), ".".join([*part, ""])
        leaves = map(columns.column, range(columns.num_columns))
        return [leaf for leaf in leaves if f"{leaf.path_in_schema}.".startswith(start)]


class ArrowTable:
    """Its record batches are its row groups. It is mapped, so only what is used is read."""

    def __init__(self, path: str, is_stream: bool) -> None:
        with open(path, "rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if is_stream and self._map[-len(_END_OF_STREAM) :] != _END_OF_STREAM:
            raise ValueError("its end mark is missing")
        # The file format is a stream between a mark and an index.
        stream = pa.ipc.open_stream(pa.py_buffer(self._map)[0 if is_stream else 8 :])
        self.schema, self._batches = stream.schema, []
        for batch in stream:
            self._batches.append(batch)
            self._map.madvise(mmap.MADV_DONTNEED)
        self.bounds = [0, *accumulate(map(len, self._batches))]

    def batches(self, group: int, parts: Sequence[Part]) -> Iterator[pa.RecordBatch]:
        batch = self._batches[group].select(list(dict.fromkeys(part[0] for part in parts)))
        batch.validate(full=True)
        for start in range(0, len(batch), _MAPPED_ROWS):
            self._map.madvise(mmap.MADV_DONTNEED)  # or all that was read would count as the job's
            yield batch.slice(start, _MAPPED_ROWS)

    def size(self, group: int, part: Part) -> int:
        """Nothing has to be loaded."""
        return 0

    def null_count(self, group: int, part: Part) -> int | None:
        return values_of(self._batches[group], part).null_count


TableFile = ParquetTable | ArrowTable


def open_table_file(path: str) -> TableFile:
    with open(path, "rb") as file:
        head = file.read(64)
    with as_audio_error():
        if head.startswith(b"PAR1"):
            return ParquetTable(path)
        if head.startswith((b"\xff\xff\xff\xff", b"ARROW1")):
            return ArrowTable(path, is_stream=head[0] == 0xFF)
    if head.startswith(b"version https://git-lfs"):
        raise AudioError("this is a Git LFS pointer; fetch the file with `git lfs pull`")
    raise AudioError(f"this is neither Parquet nor Arrow: it begins with {head[:16]!r}")


def values_of(batch: pa.RecordBatch, part: Part) -> pa.Array:
    """A struct's field is null where the struct is."""
    column = batch.column(part[0])
    return column.flatten()[column.type.get_field_index(part[1])] if part[1:] else column


def is_binary(kind: pa.DataType) -> bool:
    return str(kind) in ("binary", "large_binary", "binary_view")


def fields_of(kind: pa.DataType) -> dict[str, pa.DataType]:
    return {it.name: it.type for it in kind} if pa.types.is_struct(kind) else {}


def audio_parts(column: pa.Field) -> list[Part]:
    """What holds an encoded file; or the samples and their rate; or nothing."""
    name, fields = column.name, fields_of(column.type)
    if is_binary(fields.get("bytes", column.type)):
        return [(name, "bytes") if fields else (name,)]
    has_samples = {"array", "sampling_rate"} <= fields.keys()
    return [(name, "array"), (name, "sampling_rate")] if has_samples else []
