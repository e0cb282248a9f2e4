"""What `stat` says of a file. This also runs as a script, with the standard library alone."""

import errno
import os
import stat
import sys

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


def spell(state: FileState) -> bytes:
    """The state's `repr`, which is slow to ask for a million times."""
    return b"(%d, %d)" % state if state and len(state) == 2 else ascii(state).encode()


def spell_states(paths: bytes) -> bytes:
    """Each path ends in a zero byte."""
    return b"".join(map(spell, map(file_state, paths.split(b"\0")[:-1])))


if __name__ == "__main__":
    sys.stdout.buffer.write(spell_states(sys.stdin.buffer.read()))
