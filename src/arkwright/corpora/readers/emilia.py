"""Emilia and Emilia-YODAS: shards of `KEY.mp3` and `KEY.json`."""

import os
import re
from collections.abc import Iterator

from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.readers import shards
from arkwright.corpora.readers.shards import files_needed as files_needed
from arkwright.corpora.readers.shards import tars as tars
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry, Utterance

_TAR = re.compile(r"[A-Z]{2}-B\d{6}\.tar")


def read(source: Source) -> Iterator[Entry]:
    for entry in shards.read(source):
        if isinstance(entry, Utterance) and (fields := entry.fields):
            # The ids repeat the key, and the path is of the makers' own disk.
            for name in ("id", "_id"):
                fields.pop(name, None)
            if "extra" in fields:
                fields["extra"].pop("wav", None)
                if not fields["extra"]:
                    del fields["extra"]
        yield entry


def recognise(top: str, tree: Tree) -> list[Proposal]:
    found = list(files_in(tree, _TAR.fullmatch))
    is_file = bool(found) and tree == {top: [os.path.basename(found[0])]}
    paths = found if is_file else dict.fromkeys(os.path.dirname(it) or "." for it in found)
    return [Proposal({"format": "emilia", "path": path}, is_packed=True) for path in paths]
