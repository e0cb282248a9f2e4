"""A split's manifest: a row for each accepted key."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.atomic import atomic_path
from arkwright.features.options import FeatureOptions
from arkwright.manifest.fields import CATEGORIES
from arkwright.manifest.schema import SCHEMA
from arkwright.stages.job import Job
from arkwright.stages.speech.accepted import Row
from arkwright.stages.speech.chunk_index import shard_path
from arkwright.stages.speech.metadata import extra_json


@contextmanager
def write_manifest(job: Job, path: Path) -> Iterator[Callable[[list[Row]], None]]:
    """Yield a function that appends rows."""
    framing, rate = FeatureOptions.parse(job.settings["framing"]), job.settings["sample_rate"]

    def append(rows: list[Row]) -> None:
        columns = zip(*(_values(row, rate, framing) for row in rows), strict=True)
        writer.write_table(pa.table(list(columns), schema=SCHEMA))

    with atomic_path(path) as partial, pq.ParquetWriter(partial, SCHEMA) as writer:
        yield append
    job.adopt(path)


@cache
def absolute_shard(record: Path, shard: int) -> str:
    return os.path.abspath(shard_path(record, shard))


def _values(row: Row, rate: int, framing: FeatureOptions) -> tuple[Any, ...]:
    entry, labels, source, measured, _, kept, record = row.utterance
    speed, num_samples, placement = row.copy
    fields = labels.fields or {}
    path, times = row.utterance.raw_audio()
    return (
        *(row.key, row.speaker, labels.text),
        *(num_samples / rate, num_samples, rate, framing.num_frames(num_samples, rate)),
        *(speed, entry.key),
        *((absolute_shard(record, placement.shard), *placement[1:]) if placement else [None] * 5),
        *(str(fields[name]) if name in fields else None for name in CATEGORIES),
        extra_json(fields) if fields else None,
        *(_valid_unicode(source), path, *(times or (None, None))),
        None if kept or measured.channels == 1 else 0,
        *(measured.codec, measured.sample_rate, measured.channels),
        *(measured.peak, measured.clipped, measured.audio_hash),
    )


def _valid_unicode(path: str) -> str:
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()
