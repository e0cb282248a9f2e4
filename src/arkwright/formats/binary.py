"""The pieces that Kaldi's binary objects are made of: tokens, integers and arrays."""

import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from arkwright.errors import ArkwrightError

BINARY_MARK = b"\0B"
Buffer = bytes | memoryview

_INT = struct.Struct("<bi")
_LONGEST_TOKEN = 16
_TRUSTED_SIZE = 1 << 22


class ArkError(ArkwrightError):
    """Bytes that are not the Kaldi object they should be."""


@contextmanager
def located(place: str, kind: type[ArkwrightError] = ArkError) -> Iterator[None]:
    """Put `place` before the message of an error: parsers do not know what they are reading."""
    try:
        yield
    except kind as error:
        raise kind(f"{place}: {error}") from None


def pack_int(value: int) -> bytes:
    return _INT.pack(4, value)


def as_buffer(array: np.ndarray) -> Buffer:
    """The bytes of an array, without a copy if it is contiguous; `len` counts bytes."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def read_bytes(file: IO[bytes], size: int, what: str) -> bytearray:
    """Exactly `size` bytes. A damaged header may claim terabytes, so memory follows the data."""
    if size > _TRUSTED_SIZE and file.seekable():
        position = file.tell()
        left = file.seek(0, os.SEEK_END) - position
        file.seek(position)
        if left < size:
            raise _too_short(what, size, left)
    data = bytearray()
    while len(data) < size:
        block = file.read(min(size - len(data), _TRUSTED_SIZE))
        if not block:
            raise _too_short(what, size, len(data))
        data += block
    return data


def read_array(file: IO[bytes], dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    sizes = " x ".join(map(str, shape))
    if min(shape) < 0:
        raise ArkError(f"damaged header: it gives the size {sizes}")
    data = read_bytes(file, math.prod(shape) * np.dtype(dtype).itemsize, f"{sizes} values")
    return np.frombuffer(data, dtype).reshape(shape)


def read_int(file: IO[bytes]) -> int:
    width, value = _INT.unpack(read_bytes(file, _INT.size, "an integer"))
    if width != 4:
        raise ArkError(f"damaged header: expected a 4-byte integer, found the size byte {width}")
    return value


def read_token(file: IO[bytes]) -> bytes:
    """The bytes up to the next space, or the first few if none comes."""
    token = b""
    while len(token) < _LONGEST_TOKEN and (byte := file.read(1)) != b" ":
        if not byte:
            raise ArkError("truncated: the data ends inside a header")
        token += byte
    return token


def expect(file: IO[bytes], expected: bytes) -> None:
    found = file.read(len(expected))
    if found != expected:
        fault = "truncated" if expected.startswith(found) else "damaged"
        raise ArkError(f"{fault}: expected {expected!r}, found {found!r}")


def _too_short(what: str, size: int, left: int) -> ArkError:
    return ArkError(
        f"truncated, or its header is damaged: {size:,} bytes are needed for {what}, "
        f"but {max(left, 0):,} are left"
    )
