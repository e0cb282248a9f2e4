"""What a run removes before its first job: lists that would fall out of step, and debris."""

import os
from collections.abc import Set
from pathlib import Path

from arkwright.atomic import is_abandoned, remove, write_atomically
from arkwright.store.names import STORE, is_shared
from arkwright.store.records import gathering_record_paths, record_if_any

# Format version 1 allows these, and nothing reads them.
_UNUSED = (f"{STORE}/stamps", f"{STORE}/pointers")


def retire(root: Path, wanted: Set[str], folders: Set[str]) -> None:
    """Remove the files that jobs once wrote into `folders`, and that are no longer wanted."""
    for path in gathering_record_paths(root).values():
        record = record_if_any(path)
        names = record.files if record else {}
        unwanted = {it for it in names if os.path.dirname(it) in folders and it not in wanted}
        if record is None or not unwanted:
            continue
        if wanted.isdisjoint(names):
            unwanted = {name for name in names if not is_shared(name)}
        for name in unwanted:
            remove(root / name)
        if wanted.isdisjoint(names):
            remove(path)
        else:
            record.files = {name: it for name, it in names.items() if name not in unwanted}
            write_atomically(path, record.to_json())


def remove_debris(root: Path) -> None:
    for name in _UNUSED:
        remove(root / name)
    for folder, folders, files in os.walk(root):
        for name in filter(is_abandoned, [*folders, *files]):
            remove(Path(folder, name))
        folders[:] = [name for name in folders if not name.endswith(".unpacked")]
