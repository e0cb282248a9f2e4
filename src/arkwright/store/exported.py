"""Which files in `export/` are ours. Only those are ever removed.

A job lists a file before it writes it, so a killed job leaves none unlisted. The lists lie beside
the exports, and so outlast a deleted store.
"""

import json
import os
from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path

from arkwright.atomic import write_atomically
from arkwright.store.names import EXPORT, EXPORT_PLANS, gathering_record_path
from arkwright.store.records import record_if_any

_SUFFIX = ".files.json"


def exporters_with_files(root: Path) -> set[str]:
    return {path.name[1:].removesuffix(_SUFFIX) for path in (root / EXPORT).glob(f".*{_SUFFIX}")}


def claim(root: Path, exporter: str, names: Iterable[str]) -> None:
    """Names start at `root`."""
    _write_list(root, exporter, {*claimed(root, exporter), *names})


def keep_only(root: Path, exporter: str, wanted: Set[str]) -> None:
    _remove(root, claimed(root, exporter) - wanted)
    _write_list(root, exporter, wanted)


def retire_export(root: Path, exporter: str) -> None:
    _remove(root, claimed(root, exporter))
    records = (gathering_record_path(root, step, exporter) for step in ("export", "plan_export"))
    for path in (*records, root / EXPORT_PLANS / f"{exporter}.json", _list_path(root, exporter)):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        (root / EXPORT).rmdir()


def _list_path(root: Path, exporter: str) -> Path:
    return root / EXPORT / f".{exporter}{_SUFFIX}"


def _write_list(root: Path, exporter: str, names: Set[str]) -> None:
    write_atomically(_list_path(root, exporter), json.dumps(sorted(names)))


def claimed(root: Path, exporter: str) -> set[str]:
    try:
        names = json.loads(_list_path(root, exporter).read_bytes())
    except (FileNotFoundError, ValueError):
        record = record_if_any(gathering_record_path(root, "export", exporter))
        names = record.files if record else []
    return {name for name in names if os.path.normpath(name).startswith(f"{EXPORT}/{exporter}/")}


def _remove(root: Path, names: Set[str]) -> None:
    """With the folders that this leaves empty."""
    for name in names:
        (root / name).unlink(missing_ok=True)
    folders = {it for name in set(map(os.path.dirname, names)) for it in Path(name, "_").parents}
    for folder in sorted(folders - {Path(), Path(EXPORT)}, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()
