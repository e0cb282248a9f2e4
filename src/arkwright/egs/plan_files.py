"""The plan of a split's examples on disk: an index, and each archive's chunks."""

import json
from pathlib import Path
from typing import NamedTuple

from arkwright.store.names import STORE

TRAINING, VALIDATION, DIAGNOSTIC = "egs", "valid_egs", "train_diagnostic_egs"

INFO = (
    *("feat_dim", "num_frames", "num_archives", "num_diagnostic_archives"),
    *("left_context", "right_context", "frames_per_eg"),
)


class PlannedArchive(NamedTuple):
    kind: str
    number: int
    ranges: str
    """The hash that names its chunks, and so the archive in the store."""

    @property
    def name(self) -> str:
        return f"{self.kind}.{self.number}"


def ranges_path(root: Path, name: str) -> Path:
    return root / STORE / "egs_plan" / f"{name}.json"


def read_archives(plan: Path) -> list[PlannedArchive]:
    return [PlannedArchive(*row) for row in json.loads(plan.read_bytes())]
