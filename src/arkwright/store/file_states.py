"""What `stat` says of a file. This also runs as a script, with the standard library alone."""

import errno
import os
import stat
import sys
import time

FileState = tuple[int, int] | tuple[int, int, str] | None
_USER, _GROUPS = os.getuid(), {os.getgid(), *os.getgroups()}
# Threads pay only where look-ups wait, as on a network file system. The first few show that.
_TRIAL, _SLOW_SECONDS, _THREADS = 32, 0.0002, 16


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
    """As JSON."""
    if state is None:
        return b"null"
    return b"[%d,%d]" % state if len(state) == 2 else b'[%d,%d,"unreadable"]' % state[:2]


def spell_states(block: bytes) -> bytes:
    """With spaces between them. Each path in `block` ends in a zero byte."""
    paths, started = block.split(b"\0")[:-1], time.perf_counter()
    states, rest = list(map(file_state, paths[:_TRIAL])), paths[_TRIAL:]
    if time.perf_counter() - started < _TRIAL * _SLOW_SECONDS:
        states += map(file_state, rest)
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_THREADS) as pool:
            shares = (rest[at : at + _TRIAL] for at in range(0, len(rest), _TRIAL))
            for share in pool.map(lambda it: list(map(file_state, it)), shares):
                states += share
    return b" ".join(map(spell, states))


if __name__ == "__main__":
    # A line with a block's size, then the block; the answer is one line.
    for size in sys.stdin.buffer:
        sys.stdout.buffer.write(spell_states(sys.stdin.buffer.read(int(size))) + b"\n")
        sys.stdout.buffer.flush()
