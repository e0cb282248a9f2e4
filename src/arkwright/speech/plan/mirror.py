"""A folder of links that shows a reader the copies of a URL's files under their own names.

The folder keeps its own name when files change, so the others' chunks keep theirs.
"""

import filecmp
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from arkwright.atomic import partial_path, remove
from arkwright.corpora.at_url import list_source
from arkwright.corpora.fetch.listing import Listing
from arkwright.corpora.fetch.objects import keep_libraries_out_of_the_log
from arkwright.corpora.fetch.urls import handed_over, identity, public
from arkwright.corpora.names import TAR_SUFFIXES
from arkwright.corpora.options import TAR_FORMATS, SourceOptions
from arkwright.errors import ArkwrightError
from arkwright.hashing import digest
from arkwright.speech.plan.archives import has_archives_inside
from arkwright.speech.plan.copies import Wanted
from arkwright.store.job import Job
from arkwright.store.names import DOWNLOAD_SUFFIX, PLAIN_SUFFIX, UNPACKED_SUFFIX, beside

# The options that decide which files are fetched.
_CHOOSING = {"format", "path", "archive", "audio_root", "split", "subset"}
_SUFFIXES = {"fetch": DOWNLOAD_SUFFIX, "decompress": PLAIN_SUFFIX, "unpack": UNPACKED_SUFFIX}


class Copy(NamedTuple):
    path: str
    """As the listing has it."""
    wanted: Wanted
    last_step: str


@dataclass(frozen=True)
class MirrorSettings:
    source: SourceOptions
    url_variable: str
    files: str
    """A digest of the listing, which is too long for a command line."""
    patterns: dict[str, str]
    """Of each step's records."""


class Links(NamedTuple):
    """The job's output."""

    url: str
    folder: str
    """What stands for `url`. Like the targets, it starts at the output's folder."""
    only: str | None
    targets: dict[str, str]
    """By their links' paths in `folder`."""


def choosing_options(source: SourceOptions) -> dict[str, str]:
    names = _CHOOSING - {"path"} if source.archive else _CHOOSING
    return source.without_secrets().model_dump(include=names, exclude_defaults=True)


def mirror_name(source: SourceOptions, url: str) -> str:
    return digest(identity(url), choosing_options(source))


def copies_of(source: SourceOptions, listing: Listing) -> Iterator[Copy]:
    for path, file in listing.files.items():
        is_packed = source.format in TAR_FORMATS and path.endswith(TAR_SUFFIXES[1:])
        step = "unpack" if source.archive else "decompress" if is_packed else "fetch"
        yield Copy(path, Wanted(file, step == "unpack" and has_archives_inside(source)), step)


def digest_of(copies: list[Copy]) -> str:
    return digest([(it.path, it.wanted.name, it.last_step) for it in copies])


def make_mirror(job: Job[MirrorSettings], output: Path) -> None:
    keep_libraries_out_of_the_log()
    source, url = job.settings.source, handed_over(job.settings.url_variable)
    listing = list_source(source, url)
    copies = list(copies_of(source, listing))
    if digest_of(copies) != job.settings.files:
        raise ArkwrightError(f"{public(url)} has changed since the run began. Run again.")
    stored = {}
    for path, wanted, step in copies:
        job.use(record := job.root / job.settings.patterns[step].format(archive=wanted.name))
        stored[path] = beside(record, _SUFFIXES[step])
    targets = dict(_merged(stored, listing.folder)) if source.archive else stored
    # Readers may take a split or a speaker from the folder's name.
    last = listing.folder.rpartition("/")[2].strip(".") or "files"
    top = output.with_name(job.wildcards.mirror + UNPACKED_SUFFIX)
    with partial_path(top) as partial:
        (partial / last).mkdir(parents=True)
        for name, target in targets.items():
            (link := partial / last / name).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(target, link.parent))
        job.check_run()
        remove(top)
        partial.rename(top)
    relative = {name: str(it.relative_to(top.parent)) for name, it in targets.items()}
    links = Links(listing.folder, f"{top.name}/{last}", listing.only, relative)
    job.write(output, json.dumps(links._asdict()))


def read_links(path: Path) -> Links:
    return Links(**json.loads(path.read_bytes()))


def lost_link(output: Path) -> str | None:
    links = read_links(output)
    paths = (output.parent / links.folder / name for name in links.targets)
    return next((str(path) for path in paths if not path.is_symlink()), None)


def _merged(folders: dict[str, Path], url: str, above: str = "") -> Iterator[tuple[str, Path]]:
    """What unpacking these archives in one place would give."""
    holders: dict[str, dict[str, Path]] = {}
    for archive, folder in folders.items():
        for name in os.listdir(folder):
            holders.setdefault(name, {})[archive] = folder / name
    for name, paths in sorted(holders.items()):
        (first, path), *others = paths.items()
        if others and all(it.is_dir() for it in paths.values()):
            yield from _merged(paths, url, f"{above}{name}/")
            continue
        for archive, other in others:
            if not filecmp.cmp(path, other, shallow=False):
                raise ArkwrightError(
                    f"{url}: {first} and {archive} each hold another {above}{name}; "
                    "make each archive a source of its own"
                )
        yield above + name, path
