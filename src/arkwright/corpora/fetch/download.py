"""Fetching a file: resumable, and checked against its checksum or against its listing."""

import errno
import fcntl
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from arkwright.corpora.fetch.checksums import parse_checksum
from arkwright.corpora.fetch.objects import Reading, RemoteFile, look_up, read_from
from arkwright.corpora.fetch.urls import Interrupted, is_http, public, seconds_to_wait, shown
from arkwright.errors import ArkwrightError
from arkwright.progress import progress

TIMEOUT_SECONDS = 60.0
# The waits between attempts. An attempt that gets further than any before starts them afresh.
RETRY_SECONDS = (1.0, 2.0, 4.0, 8.0, 16.0)
_MEGABYTE = 1_000_000
_BLOCKS = 16  # to a megabyte; a broken connection loses at most one
_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}
_CHANGED = "it has changed since the run began. Run again."
logger = logging.getLogger(__name__)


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
            raise ArkwrightError(f"{shown(url)}: {error}") from None
        finally:
            if not _size(file):
                partial.unlink(missing_ok=True)


def download_listed(listed: RemoteFile, destination: Path) -> None:
    """The same for a file that must stay as it was listed. `destination` is of this version."""
    partial = destination.with_name(destination.name + ".part")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with _locked(partial) as file:
        try:
            _fetch(listed.url, file, listed)
            # Only an HTTP answer is sure to be of one version.
            is_same = is_http(listed.url) or look_up(listed.url) == listed
            if not is_same or listed.size not in (None, _size(file)):
                file.truncate(0)
                raise ArkwrightError(_CHANGED)
            os.replace(partial, destination)
        except ArkwrightError as error:
            if not _size(file):
                partial.unlink(missing_ok=True)
            raise ArkwrightError(f"{public(listed.url)}: {error}") from None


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


def _fetch(url: str, file: BinaryIO, listed: RemoteFile | None = None) -> bool:
    """Complete `file`, and tell whether it was put together from several responses."""
    waits, furthest = iter(RETRY_SECONDS), _size(file)
    while True:
        try:
            return _attempt(url, file, listed)
        except Interrupted as problem:
            if _size(file) > furthest:
                waits, furthest = iter(RETRY_SECONDS), _size(file)
            if (wait := next(waits, None)) is None:
                raise ArkwrightError(
                    f"{problem}, in {len(RETRY_SECONDS) + 1} attempts. "
                    f"Run again to continue from byte {_size(file):,}."
                ) from None
            wait = seconds_to_wait(problem, wait)
            logger.warning("%s: %s; trying again in %g s", shown(url), problem, wait)
            time.sleep(wait)


def _attempt(url: str, file: BinaryIO, listed: RemoteFile | None) -> bool:
    have = _size(file)
    with read_from(url, TIMEOUT_SECONDS, have) as answer:
        start, total = answer.start, answer.size
        # Every attempt checks, so that the halves of two versions are never joined.
        if listed and not answer.is_beyond_the_end and (total, answer.version) != listed[1:]:
            file.truncate(0)
            raise ArkwrightError(_CHANGED)
        if start > have:
            file.truncate(0)
            raise Interrupted("the server sent another part than was asked for")
        file.truncate(start)
        _save(answer, file, -(-(total - start) // _MEGABYTE) if total else None)
    if total and _size(file) < total:
        raise Interrupted("the server sent only a part")
    return start > 0


def _save(answer: Reading, file: BinaryIO, megabytes: int | None) -> None:
    blocks = iter(lambda: answer.read(_MEGABYTE // _BLOCKS), b"")
    saved = iter(lambda: sum(map(file.write, islice(blocks, _BLOCKS))), 0)
    for _ in progress(saved, "megabytes", megabytes):
        file.flush()
