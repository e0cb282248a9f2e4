"""Which of the files at its URL a source needs."""

from functools import partial
from importlib import import_module

from arkwright.corpora.fetch.listing import Files, Listing, list_url
from arkwright.corpora.fetch.objects import read_whole
from arkwright.corpora.fetch.patterns import is_pattern
from arkwright.corpora.fetch.urls import public
from arkwright.corpora.options import SourceOptions
from arkwright.errors import ArkwrightError


def list_source(source: SourceOptions, url: str) -> Listing:
    listing = list_url(url, None if source.archive else partial(files_needed, source))
    if source.archive and not (listing.only or is_pattern(url)):
        raise ArkwrightError(f"{public(url)}: is a folder; name its archives, as in /*.tar.gz")
    if listing.only and not source.archive and source.needs_other_files:
        raise ArkwrightError(
            f"{public(url)}: this one file would be fetched without its audio. Give its folder, "
            "or a pattern such as {list.jsonl,wavs/**}; or, if it is an archive, write `archive:`"
        )
    if unknown := next((it for it in listing.files.values() if it.version is None), None):
        raise ArkwrightError(
            f"{public(unknown.url)}: the server gives neither an ETag nor a time, so a change "
            "would go unnoticed. Download it; or, for an `archive`, give its `checksum`"
        )
    return listing


def files_needed(source: SourceOptions, files: Files) -> Files:
    reader = import_module(f"arkwright.corpora.readers.{source.format}")
    if not hasattr(reader, "files_needed"):
        return files
    names = reader.files_needed(source, list(files), lambda name: read_whole(files[name].url))
    return {name: files[name] for name in sorted(names)}
