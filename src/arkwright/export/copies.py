"""Copying audio for an exporter: a plan, a cached job for each chunk, and public names."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.atomic import atomic_path
from arkwright.export.base import Copying, ExportJob
from arkwright.export.copy_plan import CopyPlan, PlannedCopy, read_copy_plan
from arkwright.hashing import digest
from arkwright.manifest.reader import Row, read_batches
from arkwright.progress import progress
from arkwright.speech.gather.rows import chunk_tables
from arkwright.speech.plan.files import read_plan
from arkwright.store.exported import claim
from arkwright.store.job import Job
from arkwright.store.names import beside
from arkwright.store.records import Record

AllRows = Callable[[list[str]], Iterator[Row]]
"""Given the columns that are wanted, the rows of all splits."""
# A chunk that is decoded again keeps its name, and may gain an utterance or take another channel.
_SAMPLES = ["key", "num_samples", "sample_rate", "audio_hash"]


@dataclass(frozen=True)
class CopyPlanSettings:
    module: str
    options: dict[str, Any]
    splits: list[str]


def rows_of(table: Path, columns: list[str]) -> Iterator[Row]:
    """Columns that the table lacks are left out."""
    for batch in read_batches(table, list(dict.fromkeys(columns))):
        yield from batch.to_pylist()


def plan_copies(job: Job[CopyPlanSettings], plans: list[Path], orders: list[Path]) -> str:
    """`plans` and `orders` list each split's chunks and their tables."""
    module, chunks = job.settings.module, []
    for split, plan, order in zip(job.settings.splits, plans, orders, strict=True):
        tables = zip(read_plan(plan).chunks, chunk_tables(job.root, order), strict=True)
        chunks += [(split, chunk.audio, table) for chunk, table in tables]

    def all_rows(columns: list[str]) -> Iterator[Row]:
        return (row for _, _, table in chunks for row in rows_of(table, columns))

    exporter = import_module(module)
    copying: Copying = exporter.plan(all_rows, exporter.Options.parse(job.settings.options))
    columns, copies = [*_SAMPLES, *copying.columns], []
    for split, audio, table in progress(chunks, "chunks", len(chunks)):
        if rows := [tuple(row.values()) for row in rows_of(table, columns)]:
            # An export may name the copies that raw lists have, and needs its own without them.
            lacks_files = any(
                it["audio_path"].null_count for it in read_batches(table, ["audio_path"])
            )
            name = digest(module, copying, audio, rows, *["no raw lists"] * lacks_files)
            copies.append(PlannedCopy(name, split, audio, job.relative(table)))
    return json.dumps(CopyPlan(module, copying.settings, columns, copies))


class Made(NamedTuple):
    """One chunk's copy."""

    table: Path
    path: Path
    record: Record

    def file(self, suffix: str) -> "Stored":
        return Stored(beside(self.path, suffix), self.record)


class Stored(NamedTuple):
    path: Path
    owner: Record


def made_for(job: ExportJob) -> tuple[CopyPlan, dict[str, list[Made]]]:
    """The plan, and each split's copies in the order of its chunks."""
    plan, made = read_copy_plan(job.input.plan), dict[str, list[Made]]()
    for copy in plan.copies:
        path = job.root / job.settings.copied.format(piece=copy.name)
        made.setdefault(copy.split, []).append(Made(job.root / copy.table, path, job.use(path)))
    return plan, made


def publish(job: ExportJob, files: dict[Path, Stored]) -> None:
    """Give files of the store public names. Hard links take no room, and are plain files."""
    claim(job.root, job.settings.name, map(job.relative, files))
    for path, (stored, owner) in progress(files.items(), "files", len(files)):
        if path.is_symlink() or not (path.exists() and path.samefile(stored)):
            with atomic_path(path) as partial:
                try:
                    os.link(stored, partial)
                except OSError:  # not every file system has hard links
                    shutil.copyfile(stored, partial)
                job.check_run()
        job.record.files[job.relative(path)] = owner.files[job.relative(stored)]
