"""Reading a source from its copies in the store, while speaking of the user's own files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from arkwright.corpora.options import SourceOptions
from arkwright.corpora.registry import read_source
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.errors import ArkwrightError
from arkwright.speech.plan.copies import plain_tar
from arkwright.speech.plan.mirror import read_links
from arkwright.store.job import Job
from arkwright.store.names import UNPACKED_SUFFIX, beside, gathering_record_path, links_path


@dataclass(frozen=True)
class Copies:
    """At most one of the first three is given."""

    unpacked: str | None = None
    """The record of its archive."""
    decompressed: str | None = None
    """The pattern of its tars' records."""
    mirror: str | None = None
    files: str | None = None
    """A digest of what the mirror holds."""


def read_copies(
    job: Job[Any], options: SourceOptions, copies: Copies, watch: Callable[[str], Any]
) -> Iterator[Entry]:
    if copies.decompressed is not None:
        return read_source(options, watch, partial(plain_tar, job, copies.decompressed))
    if copies.unpacked is not None:
        options = options.unpacked_in(beside(job.root / copies.unpacked, UNPACKED_SUFFIX))
    if copies.mirror is None:
        return read_source(options, watch)
    job.use(gathering_record_path(job.root, "mirror", copies.mirror))
    links = read_links(path := job.root / links_path(copies.mirror))
    folder = path.parent / links.folder
    if options.archive is not None:
        return read_source(options.unpacked_in(folder), watch)
    options = options.model_copy(update={"path": str(folder / (links.only or ""))})
    return _renamed(partial(read_source, options, watch), str(folder), links.url)


def _renamed(read: Callable[[], Iterator[Entry]], ours: str, theirs: str) -> Iterator[Entry]:
    try:
        for entry in read():
            source = entry.source.replace(ours, theirs)
            if isinstance(entry, Utterance):
                entry.source = source
                yield entry
            else:
                yield entry._replace(source=source, detail=entry.detail.replace(ours, theirs))
    except ArkwrightError as error:
        raise ArkwrightError(str(error).replace(ours, theirs)) from None
