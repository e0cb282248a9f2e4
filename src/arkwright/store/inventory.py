"""Which records of a results folder still count."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from arkwright.errors import ArkwrightError
from arkwright.store.exported import exporters_with_files
from arkwright.store.names import RECORDS, WHOLE_RUN, gathering_record_path, planned_splits
from arkwright.store.records import Record, gathering_record_paths, record_if_any

# For some public files, the step that writes them. Without its record, a list's chunks would go
# unchecked and unprotected.
_POINT_INTO_THE_STORE = {
    "manifest.parquet": "write_manifest",
    "feats.scp": "feature_lists",
    "egs/egs.list": "egs_lists",
}
# Their records go when the configuration drops what they are of.
_ALWAYS_COUNT = (
    "plan_source",
    "plan_survey",
    "plan_recognition",
    "replan_source",
    "plan_export",
    "export",
)


@dataclass
class Inventory:
    """Gathering jobs' records, the newest last, and every chunk record that they lead to."""

    root: Path
    records: dict[Path, Record] = field(default_factory=dict)
    unreadable: set[Path] = field(default_factory=set)

    @property
    def files(self) -> dict[str, tuple[int, str]]:
        return {name: it for record in self.records.values() for name, it in record.files.items()}

    def add(self, path: Path, record: Record | None) -> None:
        if record is None:
            self.unreadable.add(path)
            return
        self.records[path] = record
        for used in (self.root / name for name in record.uses):
            if used not in self.records:
                self.add(used, record_if_any(used))


def require_results(root: Path) -> None:
    if not (root / RECORDS).is_dir():
        raise ArkwrightError(f"{root} is not a results folder: it has no {RECORDS}")


def take_inventory(root: Path) -> Inventory:
    require_results(root)
    inventory, splits = Inventory(root), []
    with suppress(OSError, ValueError):
        splits = planned_splits(root)
    for (step, scope), path in gathering_record_paths(root).items():
        record = record_if_any(path)
        # A split that was taken out of the configuration counts until its folder is deleted.
        folders = (root / scope.partition("/")[0], root / "parallel" / scope, root / step / scope)
        is_current = step in _ALWAYS_COUNT or scope.partition("/")[0] in (WHOLE_RUN, *splits)
        if record is None or is_current or any(folder.exists() for folder in folders):
            inventory.add(path, record)
    recorded = inventory.files
    for split in splits:
        for name, step in _POINT_INTO_THE_STORE.items():
            if (root / split / name).exists() and f"{split}/{name}" not in recorded:
                inventory.unreadable.add(gathering_record_path(root, step, split))
    for path in (gathering_record_path(root, "export", it) for it in exporters_with_files(root)):
        if not path.exists():
            inventory.unreadable.add(path)
    return inventory


def records_behind(root: Path, names: Iterable[str]) -> dict[tuple[str, str], Record]:
    """Those of the gathering jobs that made these files, or what these were made from."""
    makers: dict[str, tuple[tuple[str, str], Record]] = {}
    for job, path in gathering_record_paths(root).items():
        if record := record_if_any(path):
            makers |= dict.fromkeys(record.files, (job, record))
    found, pending = dict[tuple[str, str], Record](), sorted(names)
    for name in pending:
        if name in makers and makers[name][0] not in found:
            job, record = makers[name]
            found[job] = record
            pending += record.made_from
    return found
