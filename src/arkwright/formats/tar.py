"""Shard members: names that WeNet and WebDataset group alike, and their bytes in a tar."""

import re
import tarfile
from urllib.parse import unquote

BLOCK = tarfile.BLOCKSIZE
AUDIO_SUFFIXES = frozenset({"wav", "flac", "mp3", "m4a", "ogg", "opus", "wma"})

# Readers cut names at a dot; slashes and control characters are unsafe to extract.
_UNSAFE = re.compile(r"[%./\\\x00-\x1f\x7f]")

# Python's default header, less the name, size and checksum.
_TEMPLATE = tarfile.TarInfo().tobuf(tarfile.PAX_FORMAT)
_MODE_AND_OWNER, _MTIME, _TAIL = _TEMPLATE[100:124], _TEMPLATE[136:148], _TEMPLATE[156:]
_CONSTANT_SUM = sum(_MODE_AND_OWNER + _MTIME + b" " * 8 + _TAIL)
_LARGEST_PLAIN_SIZE = 8**11 - 1


def escape_key(key: str) -> str:
    """The stem of a key's members."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", key)


def unescape_key(stem: str) -> str:
    """Other programs' names may hold a % that is no escape."""
    return unquote(stem) if "%" in stem and escape_key(unquote(stem)) == stem else stem


def member_header(name: str, size: int) -> bytes:
    """The header that `tarfile` writes, made directly where it is one block: that is 10x faster."""
    if len(name) > 100 or not name.isascii() or size > _LARGEST_PLAIN_SIZE:
        info = tarfile.TarInfo(name)
        info.size = size
        return info.tobuf(tarfile.PAX_FORMAT, "utf-8")
    raw_name, raw_size = name.encode(), b"%011o\0" % size
    checksum = b"%06o\0 " % (_CONSTANT_SUM + sum(raw_name) + sum(raw_size))
    return b"".join(
        (raw_name.ljust(100, b"\0"), _MODE_AND_OWNER, raw_size, _MTIME, checksum, _TAIL)
    )


def member_padding(size: int) -> bytes:
    return bytes(-size % BLOCK)


def archive_end(size: int) -> bytes:
    """What closes a tar that holds `size` bytes so far."""
    return bytes(2 * BLOCK + -(size + 2 * BLOCK) % tarfile.RECORDSIZE)
