"""A split's manifest: a cached table for each chunk, and one sort of them all."""

import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from arkwright.hashing import digest
from arkwright.manifest.fields import NAMED_FIELDS
from arkwright.manifest.reader import numbers
from arkwright.manifest.rejects import check_rejects
from arkwright.progress import progress
from arkwright.speech.chunk.index import INDEX_SUFFIX
from arkwright.speech.gather.chunk_table import TableSettings, chunk_table
from arkwright.speech.gather.sorting import sorted_rows
from arkwright.speech.plan.columns import joint_schema
from arkwright.speech.plan.files import Plan, chunk_records
from arkwright.store.facts import Accounted
from arkwright.store.job import Job
from arkwright.store.names import TABLES, beside
from arkwright.store.records import record_if_any

_ROW_GROUP = 10_000
# Trying a dictionary on the other columns doubles the time to write, and saves no room.
_REPETITIVE = [*NAMED_FIELDS, "original_speaker", "fields", "shard", "source_codec", "recording"]


@dataclass(frozen=True)
class ManifestSettings:
    decoded: str
    max_rejected: float
    table: TableSettings


def write_manifest(
    job: Job[ManifestSettings], split: str, plan: Plan, rejects: Path, manifest: Path, tables: Path
) -> None:
    """`tables` lists the chunks' tables in the order of the plan."""
    limit = job.settings.max_rejected
    counts = check_rejects(rejects, split, plan.entries, limit, "utterances", plan.sample)
    names = _write_tables(job, plan)
    job.write(tables, json.dumps([f"{TABLES}/{name}" for name in names]))
    with job.create_by_name(manifest) as partial:
        keys, seconds = _sort(job.root.absolute() / TABLES, names, partial.absolute())
    job.record.facts = Accounted(
        input=plan.entries,
        accepted=keys // len(plan.speeds),
        keys=keys,
        hours=seconds / 3600,
        rejects=counts,
    )


def _write_tables(job: Job[ManifestSettings], plan: Plan) -> list[str]:
    """Each is named by all that goes into it, so only those of changed chunks are made."""
    earlier, settings, names = record_if_any(job.record_path), job.record.settings or {}, []
    chunks = zip(plan.chunks, chunk_records(job.root, job.settings.decoded, plan), strict=True)
    more = joint_schema(job.root, plan.chunks)
    for chunk, record in progress(chunks, "chunks", len(plan.chunks)):
        index = job.use(record).files[job.relative(beside(record, INDEX_SUFFIX))]
        name = digest(
            chunk, record.name, index, settings["table"], settings["version"], *map(str, more)
        )
        names.append(f"{name}.parquet")
        path, key = job.root / TABLES / names[-1], f"{TABLES}/{names[-1]}"
        if earlier and key in earlier.files and path.exists():
            job.adopt(path)
            if job.record.files[key] == tuple(earlier.files[key]):
                continue
        with job.create_by_name(path) as partial:
            table = chunk_table(job.root, chunk, record, job.settings.table, more)
            pq.write_table(table, partial, use_dictionary=_REPETITIVE, write_statistics=False)
    return names


def _sort(folder: Path, names: list[str], manifest: Path) -> tuple[int, float]:
    """Return the number of rows, and their seconds."""
    schema, count, samples, rate = pq.read_schema(folder / names[0]), 0, 0, 1
    with (
        pq.ParquetWriter(manifest, schema, use_dictionary=_REPETITIVE) as file,
        closing(sorted_rows(folder, names, _ROW_GROUP)) as batches,
    ):
        for batch in batches:
            file.write_batch(batch)
            count += len(batch)
            samples += int(numbers(batch, "num_samples").sum())
            rate = batch["sample_rate"][0].as_py()
    return count, samples / rate
