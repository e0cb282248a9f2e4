"""Sources that come as archives: naming, fetching and unpacking them."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from arkwright.corpora.options import SourceOptions
from arkwright.hashing import digest
from arkwright.store.file_states import file_state
from arkwright.store.job import Job
from arkwright.store.names import beside

DOWNLOAD_SUFFIX = ".download"
UNPACKED_SUFFIX = ".unpacked"
_CONTENTS_SUFFIX = ".contents.json"


class Archive(NamedTuple):
    name: str
    location: str
    checksum: str | None
    is_remote: bool
    has_archives_inside: bool


@dataclass(frozen=True)
class ArchiveSettings:
    archive: Archive


def find_archive(source: SourceOptions) -> Archive | None:
    if source.archive is None:
        return None
    nested = source.format == "aishell"
    # A download is known by its checksum, so another mirror does not fetch it again.
    identity = None if source.is_remote else (source.archive, file_state(source.archive))
    name = digest(identity, source.checksum, nested)
    return Archive(name, source.archive, source.checksum, source.is_remote, nested)


def download_archive(job: Job[ArchiveSettings]) -> None:
    from arkwright.corpora.fetch.download import download

    archive, path = job.settings.archive, job.beside(DOWNLOAD_SUFFIX)
    assert archive.checksum is not None
    download(archive.location, archive.checksum, path)
    job.adopt(path)


def unpack_archive(job: Job[ArchiveSettings], downloaded: list[Path]) -> None:
    from arkwright.corpora.fetch.download import verify_checksum
    from arkwright.corpora.fetch.unpack import unpack

    archive, folder = job.settings.archive, job.beside(UNPACKED_SUFFIX)
    path = beside(downloaded[0], DOWNLOAD_SUFFIX) if downloaded else Path(archive.location)
    if archive.checksum is not None and not downloaded:
        verify_checksum(path, archive.checksum)
    contents = unpack(path, folder, nested=archive.has_archives_inside)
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
