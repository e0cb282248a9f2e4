"""Records: what each finished job wrote, what it was made from, and what it found.

A *chunk job* writes files named by a hash of all that went into them, and its record beside them:
`store/STAGE/NAME.record`. A *gathering job* writes files with fixed names, and its record,
`store/records/STEP/SCOPE.json`, says which settings and inputs they were made with.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from arkwright import FORMAT_VERSION
from arkwright.errors import ArkwrightError
from arkwright.store.names import RECORD_SUFFIX, RECORDS, STORE

Facts = TypeVar("Facts", bound=Mapping[str, Any])


@dataclass
class Record:
    """Paths are relative to the results folder."""

    step: str
    stage: str
    files: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Size and XXH3 checksum of each file written."""
    folders: list[str] = field(default_factory=list)
    """Folders made, whose contents are not tracked."""
    uses: list[str] = field(default_factory=list)
    """Chunk records whose files this job's outputs point into or were made from."""
    made_from: dict[str, str] = field(default_factory=dict)
    """The checksum of each of a gathering job's named inputs."""
    settings: dict[str, Any] | None = None
    """A gathering job's, with its stage's version."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    peak_memory_mb: float = 0.0
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(vars(self))

    def found(self, kind: type[Facts]) -> Facts:
        """The facts, as the type from `store.facts` that the job wrote."""
        return cast(Facts, self.facts)


class DamagedRecord(ArkwrightError):
    pass


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise ArkwrightError(f"{path} was written by a newer Arkwright; upgrade to read it")
        return Record(**content)
    except (ValueError, TypeError, KeyError):
        raise DamagedRecord(f"{path} is damaged; run snakemake to rebuild it") from None


def record_if_any(path: Path) -> Record | None:
    """None if it is missing or damaged."""
    try:
        return read_record(path)
    except (FileNotFoundError, NotADirectoryError, DamagedRecord):
        return None


def gathering_record_paths(root: Path) -> dict[tuple[str, str], Path]:
    """By step and scope, the newest last."""
    found = {}
    for path in sorted((root / RECORDS).rglob("*.json"), key=lambda it: it.stat().st_mtime_ns):
        step, _, scope = str(path.relative_to(root / RECORDS)).removesuffix(".json").partition("/")
        found[step, scope] = path
    return found


def chunk_record_paths(root: Path) -> Iterator[Path]:
    return (root / STORE).glob(f"*/*{RECORD_SUFFIX}")
