"""Fetching an archive over HTTP: resumable, and checked against its checksum."""

import errno
import fcntl
import hashlib
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import requests
import urllib3

from arkwright.corpora.options import parse_checksum
from arkwright.errors import ArkwrightError
from arkwright.progress import progress

TIMEOUT_SECONDS = 60.0
# The waits between attempts. An attempt that gets further than any before starts them afresh.
RETRY_SECONDS = (1.0, 2.0, 4.0, 8.0, 16.0)
_MEGABYTE = 1_000_000
_BLOCKS = 16  # to a megabyte; a broken connection loses at most one
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}
logger = logging.getLogger(__name__)


class _Interrupted(Exception):
    """A failure that another attempt may get past."""


def download(url: str, checksum: str, destination: Path) -> None:
    """Save `url` as `destination`, which appears only once it matches `checksum` (`sha256:HEX`).

    Bytes gather in `destination` + `.part`, from which a later call continues.
    """
    parse_checksum(checksum)  # before hours of transfer
    partial = destination.with_name(destination.name + ".part")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with _locked(partial) as file:
        try:
            if destination.is_file() and not _mismatch(destination, checksum):
                file.truncate(0)
                return
            resumed = _fetch(url, file)
            if (mismatch := _mismatch(partial, checksum)) and resumed:
                logger.info("The earlier bytes do not fit the later ones; starting again.")
                file.truncate(0)
                _fetch(url, file)
                mismatch = _mismatch(partial, checksum)
            if mismatch:
                file.truncate(0)
                raise ArkwrightError(mismatch)
            os.replace(partial, destination)
        except ArkwrightError as error:
            raise ArkwrightError(f"{_shown(url)}: {error}") from None
        finally:
            if not _size(file):
                partial.unlink(missing_ok=True)


def verify_checksum(path: Path, checksum: str) -> None:
    """Check an archive that is already on disk."""
    try:
        if mismatch := _mismatch(path, checksum):
            raise ArkwrightError(f"{path}: {mismatch}")
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ArkwrightError(f"{path}: {error.strerror}") from None


def _mismatch(path: Path, checksum: str) -> str | None:
    algorithm, expected = parse_checksum(checksum)
    with path.open("rb") as file:
        if (actual := hashlib.file_digest(file, algorithm).hexdigest()) == expected:
            return None
    return (
        f"its {path.stat().st_size:,} bytes have the checksum {algorithm}:{actual}, not "
        f"{algorithm}:{expected}. The file is damaged or another one, or `checksum` is wrong."
    )


def _shown(url: str) -> str:
    """Without the password or signed query that a URL may carry."""
    return re.sub(r"//[^/]*@", "//", re.split(r"[?#]", url)[0], count=1)


def _size(file: BinaryIO) -> int:
    file.flush()
    return os.fstat(file.fileno()).st_size


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for appending, once no other process is doing so."""
    while True:
        with path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
            except OSError as error:
                # Some cluster file systems have no locks; the checksum still guards the result.
                if error.errno not in _NO_LOCKS:
                    raise
            # The process we waited for may have renamed or removed this file.
            if path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno())):
                yield file
                return


def _fetch(url: str, file: BinaryIO) -> bool:
    """Complete `file`, and tell whether it was put together from several responses."""
    waits, furthest = iter(RETRY_SECONDS), _size(file)
    while True:
        try:
            return _attempt(url, file)
        except _Interrupted as problem:
            if _size(file) > furthest:
                waits, furthest = iter(RETRY_SECONDS), _size(file)
            if (wait := next(waits, None)) is None:
                raise ArkwrightError(
                    f"{problem}, in {len(RETRY_SECONDS) + 1} attempts. "
                    f"Run again to continue from byte {_size(file):,}."
                ) from None
            logger.warning("%s: %s; trying again in %g s", _shown(url), problem, wait)
            time.sleep(wait)


def _attempt(url: str, file: BinaryIO) -> bool:
    have = _size(file)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
            status = response.status_code
            if status == 416 and have:
                return True
            if status not in (200, 206):
                failure = _Interrupted if status in _PASSING_STATUSES else ArkwrightError
                raise failure(f"the server answered {status} {response.reason}")
            start, total = _extent(response)
            if start > have:
                file.truncate(0)
                raise _Interrupted("the server sent another part than was asked for")
            file.truncate(start)
            _save(response, file, -(-(total - start) // _MEGABYTE) if total else None)
            if total and _size(file) < total:
                raise _Interrupted("the server sent only a part")
            return start > 0
    except requests.exceptions.SSLError:
        problem = "the secure connection failed; a private authority goes in REQUESTS_CA_BUNDLE"
        raise ArkwrightError(problem) from None
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        raise _Interrupted(f"no answer for {TIMEOUT_SECONDS:g} s") from None
    except requests.TooManyRedirects:
        raise ArkwrightError("it redirects without end") from None
    except ValueError:
        raise ArkwrightError("it is not, or does not lead to, a valid http or https URL") from None
    except requests.ConnectionError:
        raise _Interrupted(f"no connection to {urlsplit(url).hostname}") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise _Interrupted("the connection broke") from None


def _extent(response: requests.Response) -> tuple[int, int | None]:
    """Where the body starts in the file, and the file's size if the server knows it."""
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() else None
    match = re.fullmatch(r"bytes (\d+)-\d+/(?:(\d+)|\*)", response.headers.get("Content-Range", ""))
    if match is None:
        raise _Interrupted("the server sent a part without saying which")
    return int(match[1]), int(match[2]) if match[2] else None


def _save(response: requests.Response, file: BinaryIO, megabytes: int | None) -> None:
    # Not decoded: servers often label a .tar.gz as gzip-encoded, and the checksum is of the .gz.
    blocks = iter(lambda: response.raw.read(_MEGABYTE // _BLOCKS, decode_content=False), b"")
    saved = iter(lambda: sum(map(file.write, islice(blocks, _BLOCKS))), 0)
    for _ in progress(saved, "megabytes", megabytes):
        file.flush()
