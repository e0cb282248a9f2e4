"""Bytes from paths and URLs. No shell is involved; URLs get time-outs and retries."""

import io
import os
import re
import time
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from arkwright.errors import ArkwrightError
from arkwright.formats.tables import split_offset
from arkwright.loader.speech.options import ReadOptions
from arkwright.loader.speech.sample import SampleError

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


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
    filesystem = _filesystem(location, options)
    # One plain request, which needs no support for ranges.
    streaming = {"block_size": 0} if location.lower().startswith("http") else {}
    return io.BufferedReader(filesystem.open(location, "rb", **streaming))


def read_url_range(url: str, start: int, size: int, options: ReadOptions) -> bytes:
    filesystem = _filesystem(url, options)
    failures = 0
    while True:
        try:
            data = filesystem.cat_file(url, start=start, end=start + size)
            if len(data) > size:  # The server ignored the range and sent everything.
                data = data[start : start + size]
            if len(data) < size:
                raise EOFError(f"it ends before byte {start + size:,}")
            return data
        except Exception as error:  # Each of fsspec's back ends has errors of its own.
            failures += 1
            if not wait_to_retry(url, failures, options):
                raise unreadable(url, error) from None


def wait_to_retry(location: str, failures: int, options: ReadOptions) -> bool:
    """False for a file, and for a URL that has failed too often in a row."""
    if not is_url(location) or failures > options.retries:
        return False
    time.sleep(options.retry_seconds * 2 ** (failures - 1))
    return True


def unreadable(location: str, error: BaseException) -> SampleError:
    # fsspec reports every failure to reach a server as a missing file, with the cause behind it.
    if isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, FileNotFoundError):
        detail = "no such file"
    else:
        detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return SampleError(f"{location}: the shard cannot be read: {detail}", "unreadable_shard")


def _filesystem(url: str, options: ReadOptions) -> Any:
    import fsspec

    protocol = url.partition("://")[0].lower()
    seconds = options.timeout_seconds
    settings: dict[str, Any] = {}
    if protocol in ("http", "https"):
        from aiohttp import ClientTimeout

        # No limit on the whole: a streamed shard stays open for as long as training takes over it.
        timeout = ClientTimeout(total=None, sock_connect=seconds, sock_read=seconds)
        settings = {"client_kwargs": {"timeout": timeout}}
    try:
        return fsspec.filesystem(protocol, **settings)
    except (ValueError, ImportError) as error:
        raise ArkwrightError(f"{url}: fsspec cannot open this kind of URL: {error}") from None
