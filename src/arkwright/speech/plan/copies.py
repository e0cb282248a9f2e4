"""Copies in the store of a source's files: fetched from a URL, or decompressed."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.corpora.fetch.objects import RemoteFile, keep_libraries_out_of_the_log
from arkwright.corpora.fetch.urls import hand_over, handed_over, identity, public
from arkwright.hashing import digest
from arkwright.store.facts import Copied
from arkwright.store.file_states import file_state
from arkwright.store.job import Job, changed_meanwhile
from arkwright.store.names import DOWNLOAD_SUFFIX, PLAIN_SUFFIX, beside
from arkwright.store.records import read_record


class Wanted(NamedTuple):
    """One version of a file at a URL."""

    file: RemoteFile
    has_archives_inside: bool

    @property
    def name(self) -> str:
        return digest(identity(self.file.url), *self.file[1:], self.has_archives_inside)

    def settings(self) -> dict[str, Any]:
        variable, nested = hand_over(self.file.url), self.has_archives_inside
        return vars(FetchSettings(variable, self.file.size, self.file.version, nested))


@dataclass(frozen=True)
class FetchSettings:
    url_variable: str
    size: int | None
    etag: str | None
    has_archives_inside: bool


@dataclass(frozen=True)
class DecompressSettings:
    """One of the two is given."""

    fetched: str | None = None
    """A record."""
    path: str | None = None


def local_name(path: str) -> str:
    """Of the copy of a file of the user's, as it is now."""
    return digest(path, file_state(path))


def time_of(name: str) -> int:
    """Chunks are named by their files' times, so a copy's tells its version, not its age."""
    return int(name, 16) % 10**18


def fetch_file(job: Job[FetchSettings]) -> None:
    from arkwright.corpora.fetch.download import download_listed

    keep_libraries_out_of_the_log()
    settings, path = job.settings, job.beside(DOWNLOAD_SUFFIX)
    url = handed_over(settings.url_variable)
    download_listed(RemoteFile(url, settings.size, settings.etag), path)
    os.utime(path, ns=(time.time_ns(), time_of(job.wildcards.archive)))
    job.adopt(path)
    job.record.facts = Copied(
        origin=identity(url), shown=public(url), has_archives_inside=settings.has_archives_inside
    )


def decompress_tar(job: Job[DecompressSettings]) -> None:
    from arkwright.corpora.fetch.plain_tars import write_plain

    fetched, given, name = job.settings.fetched, job.settings.path, job.wildcards.archive
    if given is None:
        assert fetched is not None
        packed = beside(job.root / fetched, DOWNLOAD_SUFFIX)
        facts = read_record(job.root / fetched).found(Copied)
    else:
        packed, facts = Path(given), Copied(origin=given, shown=given, has_archives_inside=False)
    with job.create(plain := job.beside(PLAIN_SUFFIX)) as output:
        write_plain(packed, output.write, facts["shown"])
        if given is not None and local_name(given) != name:
            raise changed_meanwhile(given, file_state(given))
    os.utime(plain, ns=(time.time_ns(), time_of(name)))
    job.record.facts = facts


def plain_tar(job: Job[Any], pattern: str, path: str) -> str:
    """Where to read a tar. `pattern` is that of the records of `decompress`."""
    from arkwright.corpora.fetch.plain_tars import is_compressed

    if not is_compressed(path):
        return path
    record = job.root / pattern.format(archive=local_name(path))
    if not record.exists():
        raise changed_meanwhile(path, file_state(path))
    job.use(record)
    return str(beside(record, PLAIN_SUFFIX))
