"""Noticing, by `stat` alone, that anything a job read has changed."""

import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xxhash

from arkwright.store import file_states
from arkwright.store.file_states import FileState, file_state, spell, spell_states

# Look-ups wait on the disk or the network, so more processes than cores still help.
_PROCESSES = 4
_BLOCK_BYTES = 2 << 20


class Watchlist:
    """The paths that a job depends on, and their state when it looked."""

    def __init__(self) -> None:
        self._paths = bytearray()
        self._state = xxhash.xxh3_64()

    def add(self, path: str) -> FileState:
        if "\0" in path:
            return None
        state = file_state(encoded := os.fsencode(path))
        self._paths += encoded + b"\0"
        self._state.update(spell(state))
        return state

    def to_bytes(self) -> bytes:
        return self._state.hexdigest().encode() + b"\0" + self._paths


def has_changed(watchlist: Path) -> bool:
    """Whether any path in a saved Watchlist is no longer as it was."""
    recorded, _, paths = watchlist.read_bytes().partition(b"\0")
    look_up = _look_up_in_a_process if len(paths) > _BLOCK_BYTES else spell_states
    state = xxhash.xxh3_64()
    with ThreadPoolExecutor(_PROCESSES) as pool:
        for states in pool.map(look_up, _blocks(paths)):
            state.update(states)
    return state.hexdigest().encode() != recorded


def _blocks(paths: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(paths):
        end = paths.find(b"\0", start + _BLOCK_BYTES) + 1 or len(paths)
        yield paths[start:end]
        start = end


def _look_up_in_a_process(paths: bytes) -> bytes:
    """Threads alone would spend longer handing over the GIL than a local `stat` takes."""
    command = [sys.executable, "-I", "-S", file_states.__file__]
    try:
        return subprocess.run(command, input=paths, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return spell_states(paths)  # which raises the fault here, if it was a file's
