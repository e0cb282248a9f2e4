"""Sources that come as archives: naming, fetching and unpacking them."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from arkwright.corpora.fetch.objects import keep_libraries_out_of_the_log
from arkwright.corpora.fetch.urls import handed_over, public
from arkwright.corpora.options import SourceOptions
from arkwright.errors import ArkwrightError
from arkwright.hashing import digest
from arkwright.speech.plan.copies import time_of
from arkwright.store.facts import Copied
from arkwright.store.file_states import file_state
from arkwright.store.job import Job
from arkwright.store.names import DOWNLOAD_SUFFIX, UNPACKED_SUFFIX, beside
from arkwright.store.records import read_record

_CONTENTS_SUFFIX = ".contents.json"


class Archive(NamedTuple):
    """One that can be named without asking a server."""

    name: str
    location: str
    checksum: str | None
    is_remote: bool
    has_archives_inside: bool

    def without_secrets(self) -> Self:
        return self._replace(location=public(self.location))


@dataclass(frozen=True)
class DownloadSettings:
    url_variable: str
    checksum: str


@dataclass(frozen=True)
class UnpackSettings:
    fetched: str | None
    """The record of its download."""
    archive: Archive | None = None
    """None if it was listed. That record then describes it."""


def has_archives_inside(source: SourceOptions) -> bool:
    return source.format == "aishell"


def find_archive(source: SourceOptions) -> Archive | None:
    if source.archive is None or source.listed_url:
        return None
    nested = has_archives_inside(source)
    # A download is known by its checksum, so another mirror does not fetch it again.
    identity = None if source.is_remote else (source.archive, file_state(source.archive))
    name = digest(identity, source.checksum, nested)
    return Archive(name, source.archive, source.checksum, source.is_remote, nested)


def download_archive(job: Job[DownloadSettings]) -> None:
    from arkwright.corpora.fetch.download import download

    keep_libraries_out_of_the_log()
    path = job.beside(DOWNLOAD_SUFFIX)
    download(handed_over(job.settings.url_variable), job.settings.checksum, path)
    job.adopt(path)


def unpack_archive(job: Job[UnpackSettings]) -> None:
    from arkwright.corpora.fetch.download import verify_checksum
    from arkwright.corpora.fetch.unpack import unpack

    archive, time_ns = job.settings.archive, None
    folder, fetched = job.beside(UNPACKED_SUFFIX), job.root / (job.settings.fetched or "")
    if archive is None:
        facts = job.record.facts = read_record(fetched).found(Copied)
        archive = Archive(
            job.wildcards.archive, facts["shown"], None, True, facts["has_archives_inside"]
        )
        # In a mirror, a new version's files have the old ones' paths, and may have their times.
        time_ns = time_of(archive.name)
    path = beside(fetched, DOWNLOAD_SUFFIX) if archive.is_remote else Path(archive.location)
    if archive.checksum is not None and not archive.is_remote:
        verify_checksum(path, archive.checksum)
    try:
        contents = unpack(path, folder, archive.has_archives_inside, time_ns)
    except ArkwrightError as error:
        raise ArkwrightError(str(error).replace(str(path), archive.location, 1)) from None
    job.write(job.beside(_CONTENTS_SUFFIX), json.dumps(contents, sort_keys=True))
    job.record.folders.append(job.relative(folder))


def lost_file(record: Path) -> str | None:
    """A file of an unpacked archive that is gone, as after the purge of a scratch disk."""
    try:
        contents = json.loads(beside(record, _CONTENTS_SUFFIX).read_bytes())
    except FileNotFoundError:  # not unpacked yet, or with no list
        return None
    except ValueError:
        return str(beside(record, _CONTENTS_SUFFIX))
    top = os.fsencode(beside(record, UNPACKED_SUFFIX))
    for folder, names in contents.items():
        # A folder that is gone is missed in the one above it.
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            found = os.listdir(os.path.join(top, _on_disk(folder)))
            if lost := set(map(_on_disk, names)).difference(found):
                return os.fsdecode(os.path.join(top, _on_disk(folder), min(lost)))
    return None


def _on_disk(name: str) -> bytes:
    """Jobs take names as UTF-8, whatever Snakemake's locale is."""
    return name.encode(errors="surrogateescape")
