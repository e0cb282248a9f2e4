"""A file that stays the same for a loader and its workers, even if a rerun replaces it."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from multiprocessing.context import get_spawning_popen
from multiprocessing.reduction import DupFd
from pathlib import Path
from typing import Any

from arkwright.errors import ArkwrightError

_BLOCK = 1 << 20


class HeldFile:
    def __init__(self, path: Path, descriptor: int | None = None) -> None:
        self.path = path
        self._descriptor = os.open(path, os.O_RDONLY) if descriptor is None else descriptor
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(self._descriptor).st_size

    def read(self, start: int, size: int) -> bytes:
        try:
            data = os.pread(self._descriptor, size, start)
            if len(data) < size:
                raise OSError("it has been cut short")
        except OSError as error:  # NFS does not keep a file that another machine has replaced.
            raise ArkwrightError(
                f"{self.path} can no longer be read ({error}). Make the loader again."
            ) from None
        return data

    def blocks(self) -> Iterator[bytes]:
        return (self.read(at, min(_BLOCK, self.size - at)) for at in range(0, self.size, _BLOCK))

    def __reduce__(self) -> tuple[Any, ...]:
        """A process that is being started gets the open file; any other pickle, its content."""
        if get_spawning_popen():
            return _inherited, (self.path, DupFd(self._descriptor))
        return _copied, (self.path, list(self.blocks()))


def _inherited(path: Path, descriptor: Any) -> HeldFile:
    return HeldFile(path, descriptor.detach())


def _copied(path: Path, blocks: list[bytes]) -> HeldFile:
    with tempfile.TemporaryFile() as file:
        file.writelines(blocks)
        file.flush()
        return HeldFile(path, os.dup(file.fileno()))
