"""Files at URLs: by requests for HTTP, and by fsspec for the other kinds."""

import errno
import io
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar
from urllib.parse import unquote

from arkwright.corpora.fetch.urls import (
    Interrupted,
    NotThere,
    check_password,
    is_http,
    public,
    seconds_to_wait,
    shown,
    without_secrets,
)
from arkwright.errors import ArkwrightError

T = TypeVar("T")
TIMEOUT_SECONDS = 30.0
RETRY_SECONDS = (1.0, 2.0)
_EXTRAS = {"s3": "s3", "s3a": "s3", "hf": "huggingface"}
# What each back end calls that which changes with a file's content, the best first.
_VERSIONS = ("ETag", "etag", "blob_id", "generation", "mtime", "LastModified", "modify", "created")
# Requests grow, so that a fast line is filled, and a poor one still gets somewhere.
_FIRST_REQUEST, _LARGEST_REQUEST = 1 << 18, 1 << 25
_OF_THE_DISK = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}
logger = logging.getLogger(__name__)


class RemoteFile(NamedTuple):
    url: str
    size: int | None
    version: str | None


class Reading(Protocol):
    """As `http.Answer`."""

    start: int
    size: int | None
    version: str | None
    is_beyond_the_end: bool

    def read(self, size: int) -> bytes: ...


def filesystem(url: str) -> Any:
    import fsspec

    protocol = url.partition("://")[0].lower()
    try:
        return fsspec.filesystem(protocol)
    except Exception as error:
        problem = f"fsspec cannot open this kind of URL: {without_secrets(str(error), url)}"
        if isinstance(error, ImportError) and protocol in _EXTRAS:
            problem = f"{protocol}:// needs an extra: pip install 'arkwright[{_EXTRAS[protocol]}]'"
        raise ArkwrightError(f"{shown(url)}: {problem}") from None


def path_of(url: str) -> str:
    """What a file system of fsspec calls it."""
    protocol, _, path = url.partition("://")
    return unquote(path, errors="surrogateescape") if protocol.lower() == "file" else path


def as_listed(url: str, info: dict[str, Any]) -> RemoteFile:
    version = next((str(info[name]) for name in _VERSIONS if info.get(name)), None)
    return RemoteFile(url, info["size"], version and version.strip('"'))


def look_up(url: str) -> RemoteFile | None:
    """None for a folder. Raises NotThere."""
    check_password(url)
    if is_http(url):
        return persistently(url, lambda: _look_up_by_http(url))
    storage = filesystem(url)
    storage.invalidate_cache()
    info = persistently(url, lambda: storage.info(path_of(url)))
    return None if info["type"] == "directory" else as_listed(url, info)


def _look_up_by_http(url: str) -> RemoteFile:
    # Not HEAD, for which a signature does not hold.
    with _by_http(url, TIMEOUT_SECONDS, 0, 1) as answer:
        return RemoteFile(url, answer.size, answer.version)


def read_whole(url: str) -> bytes:
    """For small files. Raises NotThere."""

    def attempt() -> bytes:
        with read_from(url, TIMEOUT_SECONDS, 0) as answer:
            return b"".join(iter(lambda: answer.read(_LARGEST_REQUEST), b""))

    return persistently(url, attempt)


def persistently(url: str, action: Callable[[], T]) -> T:
    """Try a few times. A failure is an ArkwrightError that names the URL."""
    waits = iter(RETRY_SECONDS)
    while True:
        try:
            with explained(url):
                return action()
        except Interrupted as problem:
            if (wait := next(waits, None)) is None:
                attempts = len(RETRY_SECONDS) + 1
                raise ArkwrightError(f"{public(url)}: {problem}, in {attempts} attempts") from None
            logger.info("%s: %s; trying again", public(url), problem)
            time.sleep(seconds_to_wait(problem, wait))
        except ArkwrightError as error:
            raise type(error)(f"{public(url)}: {error}") from None


@contextmanager
def explained(url: str) -> Iterator[None]:
    """Raises Interrupted where another attempt may help. Each back end has errors of its own."""
    try:
        yield
    except (ArkwrightError, Interrupted):
        raise
    except Exception as error:
        said = " ".join(without_secrets(str(error), shown(url)).split()) or type(error).__name__
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            # The Hub answers so for what is private, too.
            unseen = ", or $HF_TOKEN does not open it" if url.startswith("hf://") else ""
            raise NotThere(f"there is no such file or folder{unseen}") from None
        status = getattr(getattr(error, "response", None), "status_code", None)
        lacks_keys = "Credential" in type(error).__name__
        if isinstance(error, PermissionError) or status in (401, 403) or lacks_keys:
            advice = "credentials come from the environment"
            raise ArkwrightError(f"access is denied ({said}); {advice}") from None
        if isinstance(error, ValueError) or getattr(error, "errno", None) in _OF_THE_DISK:
            raise ArkwrightError(said) from None
        raise Interrupted(f"the storage could not be reached ({said})") from None


@contextmanager
def read_from(url: str, timeout: float, start: int) -> Iterator[Reading]:
    if is_http(url):
        with _by_http(url, timeout, start) as answer:
            yield answer
        return
    storage = filesystem(url)
    storage.invalidate_cache()
    with explained(url):
        file = storage.open(path_of(url), "rb", cache_type="none")
    with file:
        with explained(url):
            reading = _Ranges(url, file, storage, start)
        yield reading


def _by_http(url: str, timeout: float, start: int, stop: int | None = None) -> Any:
    from arkwright.corpora.fetch.http import get

    return get(url, timeout, start, stop)


class _Ranges:
    is_beyond_the_end = False

    def __init__(self, url: str, file: Any, storage: Any, start: int) -> None:
        self._url, self._file = url, file
        _, self.size, self.version = as_listed(url, storage.info(path_of(url)))
        self.start = file.seek(start)
        self._block, self._request = io.BytesIO(), _FIRST_REQUEST

    def read(self, size: int) -> bytes:
        if block := self._block.read(size):
            return block
        with explained(self._url):
            self._block = io.BytesIO(self._file.read(self._request))
        self._request = min(2 * self._request, _LARGEST_REQUEST)
        return self._block.read(size)


def keep_libraries_out_of_the_log() -> None:
    """Some log each request, with the signed URL that it was redirected to."""
    for handler in logging.getLogger().handlers:
        handler.addFilter(lambda record: record.name.partition(".")[0] in ("root", "arkwright"))
