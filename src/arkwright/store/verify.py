"""Checking every recorded file against its size and checksum."""

import errno
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arkwright.hashing import file_checksum
from arkwright.progress import progress
from arkwright.store.inventory import Inventory
from arkwright.store.names import JOINT_PLAN, SPLIT_PLANS, is_copied_audio, is_public


class Damage(NamedTuple):
    path: Path
    problem: str


def find_damage(root: Path, inventory: Inventory, checksums: bool) -> Iterator[Damage]:
    for path in sorted(inventory.unreadable):
        yield Damage(path, "is not a record" if path.exists() else "is missing")
    files = inventory.files
    for name, (size, checksum) in progress(sorted(files.items()), "files", len(files)):
        path = root / name
        if not path.is_file():
            yield Damage(path, "is missing")
        elif path.stat().st_size != size:
            yield Damage(path, f"has {path.stat().st_size:,} bytes, not {size:,}")
        elif checksums or _is_list(name):
            try:
                if file_checksum(path) != checksum:
                    yield Damage(path, "has the wrong checksum")
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                yield Damage(path, f"cannot be read: {error.strerror}")


def _is_list(name: str) -> bool:
    """The check for agreement parses these, so even a quick check makes sure of them."""
    if is_public(name):
        return not name.endswith(".ark") and not is_copied_audio(name)
    return name.startswith((JOINT_PLAN, SPLIT_PLANS))
