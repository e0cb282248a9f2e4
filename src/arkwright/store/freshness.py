"""Whether a job's files are still what its record says, and made from what there is today.

Snakemake judges by times and by notes in `.snakemake`. Records need neither, so they also catch an
undone edit, a list cut short and a lost tar. Nothing here writes.
"""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from arkwright.hashing import canonical_json, file_checksum
from arkwright.store.names import is_copied_audio, is_public
from arkwright.store.records import Record, record_if_any


def why_incomplete(root: Path, chunk_record: Path) -> str | None:
    """A chunk's name vouches for its content, so its files need only be there, and whole."""
    version = _version(chunk_record)
    return _why_incomplete(root, chunk_record, version) if version else f"{chunk_record} is missing"


def why_outdated(
    root: Path, path: Path, settings: dict[str, Any], inputs: Iterable[str], outputs: Iterable[str]
) -> str | None:
    """Of the gathering job whose record is at `path`. Names start at `root`."""
    record = record_if_any(path)
    if record is None or record.settings is None:
        return "Nothing records how its files were made"
    if changed := _changed_keys(record.settings, settings):
        return f"Settings changed: {', '.join(changed)}"
    if unrecorded := {*outputs} - record.files.keys() | {*inputs} ^ record.made_from.keys():
        return f"Its files were made without regard to {root / min(unrecorded)}"
    for name, checksum in record.made_from.items():
        if _checksum(root / name) != checksum:
            return f"{root / name} has changed"
    if damage := _damage(root, record, path):
        return damage
    return next(filter(None, (why_incomplete(root, root / name) for name in record.uses)), None)


@cache
def _why_incomplete(root: Path, path: Path, version: object) -> str | None:
    record = record_if_any(path)
    return f"{path} is damaged" if record is None else _damage(root, record, path)


def _damage(root: Path, record: Record, record_path: Path) -> str | None:
    """Lists are read in full. Of the store, and of links into it, sizes must do.

    Exported audio is too much to read each time, and is read if it was written to since.
    """
    recorded_at = record_path.stat().st_mtime_ns
    for name, (size, checksum) in record.files.items():
        path = f"{root}/{name}"
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return f"{path} is missing"
        if found.st_size != size:
            return f"{path} has {found.st_size:,} bytes, not {size:,}"
        if is_copied_audio(name):
            is_read = found.st_mtime_ns >= recorded_at
        else:
            is_read = is_public(name) and not os.path.islink(path)
        if is_read and _checksum(Path(path)) != checksum:
            return f"{path} was changed after it was made"
    missing = (name for name in record.folders if not (root / name).exists())
    return next((f"{root / name} is missing" for name in missing), None)


def _changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    changed = []
    for key in sorted(old.keys() | new.keys()):
        was, now = old.get(key), new.get(key)
        if isinstance(was, dict) and isinstance(now, dict):
            changed += [f"{key}.{inner}" for inner in _changed_keys(was, now)]
        elif canonical_json([key in old, was]) != canonical_json([key in new, now]):
            changed.append(key)
    return changed


def _checksum(path: Path) -> str | None:
    version = _version(path)
    return _checksum_of(path, version) if version else None


@cache
def _checksum_of(path: Path, version: object) -> str:
    return file_checksum(path)


def _version(path: Path) -> tuple[int, int] | None:
    """Differs once a job has replaced the file, so that what is known of it can be cached."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_ctime_ns
