"""Keeping shards and arks, which a run does not read again, from filling the system's cache."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache

_STEP_BYTES = 8 << 20


class WriteBehind:
    """Has a growing file written to disk and dropped from memory, which the next bytes reuse.

    The writer never waits for it, so a slow disk only leaves more in the cache.
    """

    def __init__(self) -> None:
        self._asked_at = 0
        self._asking: Future[None] | None = None

    def follow(self, file: int, size: int) -> None:
        is_idle = self._asking is None or self._asking.done()
        if is_idle and size - self._asked_at >= _STEP_BYTES and hasattr(os, "posix_fadvise"):
            self._asked_at = size
            self._asking = _pool().submit(_drop, os.dup(file), size)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


def _drop(file: int, size: int) -> None:
    """This starts the writing of new pages, and drops those whose writing an earlier call began."""
    with suppress(OSError):  # it is only advice
        os.posix_fadvise(file, 0, size, os.POSIX_FADV_DONTNEED)
    os.close(file)
