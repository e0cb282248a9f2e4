"""Noticing, by `stat` alone, that anything a job read has changed."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path

import xxhash

FileState = tuple[int, int] | tuple[int, int, str] | None
_USER, _GROUPS = os.getuid(), {os.getgid(), *os.getgroups()}


def file_state(path: str | bytes) -> FileState:
    """Size, modification time and any lack of permission; None if there is nothing at `path`."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, PermissionError, ValueError):
        return None
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            return None
        raise
    # The mode settles the usual case without a second call; root and ACLs may allow more.
    if status.st_mode & _read_bit(status) or os.access(path, os.R_OK):
        return status.st_size, status.st_mtime_ns
    return status.st_size, status.st_mtime_ns, "unreadable"


def _read_bit(status: os.stat_result) -> int:
    if status.st_uid == _USER:
        return stat.S_IRUSR
    return stat.S_IRGRP if status.st_gid in _GROUPS else stat.S_IROTH


class Watchlist:
    """The paths that a job depends on, and their state when it looked."""

    def __init__(self) -> None:
        self._paths = bytearray()
        self._state = xxhash.xxh3_64()

    def add(self, path: str) -> FileState:
        state = file_state(path)
        if "\0" not in path:
            self._paths += os.fsencode(path) + b"\0"
            self._state.update(b"%a" % (state,))
        return state

    def to_bytes(self) -> bytes:
        return self._state.hexdigest().encode() + b"\0" + self._paths


def has_changed(watchlist: Path) -> bool:
    """Whether any path in a saved Watchlist is no longer as it was."""
    recorded, *paths = watchlist.read_bytes().split(b"\0")
    return _state_of(paths[:-1]).encode() != recorded


def _state_of(paths: Iterable[bytes]) -> str:
    state = xxhash.xxh3_64()
    for path in paths:
        state.update(b"%a" % (file_state(path),))
    return state.hexdigest()
