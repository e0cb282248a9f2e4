"""Reading the matrices or recordings that a read specifier names, in order."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from io import BufferedReader
from typing import NamedTuple

import numpy as np

from arkwright.audio.convert import to_int16
from arkwright.audio.decode import AudioError, read_clip
from arkwright.audio.source import AudioSource
from arkwright.cmvn_tools.specifiers import ReadSpecifier, parse_read
from arkwright.cmvn_tools.streams import Streams, is_file
from arkwright.errors import ArkwrightError
from arkwright.formats.ark import Location, cut, read_archive, read_matrix
from arkwright.formats.binary import ArkError, located, read_bytes
from arkwright.formats.tables import read_keyed

logger = logging.getLogger(__name__)


class Signal(NamedTuple):
    """Frames x dimensions; or, with a sample rate, int16 samples x channels."""

    values: np.ndarray
    sample_rate: int | None = None

    @property
    def matrix(self) -> np.ndarray:
        if self.values.ndim != 2:
            raise ArkwrightError(f"expected frames x dimensions, not the shape {self.values.shape}")
        return self.values

    def check(self) -> None:
        """Refuse an entry that is empty or not finite."""
        if not self.values.size:
            raise ArkwrightError("it is empty")
        finite = np.atleast_1d(np.isfinite(self.values))
        if not finite.all():
            raise ArkwrightError(f"frame {np.argwhere(~finite)[0, 0]} is NaN or infinite")


Table = Iterator[tuple[str, Signal]]


def read_table(
    specifier: str, filetype: str, streams: Streams, text_dtype: type = np.float32
) -> Table:
    """Each key once, and at least one. `filetype` is mat, hdf5, sound or sound.hdf5."""
    source = parse_read(specifier)
    if filetype.endswith("hdf5"):
        table = _read_hdf5(source, streams, is_sound=filetype == "sound.hdf5")
    elif source.is_scp:
        load = partial(_load_matrix, dtype=text_dtype) if filetype == "mat" else _load_sound
        table = _read_scp(source, streams, lambda value: load(value, streams))
    elif filetype == "mat":
        table = _read_ark(source.name, streams, text_dtype)
    else:
        raise ArkwrightError(f"{specifier!r}: sound files are listed by scp:FILE")
    seen = set()
    for key, signal in table:
        if key in seen:
            raise ArkwrightError(f"{source.name}: the key {key} comes twice")
        seen.add(key)
        yield key, signal
    if not seen:
        raise ArkwrightError(f"{specifier} is empty")


def _read_ark(name: str, streams: Streams, dtype: type) -> Table:
    with streams.read(name) as file:
        if file.peek(4).startswith(b"\x89HDF"):
            raise ArkError(f"{name} is an HDF5 file; give its file type as hdf5 or sound.hdf5")
        yield from read_archive(file, name, lambda _: _read_record(file, dtype))


def _read_record(file: BufferedReader, dtype: type) -> Signal:
    if not _is_wave(file):
        return Signal(read_matrix(file, dtype))
    header = read_bytes(file, 8, "a WAV header")
    body = read_bytes(file, int.from_bytes(header[4:], "little"), "a WAV file")
    return _decode(bytes(header + body))


def _read_scp(source: ReadSpecifier, streams: Streams, load: Callable[[str], Signal]) -> Table:
    for number, key, value in _scp_lines(source.name, streams):
        place = f"{source.name}:{number}, key {key}"
        try:
            if not value:
                raise ArkError("nothing follows the key")
            signal = load(value)
        except ArkwrightError as error:
            if not (source.permissive and isinstance(error, ArkError)):
                raise ArkwrightError(f"{place}: {error}") from None
            logger.warning("Skipped %s: %s", place, error)
        else:
            yield key, signal


def _scp_lines(name: str, streams: Streams) -> Iterator[tuple[int, str, str]]:
    if is_file(name):
        yield from read_keyed(streams.protect(name))
        return
    with tempfile.NamedTemporaryFile(suffix=".scp") as copy:
        with streams.read(name) as file:
            shutil.copyfileobj(file, copy)
        copy.flush()
        yield from read_keyed(copy.name)


def _load_matrix(value: str, streams: Streams, dtype: type) -> Signal:
    path, offset, ranges = Location.parse(value)
    with streams.read(path, offset) as file, located(value):
        if not _is_wave(file):
            return Signal(cut(read_matrix(file, dtype), ranges))
        if ranges is not None:
            raise ArkError("a range cannot be taken from audio")
        if not is_file(path):
            return _decode(file.read())
    return _load_sound(value, streams)


def _load_sound(value: str, streams: Streams) -> Signal:
    if value.endswith("|"):
        with streams.read(value) as file:
            data = file.read()
        return _decode(data)
    path, offset, ranges = Location.parse(value)
    source = AudioSource(path, offset) if ranges is None else AudioSource(value)
    streams.protect(source.location)
    return _decode(source)


def _read_hdf5(source: ReadSpecifier, streams: Streams, is_sound: bool) -> Table:
    from arkwright.cmvn_tools import hdf5

    # One file is open at a time: h5py closes it once the cache drops it.
    open_file = lru_cache(1)(lambda path: hdf5.open_file(streams.protect(path)))

    def read(path: str, key: str) -> Signal:
        file = open_file(path)
        with located(f"{path}:{key}"):
            values = hdf5.read_dataset(file, key, is_sound)
            return _decode(values.tobytes()) if is_sound else Signal(values)

    def load(value: str) -> Signal:
        if ":" not in value:
            raise ArkError(f"expected FILE:DATASET, not {value!r:.80}")
        return read(*value.split(":", 1))

    if source.is_scp:
        return _read_scp(source, streams, load)
    if not is_file(source.name):
        raise ArkwrightError(f"{source.name!r}: HDF5 is read from files only")
    return ((key, read(source.name, key)) for key in hdf5.list_keys(open_file(source.name)))


def _is_wave(file: BufferedReader) -> bool:
    # A pipe may show just one byte ahead, and no matrix starts with the R of RIFF.
    return file.peek(1).startswith(b"R")


def _decode(audio: bytes | AudioSource) -> Signal:
    try:
        first = read_clip(audio, channel=0)
        clips = [first, *(read_clip(audio, channel=other) for other in range(1, first.channels))]
    except AudioError as error:
        raise ArkError(str(error)) from None
    return Signal(np.stack([to_int16(clip.samples) for clip in clips], axis=1), first.sample_rate)
