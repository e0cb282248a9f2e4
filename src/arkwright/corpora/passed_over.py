"""What else a folder holds, beside the sources that are proposed for it."""

import os
from collections.abc import Iterable, Iterator

from arkwright.corpora.hub.layout import is_table
from arkwright.corpora.layouts import lists_in, proposals_in
from arkwright.corpora.names import ARCHIVE_SUFFIXES
from arkwright.corpora.proposal import Proposal, Tree, audio_in, files_in
from arkwright.corpora.readers import huggingface
from arkwright.errors import ArkwrightError

_MAX_NAMED = 5
# These take only the loose audio of their folders.
_WALKERS = ("folder", "librispeech", "aishell", "voxceleb", "timed", "mls", "libritts")


def passed_over(top: str, tree: Tree, proposals: list[Proposal]) -> Iterator[str]:
    """A line for each kind of thing that might hold speech, and that no source reads."""

    def named(paths: Iterable[str]) -> str:
        names = list(dict.fromkeys(os.path.relpath(path, top) for path in paths))
        more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
        return ", ".join(names[:_MAX_NAMED]) + more

    rest = _unread(tree, proposals)
    others = lists_in(rest)
    for other in proposals_in(top, rest):
        # Any audio makes a `folder`, and any tar makes `shards`.
        if (format := other.source["format"]) not in ("folder", "shards"):
            others.setdefault(format, []).append(_place(other))
    for format, paths in others.items():
        yield f"{named(paths)} (in the {format} format)"
    if not others and (tables := named(files_in(rest, is_table))):
        try:
            huggingface.propose(top, rest)
        except ArkwrightError as error:
            yield f"{tables} ({error})"

    packed = [it for it in proposals if it.source["format"] not in _WALKERS]
    if archives := named(files_in(_unread(tree, packed), is_archive)):
        yield f"{archives} (archives; name one in a source's `archive`, or unpack it)"
    # A list may name audio anywhere.
    if all(it.is_packed or it.source["format"] in _WALKERS for it in proposals):
        audio = audio_in(rest)
        if count := sum(map(len, audio.values())):
            yield f"{count:,} audio file{'s' * (count > 1)} in {named(audio)}"


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def _place(proposal: Proposal) -> str:
    return str(proposal.source.get("archive") or proposal.source["path"])


def _unread(tree: Tree, proposals: list[Proposal]) -> Tree:
    read = {os.path.abspath(path) for it in proposals for path in (_place(it), *it.reads)}
    rest: Tree = {}
    for folder, names in tree.items():
        here = above = os.path.abspath(folder)
        while above not in read and above != "/":
            above = os.path.dirname(above)
        if above not in read:
            rest[folder] = [name for name in names if os.path.join(here, name) not in read]
    return rest
