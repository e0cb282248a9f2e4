"""What a format's recogniser is given, and what it answers."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix

SPLIT_WORD = re.compile(
    r"(?<![a-z])(train(ing)?|dev|val(id(ation)?)?|test(ing)?|eval(uation)?)(?![a-z])", re.IGNORECASE
)
Tree = dict[str, list[str]]
"""The files of each folder."""
Found = dict[str, Any]
"""A source, as it is written in a configuration."""


class Proposal(NamedTuple):
    source: Found
    split: str | None = None
    """The corpus's name for this part. By default it is looked for in the source's path."""
    is_packed: bool = False
    """Whether the audio lies inside tars, Parquet files or long recordings."""
    reads: Sequence[str] = ()
    """The files and folders that it reads beside its path, so that none counts as passed over."""
    notes: Sequence[str] = ()
    """Sentences for the user, such as which subsets were left out."""


Recogniser = Callable[[str, Tree], list[Proposal]]
"""Gets the folder that was asked about and its tree; for a file, a tree of just that file."""


def files_in(tree: Tree, wanted: Callable[[str], Any]) -> Iterator[str]:
    """The paths of the files whose names are wanted."""
    for folder, names in tree.items():
        yield from (os.path.normpath(os.path.join(folder, it)) for it in names if wanted(it))


def audio_in(tree: Tree) -> Tree:
    return {
        folder: found
        for folder, files in tree.items()
        if (found := [name for name in files if split_suffix(name)[1] in AUDIO_SUFFIXES])
    }
