"""An exporter's list of chunks to copy. Light to import: Snakemake's process reads it."""

import json
from pathlib import Path
from typing import Any, NamedTuple


class PlannedCopy(NamedTuple):
    name: str
    """A hash of all that goes into it."""
    split: str
    audio: str
    table: str
    """The chunk's rows, from the results folder."""


class CopyPlan(NamedTuple):
    module: str
    settings: dict[str, Any]
    columns: list[str]
    copies: list[PlannedCopy]


def read_copy_plan(path: Path) -> CopyPlan:
    module, settings, columns, copies = json.loads(path.read_bytes())
    return CopyPlan(module, settings, columns, [PlannedCopy(*it) for it in copies])
