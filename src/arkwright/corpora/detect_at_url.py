"""Recognising a corpus at a URL by the names of its files. Only a dataset's card is fetched."""

import posixpath

from arkwright.corpora.at_url import files_needed
from arkwright.corpora.detect import Survey, name_splits
from arkwright.corpora.fetch.listing import Listing, list_url
from arkwright.corpora.fetch.objects import read_whole
from arkwright.corpora.fetch.patterns import check_url, is_pattern
from arkwright.corpora.fetch.urls import below, public
from arkwright.corpora.hub.layout import HubLayout, is_table
from arkwright.corpora.names import TAR_SUFFIXES
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.proposal import SPLIT_WORD, Proposal, Tree, files_in
from arkwright.corpora.readers import emilia, huggingface, nemo, shar
from arkwright.errors import ArkwrightError

_BY_NAMES = "This was judged by the files' names; none of the audio has been fetched."
_IF_ARCHIVES = "If the tars are archives of a corpus, give its `format`, with `archive` for `path`."


def survey_url(url: str) -> Survey:
    listing, tree = list_url(check_url(url)), Tree()
    for folder, name in map(posixpath.split, listing.files):
        tree.setdefault(folder or ".", []).append(name)
    is_folder = not (listing.only or is_pattern(url))
    proposals = _dataset(listing) or _sets(listing, tree) or _tars(listing, tree, is_folder)
    if not proposals or (not is_folder and len({it.source["path"] for it in proposals}) > 1):
        raise ArkwrightError(
            f"{public(url)}: its names do not tell what it holds. Run `arkwright init` without "
            "--from, and give the source's `format`, with this URL as its `path` or `archive`"
        )
    notes = [*dict.fromkeys(note for it in proposals for note in it.notes), _BY_NAMES]
    passed, splits = _passed_over(listing, proposals), name_splits(".", proposals, notes)
    for source in (it.source for it in proposals):
        is_whole = source["path"] == "." or not is_folder
        source["path"] = url if is_whole else below(listing.folder, source["path"])
    return Survey({name: {"sources": it} for name, it in splits.items()}, True, notes, passed)


def _dataset(listing: Listing) -> list[Proposal]:
    def text(name: str) -> str:
        return read_whole(listing.files[name].url).decode("utf-8-sig", "replace")

    if not any(map(is_table, listing.files)):
        return []
    layout = HubLayout(listing.files, text, listing.folder)
    subset, found, notes = huggingface.first_subset(layout, {"format": "huggingface", "path": "."})
    splits = layout.splits(subset)
    return [
        Proposal(found | ({"split": split} if len(splits) > 1 else {}), split, notes=notes)
        for split in splits
    ]


def _sets(listing: Listing, tree: Tree) -> list[Proposal]:
    """Of tars and their lists, so one file is none."""
    return [] if len(listing.files) == 1 else shar.recognise(".", tree) or nemo.recognise(".", tree)


def _tars(listing: Listing, tree: Tree, is_folder: bool) -> list[Proposal]:
    tars = list(files_in(tree, lambda name: name.endswith(TAR_SUFFIXES)))
    if not tars or (len(tars) == 1 and not tars[0].endswith(".tar")):
        return []
    format, notes = ("emilia", []) if emilia.recognise(".", tree) else ("shards", [_IF_ARCHIVES])
    words: dict[str, set[str | None]] = {}
    for folder, name in map(posixpath.split, tars):
        word = SPLIT_WORD.search(name)
        words.setdefault(folder if is_folder else "", set()).add(word and word[0].lower())
    # A source takes all the tars below its folder.
    is_nested = any(it.startswith(f"{top}/") or (it and not top) for top in words for it in words)
    if is_folder and (is_nested or any(len(it) > 1 for it in words.values())):
        raise ArkwrightError(
            f"{listing.folder}: its tars seem to be of several splits; "
            "give a pattern for one, such as /train-*.tar"
        )
    return [
        Proposal({"format": format, "path": folder or "."}, None if others else word, notes=notes)
        for folder, (word, *others) in words.items()
    ]


def _passed_over(listing: Listing, proposals: list[Proposal]) -> list[str]:
    left = set(listing.files)
    for source in (SourceOptions.parse(it.source) for it in proposals):
        top = "" if source.path == "." else f"{source.path}/"
        files = {
            name.removeprefix(top): it for name, it in listing.files.items() if name.startswith(top)
        }
        left -= {top + name for name in files_needed(source, files)}
    return [f"{len(left):,} file(s), such as {min(left)}"] if left else []
