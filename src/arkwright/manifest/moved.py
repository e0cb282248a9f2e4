"""Results that were moved or copied, whose lists still name the old place."""

import os
import re
from pathlib import Path

_IN_STORE = re.compile(r".*/(store/(?:shards|features|audio|sources)/.+)")


class OwnList(str):
    """The path of a split's list. A loader looks for what it names as `find_stored` does."""


def find_stored(root: Path, path: str) -> str:
    """The same file in the store of `root`, if it is there: names in a store tell the content."""
    match = _IN_STORE.fullmatch(path)
    return str(root / match[1]) if match and os.path.exists(root / match[1]) else path
