"""The audio in a cell of a table file. Cells that are asked for in order cost one pass."""

import io
import os
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from arkwright.audio.errors import AudioError
from arkwright.audio.recording import check_format
from arkwright.audio.source import AudioSource
from arkwright.audio.table_file import (
    TableFile,
    as_audio_error,
    audio_parts,
    open_table_file,
    values_of,
)
from arkwright.reasons import Reason

_MOST_HELD_BYTES = 256 << 20


class _Pass:
    """Goes forwards through one column of one row group."""

    def __init__(self, table: TableFile, group: int, column: int, holds_all: bool) -> None:
        self.place, self.parts = (group, column), audio_parts(table.schema.field(column))
        self._holds_all = holds_all and table.size(group, self.parts[0]) <= _MOST_HELD_BYTES
        self._unread: Iterator[pa.RecordBatch] | None = table.batches(group, self.parts)
        self._batches: list[list[pa.Array]] = []
        self._fault = "the table has fewer rows than it states"
        self.bounds, self._end = [table.bounds[group]], table.bounds[group + 1]

    def cell(self, index: int) -> list[pa.Scalar]:
        while index >= self.bounds[-1]:
            self._advance()
        at = bisect_right(self.bounds, index) - 1
        return [values[index - self.bounds[at]] for values in self._batches[at]]

    def _advance(self) -> None:
        # A reader that has failed is not asked again, and one that is done frees its pages.
        unread, self._unread = self._unread, None
        try:
            with as_audio_error():
                batch = next(unread, None) if unread else None
        except AudioError as error:
            batch, self._fault = None, str(error)
        if batch is None:
            raise AudioError(self._fault)
        if not self._holds_all:
            del self._batches[:], self.bounds[:-1]
        self._batches.append([values_of(batch, part) for part in self.parts])
        self.bounds.append(self.bounds[-1] + len(batch))
        self._unread = unread if self.bounds[-1] < self._end else None


class _Cursor:
    """Where this process last read. It spares callers from handing a reader around."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.lock = threading.Lock()
        self._version: object = None
        self._pass: _Pass | None = None

    def cell(self, source: AudioSource, status: os.stat_result) -> list[pa.Scalar]:
        version = (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
        if version != self._version:
            self._pass = self._version = None
            self._table, self._version = open_table_file(source.location), version
        table, (row, column) = self._table, source.cell
        if not 1 <= row <= table.bounds[-1]:
            raise AudioError(f"the table has rows 1 to {table.bounds[-1]}")
        if column >= len(table.schema) or not audio_parts(table.schema.field(column)):
            raise AudioError(f"column {column} of the table, counted from 0, holds no audio")
        place = bisect_left(table.bounds, row) - 1, column
        is_same = self._pass is not None and self._pass.place == place
        if self._pass is None or not is_same or row <= self._pass.bounds[0]:
            self._pass = None
            pa.default_memory_pool().release_unused()
            # Who goes back once will do so again.
            self._pass = _Pass(table, *place, holds_all=is_same)
        try:
            return self._pass.cell(row - 1)
        except (OSError, MemoryError, KeyboardInterrupt):  # these say nothing of the table
            self._pass = None
            raise


_cursor = _Cursor()
os.register_at_fork(after_in_child=_cursor.forget)


def read_cell(source: AudioSource, status: os.stat_result) -> bytes:
    """As an audio file. `status` is that of the table's file."""
    with _cursor.lock:
        values = _cursor.cell(source, status)
        if not all(value.is_valid for value in values):
            raise AudioError("the row holds no audio", Reason.NO_AUDIO)
        return _as_wav(*values) if len(values) > 1 else values[0].as_py()


def _as_wav(array: pa.Scalar, rate: pa.Scalar) -> bytes:
    import soundfile

    try:
        samples, hertz = _frames(array.values), int(rate.as_py())
    except (AttributeError, TypeError, ValueError, pa.ArrowException):
        raise AudioError("`array` and `sampling_rate` must hold numbers, without gaps") from None
    check_format(hertz, samples.shape[1])
    is_float = samples.dtype.kind == "f"
    if not is_float and not np.array_equal(samples, samples.astype(np.int16)):
        raise AudioError("the samples are whole numbers of more than 16 bits; store them as floats")
    kind, subtype = (np.float32, "FLOAT") if is_float else (np.int16, "PCM_16")
    file = io.BytesIO()
    soundfile.write(file, samples.astype(kind), hertz, subtype, format="WAV")
    return file.getvalue()


def _frames(values: pa.Array) -> np.ndarray:
    """Samples x channels. Of two axes, either may be the channels', which are fewer."""
    if not pa.types.is_nested(values.type):
        return np.from_dlpack(values)[:, None]
    if len(values.value_lengths().unique()) > 1:
        raise AudioError("the channels in `array` differ in length")
    samples = np.from_dlpack(values.flatten()).reshape(len(values), -1)
    return samples.T if len(samples) < samples.shape[1] else samples
