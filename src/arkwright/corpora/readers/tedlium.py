"""TED-LIUM: `stm` beside `sph`, with a spelling of its own."""

import os
import re
from collections.abc import Iterator

from arkwright.corpora.proposal import Proposal, Tree
from arkwright.corpora.readers.timed import TimedCorpus
from arkwright.corpora.source import Source
from arkwright.corpora.timed.cues import Cue, no_speech
from arkwright.corpora.utterance import Entry

# `<unk>` and `{NOISE}`; in release 1, a pronunciation's number and the segment's id.
_TOKEN = re.compile(r"<[^<>\s]*>|\{[^{}\s]*\}|(?<=\S)\(\d+\)|\([^()\s]*\)$")
_BEFORE_CLITIC = re.compile(r" (?='(?:s|t|d|m|re|ve|ll|clock|am|all)\b|n't\b)", re.IGNORECASE)
_TALK = re.compile(r"[A-Za-z0-9_]+_(19|20)\d\d[A-Z]?\.stm")


def read(source: Source) -> Iterator[Entry]:
    return TimedCorpus(source, ("stm",), _tidy, keys_have_folders=False).entries()


def recognise(top: str, tree: Tree) -> list[Proposal]:
    parts = [
        os.path.dirname(folder) or "."
        for folder, names in tree.items()
        if os.path.basename(folder) == "stm"
        and folder.removesuffix("stm") + "sph" in tree
        and any(map(_TALK.fullmatch, names))
    ]
    # Release 3 divides the same talks in two ways, and results are reported on this one.
    legacy = [it for it in parts if os.path.basename(os.path.dirname(it)) == "legacy"]
    linked = {os.path.realpath(os.path.join(it, "stm")) for it in legacy}
    same = [it for it in parts if os.path.realpath(os.path.join(it, "stm")) in linked]
    found = ({"format": "tedlium", "path": it} for it in legacy or parts)
    return [Proposal(it, is_packed=True, reads=same) for it in found]


def _tidy(cue: Cue) -> None:
    written = cue.text or ""
    cue.text = _BEFORE_CLITIC.sub("", " ".join(_TOKEN.sub(" ", written).split()))
    if not cue.text:
        cue.dropped = no_speech(written)
