"""The bytes of a source: in memory when all are wanted, otherwise read as they are needed."""

import errno
import io
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arkwright.audio.command import run_command
from arkwright.audio.errors import AudioError, truncated
from arkwright.audio.source import AudioSource
from arkwright.reasons import Reason

PRELOAD_BYTES = 32 << 20
_MISSING = {errno.ENOENT, errno.ENOTDIR}
# What a bad path gives; ENXIO comes from a socket. Other errors are the machine's, and propagate.
_UNREADABLE = {errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG, errno.ENXIO}


class Window:
    """A stretch of a buffer, or of an open file given by its descriptor."""

    def __init__(self, store: memoryview | int, offset: int, size: int) -> None:
        self._store = store
        self._offset = offset
        self.size = size

    @classmethod
    def of(cls, data: bytes | memoryview) -> "Window":
        view = memoryview(data).cast("B")
        return cls(view, 0, len(view))

    def part(self, start: int, size: int | None = None) -> "Window":
        left = max(self.size - start, 0)
        return Window(self._store, self._offset + start, left if size is None else min(size, left))

    def view(self, start: int, size: int) -> memoryview:
        """Up to `size` bytes; a buffer is not copied."""
        size = max(min(size, self.size - start), 0)
        start += self._offset
        if not isinstance(self._store, int):
            return self._store[start : start + size]
        data = os.pread(self._store, size, start) if size else b""
        while len(data) < size:
            more = os.pread(self._store, size - len(data), start + len(data))
            if not more:
                raise OSError(errno.EIO, "a file shrank while it was being read")
            data += more
        return memoryview(data)

    def read(self, start: int, size: int) -> bytes:
        return bytes(self.view(start, size))


class WindowFile(io.RawIOBase):
    """A window as a file for C libraries, which would take a failed read for a damaged file."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._position = 0
        self._failure: OSError | None = None

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._window.view(self._position, len(buffer))
        except OSError as error:
            self._failure = error
            return 0
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max((0, self._position, self._window.size)[whence] + offset, 0)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def raise_if_failed(self) -> None:
        if self._failure is not None:
            raise self._failure


@contextmanager
def open_window(source: AudioSource, preload: bool) -> Iterator[Window]:
    """With `preload`, a small file is fetched in one read."""
    if source.is_command:
        # Long output waits in a temporary file, not in memory.
        with tempfile.SpooledTemporaryFile(PRELOAD_BYTES) as output:
            run_command(source.location, output)
            size = output.tell()
            output.seek(0)
            is_long = size > PRELOAD_BYTES
            yield Window(output.fileno(), 0, size) if is_long else Window.of(output.read())
        return
    descriptor = _open(source.location)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
            raise AudioError(f"this is {kind}, not a file")
        if source.is_cell:
            from arkwright.audio.cells import read_cell  # it imports pyarrow

            yield Window.of(read_cell(source, status))
            return
        end = source.offset + (source.size or 0)
        if end > status.st_size:
            raise truncated(f"the file has {status.st_size:,} bytes and should reach {end:,}")
        window = Window(descriptor, 0, status.st_size).part(source.offset, source.size)
        if source.offset and source.size is None:
            window = _record(window)
        elif preload and window.size <= PRELOAD_BYTES:
            window = Window.of(window.view(0, window.size))
        yield window
    finally:
        os.close(descriptor)


def _record(rest: Window) -> Window:
    """The recording at the start of `rest`, which runs on to the end of an archive."""
    head = rest.read(0, 16)
    if head.startswith(b"RIFF"):
        return rest.part(0, 8 + int.from_bytes(head[4:8], "little"))
    # kaldiio puts this tag and a size of stated width before audio of other formats.
    if head.startswith(b"AUDIO") and len(head) > 5:
        start = 6 + head[5]
        return rest.part(start, int.from_bytes(head[6:start], "little"))
    # These count their samples.
    if head.startswith((b"fLaC", b"NIST_1A")):
        return rest
    raise AudioError(f"no WAV, FLAC or SPHERE audio starts at this offset: it holds {head!r}")


def _open(path: str) -> int:
    try:
        # Without O_NONBLOCK, opening a FIFO waits for a writer for ever.
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except ValueError:
        raise AudioError("no file can have this name", Reason.MISSING_FILE) from None
    except OSError as error:
        if error.errno in _MISSING:
            raise AudioError("no such file", Reason.MISSING_FILE) from None
        if error.errno in _UNREADABLE:
            raise AudioError(f"cannot be opened: {error.strerror}") from None
        raise
