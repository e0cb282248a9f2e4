"""Kaldi matrices and vectors: binary, text and compressed, alone or in an archive."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, NamedTuple

import numpy as np

from arkwright.formats import compression
from arkwright.formats.binary import (
    BINARY_MARK,
    ArkError,
    Buffer,
    as_buffer,
    located,
    pack_int,
    read_array,
    read_int,
    read_token,
)
from arkwright.formats.tables import split_offset

_PLAIN = {b"FM": ("<f4", 2), b"DM": ("<f8", 2), b"FV": ("<f4", 1), b"DV": ("<f8", 1)}
_TOKENS = {layout: token for token, layout in _PLAIN.items()}
_FOREIGN = {b"PKL": "a Python pickle, which is never loaded", b"RIF": "audio", b"NPY": "NumPy data"}
_WITH_RANGE = re.compile(r"(.*)\[([0-9:, -]*)\]", re.DOTALL)
_RANGE = re.compile(r"([0-9]{1,18}):([0-9]{1,18})")
_LONGEST_KEY = 4096
_LONGEST_LINE = 1 << 26
# Kaldi allows this much because segment times are rounded.
_ROW_OVERSHOOT = 3


class Location(NamedTuple):
    """The value of an scp line: `path`, `path:offset`, or either with `[range]`."""

    path: str
    offset: int
    range: str | None

    @classmethod
    def parse(cls, value: str) -> "Location":
        match = _WITH_RANGE.fullmatch(value)
        place, ranges = match.groups() if match else (value, None)
        return cls(*split_offset(place), ranges)

    def open(self) -> IO[bytes]:
        """The file, at the offset."""
        if self.path.rstrip().endswith("|"):
            raise ArkError("this is a command, and commands are not run here")
        try:
            file = open(self.path, "rb")  # noqa: SIM115
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
            raise ArkError(f"cannot open the file: {error.strerror}") from None
        except ValueError:
            raise ArkError("this is not a file name") from None
        if self.offset:
            try:
                file.seek(self.offset)
            except OSError:
                file.close()
                raise ArkError("the file has no such offset") from None
        return file


def matrix_parts(matrix: np.ndarray, compress: bool = False) -> list[Buffer]:
    """A binary object, from `00 42` on. The length of each part is its size in bytes."""
    return [BINARY_MARK, *object_parts(matrix, compression.SPEECH_FEATURE if compress else None)]


def object_parts(matrix: np.ndarray, method: int | None = None) -> list[Buffer]:
    """A matrix or vector from its token on, compressed by Kaldi's `method` if there is one."""
    # Kaldi cannot read back an empty compressed matrix, nor an empty one with a size that is not 0.
    if method is not None and matrix.size and matrix.ndim == 2:
        return compression.compress(matrix, method)
    shape = matrix.shape if matrix.size else (0,) * matrix.ndim
    dtype = "<f8" if matrix.dtype == np.float64 else "<f4"
    header = b"".join([_TOKENS[dtype, matrix.ndim], b" ", *map(pack_int, shape)])
    return [header, as_buffer(np.asarray(matrix, dtype))]


def matrix_text(matrix: np.ndarray) -> bytes:
    """Kaldi's text form, with as many digits as it takes to read the same values back."""
    rows = ["".join(f"{str(value).removesuffix('.0')} " for value in row) for row in matrix]
    return (" [" + ("".join(f"\n  {row}" for row in rows) or " ") + "]\n").encode()


def read_matrix(file: IO[bytes], text_dtype: type = np.float32) -> np.ndarray:
    """The matrix or vector at the file's position, which is left just past it."""
    start = file.read(2)
    if start == BINARY_MARK:
        return read_object(file)
    return _read_text(file, start, text_dtype)


def read_object(file: IO[bytes]) -> np.ndarray:
    """A binary matrix or vector, from its token on."""
    token = read_token(file)
    if token in compression.TOKENS:
        return compression.read_compressed(file, token)
    if token not in _PLAIN:
        raise ArkError(f"expected a matrix or vector of floats, found {token!r}")
    dtype, ndim = _PLAIN[token]
    return read_array(file, dtype, tuple(read_int(file) for _ in range(ndim)))


def load_matrix(location: str, held: Mapping[str, bytes] | None = None) -> np.ndarray:
    """What an scp value names: `path:offset[range]`. `held` has files that were read already."""
    parsed = Location.parse(location)
    content = held.get(parsed.path) if held else None
    with located(location), parsed.open() if content is None else io.BytesIO(content) as file:
        if content is not None:
            file.seek(parsed.offset)
        return cut(read_matrix(file), parsed.range)


def read_archive(
    file: IO[bytes], name: str, read: Callable[[IO[bytes]], Any] = read_matrix
) -> Iterator[tuple[str, Any]]:
    """Each key and object of an archive. The file may be a pipe; `name` is for messages."""
    place = name
    while True:
        with located(place):
            key = read_key(file)
        if key is None:
            return
        with located(f"{name}, key {key}"):
            value = read(file)
        yield key, value
        place = f"{name}, after key {key}"


def read_key(file: IO[bytes]) -> str | None:
    """The next key of an archive, or None at its end."""
    while (byte := file.read(1)).isspace():
        pass
    if not byte:
        return None
    key = b""
    while byte > b" " and len(key) < _LONGEST_KEY:
        key += byte
        byte = file.read(1)
    if not byte:
        raise ArkError(f"truncated: the data ends inside the key {key[:60]!r}")
    if byte in b" \t":
        try:
            return key.decode("utf-8-sig")
        except UnicodeDecodeError:
            pass
    raise ArkError(f"not a Kaldi archive: expected a UTF-8 key, found {(key + byte)[:60]!r}")


def cut(matrix: np.ndarray, ranges: str | None) -> np.ndarray:
    """The part that a range such as `0:9` or `:,2:4` names. Both ends are included."""
    if ranges is None:
        return matrix
    parts = [part.strip() for part in ranges.split(",")]
    fault = ArkError(f"the range [{ranges}] does not fit {' x '.join(map(str, matrix.shape))}")
    if len(parts) > matrix.ndim:
        raise fault
    slices = []
    for part, size, overshoot in zip(parts, matrix.shape, (_ROW_OVERSHOOT, 0), strict=False):
        match = _RANGE.fullmatch(part)
        if match is None and part != ":":
            raise ArkError(f"the range [{ranges}] is not of the form [FIRST:LAST,FIRST:LAST]")
        first, last = map(int, match.groups()) if match else (0, size - 1)
        if not (first <= last < size + overshoot and first < size):
            raise fault
        slices.append(slice(first, last + 1))
    return np.ascontiguousarray(matrix[tuple(slices)])


def _read_text(file: IO[bytes], start: bytes, dtype: type) -> np.ndarray:
    line = start if start.endswith(b"\n") else start + file.readline(_LONGEST_LINE)
    while line.isspace():
        line = file.readline(_LONGEST_LINE)
    line = line.lstrip()
    if line in (b"", b"\0"):
        raise ArkError("truncated: the data ends where a matrix should start")
    if not line.startswith(b"["):
        raise ArkError(f"expected a Kaldi matrix, found {_FOREIGN.get(line[:3], repr(line[:20]))}")
    lines = [line[1:]]
    while b"]" not in lines[-1]:
        lines.append(file.readline(_LONGEST_LINE))
        if not lines[-1]:
            raise ArkError("truncated: a text matrix has no closing ]")
    text, _, rest = b"".join(lines).partition(b"]")
    if re.search(rb"\r[^\r\n]", text):
        raise ArkError("the lines of a text matrix must end in LF or CRLF, not CR alone")
    if rest.strip():
        raise ArkError(f"unexpected {rest.strip()[:20]!r} after the ] of a text matrix")
    rows = [words for row in re.split(rb"[\n;]", text) if (words := row.split())]
    if not rows:
        return np.zeros((0, 0), dtype)
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ArkError(f"row {number} has {len(row)} values, but row 1 has {len(rows[0])}")
    try:
        with np.errstate(over="ignore"):
            matrix: np.ndarray = np.array([list(map(float, row)) for row in rows], dtype)
    except ValueError as error:
        raise ArkError(f"a text matrix holds more than numbers: {error}") from None
    return matrix[0] if len(lines) == len(rows) == 1 else matrix
