"""A file that a job is writing, with its size and checksum."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import xxhash

_BUFFER_BYTES = 1 << 19


class Output:
    """It holds no descriptor, so a job may have any number of them."""

    def __init__(self, path: Path) -> None:
        self.size = 0
        self.checksum = xxhash.xxh3_64()
        self._path = path
        self._pending: list[memoryview] = []
        self._written = 0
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
        # Not "ab": if someone removed the file, appending would leave only its tail.
        with open(self._path, "r+b") as file:
            file.seek(self._written)
            file.writelines(self._pending)
        self._pending.clear()
        self._written = self.size
