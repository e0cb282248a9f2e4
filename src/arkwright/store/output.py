"""A file that a job is writing, with its size and checksum."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import xxhash

from arkwright.store.page_cache import WriteBehind

_BUFFER_BYTES = 1 << 19
_MOST_PARTS = 1024


class Output:
    """It holds no descriptor, so a job may have any number of them."""

    def __init__(self, path: Path, is_bulk: bool = False) -> None:
        self.size = 0
        self.checksum = xxhash.xxh3_64()
        self._path = path
        self._pending: list[memoryview] = []
        self._written = 0
        self._behind = WriteBehind() if is_bulk else None
        path.touch()

    def write(self, *parts: Any) -> None:
        """Append bytes or contiguous arrays, which must not change afterwards."""
        for part in parts:
            view = memoryview(part)
            if view.nbytes:
                self._pending.append(view.cast("B"))
                self.checksum.update(self._pending[-1])
                self.size += view.nbytes
        if self.size - self._written >= _BUFFER_BYTES:
            self.flush()

    def tell(self) -> int:
        return self.size

    def write_lines(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        while batch := list(islice(lines, 1000)):
            self.write("\n".join([*batch, ""]).encode())

    def flush(self) -> None:
        # Not appended: if someone removed the file, that would leave only its tail.
        file, pending = os.open(self._path, os.O_WRONLY), self._pending
        try:
            while pending:
                written, whole = os.pwritev(file, pending[:_MOST_PARTS], self._written), 0
                self._written += written
                while whole < len(pending) and len(pending[whole]) <= written:
                    written -= len(pending[whole])
                    whole += 1
                del pending[:whole]
                if written:
                    pending[0] = pending[0][written:]
            if self._behind is not None:
                self._behind.follow(file, self._written)
        finally:
            os.close(file)
