"""Lifting the lock that Snakemake leaves behind when it is killed.

The cluster profiles keep that lock, as it works on any file system. It does not say who holds it,
so each run notes that beside it.
"""

import os
from contextlib import suppress
from pathlib import Path

from arkwright.atomic import write_atomically
from arkwright.hashing import digest
from arkwright.processes import has_died_here, this_process
from arkwright.store.names import STORE

_LOCKS = Path(".snakemake/locks")
_HOLDERS = Path(".snakemake/arkwright/holders")


def lift_if_abandoned(root: Path) -> None:
    """Call this before Snakemake locks. A live run's lock stays, and so does another host's."""
    with suppress(OSError):  # the project may be read-only
        locks = _locks_on(root)
        if locks and not has_died_here(_holder_path(root).read_text(errors="replace")):
            return
        write_atomically(_holder_path(root), this_process())
        for lock in locks:
            lock.unlink()


def _holder_path(root: Path) -> Path:
    return _HOLDERS / digest(str(root))


def _locks_on(root: Path) -> list[Path]:
    """A lock lists files. Another workflow may read our lists and tars, but not our plans."""
    folders = ("plan", "parallel/plan", "stamps")
    starts = tuple(os.fsencode(f"{root}/{STORE}/{folder}/") for folder in folders)
    lines = {lock: lock.read_bytes().split(b"\n") for lock in _LOCKS.glob("*.lock")}
    return [lock for lock in lines if any(line.startswith(starts) for line in lines[lock])]
