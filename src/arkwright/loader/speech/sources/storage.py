"""Bytes from paths and URLs. No shell is involved; URLs get time-outs and retries."""

import io
import os
import time
from collections.abc import Generator, Iterator
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from arkwright.corpora.fetch.objects import filesystem
from arkwright.corpora.fetch.urls import (
    Interrupted,
    is_http,
    is_url,
    seconds_to_wait,
    shown,
    without_secrets,
)
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import split_offset
from arkwright.loader.speech.counts import log
from arkwright.loader.speech.options import ReadOptions
from arkwright.loader.speech.sample import SampleError

# A broken connection loses at most one block.
_BLOCK = 1 << 17


class _GivenUp(Exception):
    """A failure that has had its retries."""


def without_file_scheme(location: str) -> str:
    parts = urlsplit(location) if location[:7].lower() == "file://" else None
    return unquote(parts.path) if parts and parts.netloc in ("", "localhost") else location


def path_and_offset(location: str) -> tuple[str, int]:
    """Kaldi's `PATH:OFFSET`, unless a file has that very name."""
    path, offset = split_offset(location := without_file_scheme(location))
    return (location, 0) if path != location and os.path.exists(location) else (path, offset)


def open_stream(location: str, options: ReadOptions) -> IO[bytes]:
    """A file to be read once, from its start."""
    if not is_url(location):
        return open(location, "rb")
    return io.BufferedReader(_Stream(_Transfer(location, options).blocks()))


def read_url_range(url: str, start: int, size: int, options: ReadOptions) -> bytes:
    try:
        return b"".join(_Transfer(url, options, start, start + size).blocks())
    except _GivenUp as error:
        raise unreadable(url, error) from None


def wait_to_retry(location: str, error: Exception, failures: int, options: ReadOptions) -> bool:
    """False for a file, and for a URL that has failed too often in a row."""
    if not is_url(location) or isinstance(error, _GivenUp) or failures > options.retries:
        return False
    try:
        seconds = seconds_to_wait(error, options.retry_seconds * 2 ** (failures - 1))
    except ArkwrightError as refusal:
        raise _GivenUp(refusal) from None
    log.info("%s: %s; trying again in %g s", shown(location), _detail(location, error), seconds)
    time.sleep(seconds)
    return True


def unreadable(location: str, error: BaseException, samples_read: int = 0) -> SampleError:
    place = shown(location) + (f", after {samples_read} samples" if samples_read else "")
    problem = f"the shard cannot be read: {_detail(location, error)}"
    return SampleError(f"{place}: {problem}", "unreadable_shard")


def _detail(location: str, error: BaseException) -> str:
    # fsspec may report a failure to reach a server as a missing file, with the cause behind it.
    if isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, FileNotFoundError):
        return "no such file"
    detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return without_secrets(detail, location)


class _Transfer:
    """A URL's bytes from `start` to `stop` or its end. Each attempt goes on from the last."""

    def __init__(
        self, url: str, options: ReadOptions, start: int = 0, stop: int | None = None
    ) -> None:
        self._url, self._options, self._position, self._stop = url, options, start, stop
        self._identity: dict[str, Any] = {}
        self._filesystem = None if is_http(url) else filesystem(url)

    def blocks(self) -> Generator[bytes, None, None]:
        failures = 0
        while True:
            try:
                for block in self._by_http() if self._filesystem is None else self._by_fsspec():
                    # Servers drop connections that idle in training, so progress starts afresh.
                    self._position, failures = self._position + len(block), 0
                    yield block
                if self._stop is not None and self._position < self._stop:
                    raise EOFError(f"it ends before byte {self._stop:,}")
                return
            except Exception as error:  # Each of fsspec's back ends has errors of its own.
                failures += 1
                if not wait_to_retry(self._url, error, failures, self._options):
                    raise _GivenUp(_detail(self._url, error)) from None

    def _by_http(self) -> Iterator[bytes]:
        from arkwright.corpora.fetch.http import get

        with get(self._url, self._options.timeout_seconds, self._position, self._stop) as answer:
            if not answer.is_beyond_the_end:
                self._check_unchanged(size=answer.size, version=answer.version)
            if (gap := self._position - answer.start) < 0:
                raise Interrupted("the server sent another part than was asked for")
            # A server that ignores the range sends everything.
            while gap and (passed := answer.read(min(gap, _BLOCK))):
                gap -= len(passed)
            yield from self._read_on(answer)
        if self._stop is None and self._position < self._identity.get("size", 0):
            raise Interrupted("the server sent only a part")

    def _by_fsspec(self) -> Iterator[bytes]:
        assert self._filesystem is not None
        if self._stop is not None:
            if data := self._filesystem.cat_file(self._url, start=self._position, end=self._stop):
                wanted = self._stop - self._position
                yield data[self._position : self._stop] if len(data) > wanted else data
            return
        with self._filesystem.open(self._url, "rb") as file:
            self._check_unchanged(size=getattr(file, "size", None))
            if self._position:
                file.seek(self._position)
            yield from self._read_on(file)

    def _read_on(self, file: Any) -> Iterator[bytes]:
        while self._position != self._stop:
            size = _BLOCK if self._stop is None else min(_BLOCK, self._stop - self._position)
            if not (block := file.read(size)):
                return
            yield block

    def _check_unchanged(self, **facts: Any) -> None:
        """The halves of two files could join into a valid tar."""
        for name, value in facts.items():
            if value is not None and self._identity.setdefault(name, value) != value:
                raise _GivenUp("it changed while it was being read")


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Generator[bytes, None, None]) -> None:
        self._blocks, self._left = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size

    def close(self) -> None:
        self._blocks.close()
        super().close()
