"""Noticing, by `stat` alone, that anything a job read has changed.

A saved watchlist is a row of blocks. Each has a checksum of its paths' states, and then the paths.
Each of those ends in a zero byte, and so does the block.
"""

import os
import select
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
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
    waiting, idle = deque[tuple[T, bytes, _Helper]](), list[_Helper]()

    def oldest() -> tuple[T, bytes, bytes]:
        label, paths, helper = waiting.popleft()
        idle.append(helper)
        # Without an answer, any fault of a file's is raised here.
        return label, paths, helper.answer() or spell_states(paths)

    with ExitStack() as stack:
        for label, paths in blocks:
            while waiting and (len(waiting) == _PROCESSES or waiting[0][2].has_answered()):
                yield oldest()
            if not paths or (paths.count(0) < _WORTH_A_PROCESS and not waiting):
                while waiting:
                    yield oldest()
                yield label, paths, spell_states(paths)
                continue
            helper = idle.pop() if idle else stack.enter_context(closing(_Helper()))
            helper.ask(paths)
            waiting.append((label, paths, helper))
        while waiting:
            yield oldest()


class _Helper:
    """A process, as threads would spend longer handing over the GIL than a local `stat` takes."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        for end in (self._socket, theirs):
            end.setblocking(True)  # whatever default the user's Snakefile has set
        self._answers, self._process = self._socket.makefile("rb"), None
        command = [sys.executable, "-I", "-S", file_states.__file__]
        with theirs, suppress(OSError):
            ends = theirs.fileno()
            self._process = subprocess.Popen(
                command, stdin=ends, stdout=ends, stderr=subprocess.DEVNULL
            )

    def ask(self, paths: bytes) -> None:
        with suppress(OSError):
            self._socket.sendall(b"%d\n%b" % (len(paths), paths))

    def has_answered(self) -> bool:
        waiting = select.poll()
        waiting.register(self._socket, select.POLLIN)
        return bool(waiting.poll(0))

    def answer(self) -> bytes | None:
        """None if it has failed."""
        with suppress(OSError):
            if (line := self._answers.readline()).endswith(b"\n"):
                return line[:-1]
        return None

    def close(self) -> None:
        self._answers.close()
        self._socket.close()
        if self._process is not None:
            self._process.kill()
            self._process.wait()
