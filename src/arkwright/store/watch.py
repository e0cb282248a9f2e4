"""Noticing, by `stat` alone, that anything a job read has changed.

A saved watchlist is a row of blocks. Each has a checksum of its paths' states, and then the paths.
Each of those ends in a zero byte, and so does the block.
"""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from arkwright.hashing import checksum
from arkwright.store import file_states
from arkwright.store.file_states import FileState, file_state, spell, spell_states

T = TypeVar("T")
# Look-ups wait on the disk or the network, so more processes than cores still help.
_PROCESSES = 4
_WORTH_A_PROCESS = 3000
_BLOCK_PATHS = 25_000


class Watchlist:
    """The paths that a job depends on, and their state when it looked, written as they come."""

    def __init__(self, write: Callable[[bytes], Any]) -> None:
        self._write = write
        self._paths: list[bytes] = []
        self._states: list[bytes] = []

    def add(self, path: str) -> FileState:
        if not _can_exist(path):
            return None
        state = file_state(encoded := os.fsencode(path))
        self._paths.append(encoded + b"\0")
        self._states.append(spell(state))
        if len(self._paths) == _BLOCK_PATHS:
            self.flush()
        return state

    def add_ahead(
        self, batches: Iterable[tuple[T, Iterable[str]]]
    ) -> Iterator[tuple[T, dict[str, str]]]:
        """Give each batch its paths' states as JSON, looked up while later batches are made."""

        def blocks() -> Iterator[tuple[tuple[T, list[str]], bytes]]:
            for batch, paths in batches:
                unique = list(filter(_can_exist, dict.fromkeys(paths)))
                yield (batch, unique), os.fsencode("\0".join([*unique, ""]))

        for (batch, unique), paths, states in _looked_up(blocks()):
            self._write_block(paths, states)
            yield batch, dict(zip(unique, states.decode().split(), strict=True))

    def flush(self) -> None:
        """Call this last."""
        self._write_block(b"".join(self._paths), b" ".join(self._states))
        self._paths, self._states = [], []

    def _write_block(self, paths: bytes, states: bytes) -> None:
        if paths:
            self._write(b"%b\0%b\0" % (_checksum(states), paths))


def has_changed(watchlist: Path) -> bool:
    """Whether any path in a saved Watchlist is no longer as it was."""
    content = watchlist.read_bytes()

    def blocks(end: int) -> Iterator[tuple[bytes, bytes]]:
        """From the last, which has the lists: they are the likeliest to change."""
        while end > 0:
            before = content.rfind(b"\0\0", 0, end - 1)
            start = 0 if before < 0 else before + 2
            recorded, _, paths = content[start : end - 1].partition(b"\0")
            yield recorded, paths
            end = start

    return any(was != _checksum(now) for was, _, now in _looked_up(blocks(len(content))))


def _can_exist(path: str) -> bool:
    return path != "" and "\0" not in path


def _checksum(states: bytes) -> bytes:
    return checksum(states).encode()


def _looked_up(blocks: Iterable[tuple[T, bytes]]) -> Iterator[tuple[T, bytes, bytes]]:
    """Each with its paths' states, in order."""
    waiting: deque[tuple[T, bytes, Future[bytes]]] = deque()
    with ThreadPoolExecutor(_PROCESSES) as pool:
        for label, paths in blocks:
            is_long = paths.count(0) >= _WORTH_A_PROCESS
            if not is_long and not waiting:
                yield label, paths, spell_states(paths)
                continue
            look_up = _look_up_in_a_process if is_long else spell_states
            waiting.append((label, paths, pool.submit(look_up, paths)))
            while waiting and (len(waiting) > _PROCESSES or waiting[0][2].done()):
                label, paths, states = waiting.popleft()
                yield label, paths, states.result()
        yield from ((label, paths, states.result()) for label, paths, states in waiting)


def _look_up_in_a_process(paths: bytes) -> bytes:
    """Threads alone would spend longer handing over the GIL than a local `stat` takes."""
    command = [sys.executable, "-I", "-S", file_states.__file__]
    try:
        return subprocess.run(command, input=paths, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return spell_states(paths)  # which raises the fault here, if it was a file's
