"""CMVN statistics, merged in float64 and in a fixed order from the chunks' sums."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa

from arkwright.formats.cmvn import Form, encode_global, write_table
from arkwright.speech.chunk.feature_files import SUMS_SUFFIX, read_feature_rows
from arkwright.speech.gather.feature_lists import out_of_step
from arkwright.speech.gather.rows import chunk_tables, read_column
from arkwright.speech.plan.files import Plan, chunk_records
from arkwright.store.facts import Extracted, GlobalCmvn
from arkwright.store.job import Job
from arkwright.store.names import beside

Statistics = Iterator[tuple[str, np.ndarray]]


@dataclass(frozen=True)
class GlobalCmvnSettings:
    computed: str
    splits: list[str]


@dataclass(frozen=True)
class SplitCmvnSettings:
    computed: str
    absolute_root: str


def write_global(job: Job[GlobalCmvnSettings], plans: list[Plan], files: dict[Form, Path]) -> None:
    records = [it for plan in plans for it in chunk_records(job.root, job.settings.computed, plan)]
    sums = np.sum([job.use(record).found(Extracted)["sums"] for record in records], axis=0)
    for form, path in files.items():
        job.write(path, encode_global(sums, form))
    job.record.facts = GlobalCmvn(splits=job.settings.splits)


def by_utterance(job: Job[SplitCmvnSettings], plan: Plan) -> Statistics:
    for keys, sums in _by_chunk(job, plan):
        yield from zip(keys, sums, strict=True)


def by_speaker(job: Job[SplitCmvnSettings], plan: Plan, manifest: Path, tables: Path) -> Statistics:
    """A speaker is yielded once complete, as there may be millions of them."""
    paths = chunk_tables(job.root, tables)
    coded = pa.concat_arrays([read_column(path, "speaker") for path in paths]).dictionary_encode()
    speakers = coded.indices.to_numpy()
    awaited, start = np.bincount(speakers).tolist(), 0
    totals: dict[int, np.ndarray] = {}
    for path, (keys, sums) in zip(paths, _by_chunk(job, plan), strict=True):
        accepted = read_column(path, "key").to_pylist()
        theirs = speakers[start : start + len(accepted)].tolist()
        start += len(accepted)
        if keys != accepted:  # another release may have decoded a recording's parts in other order
            if sorted(keys) != sorted(accepted):
                raise out_of_step(manifest, keys, accepted)
            theirs = list(map(dict(zip(accepted, theirs, strict=True)).__getitem__, keys))
        for speaker, own in zip(theirs, sums, strict=True):
            if (total := totals.get(speaker)) is None:
                totals[speaker] = own.copy()
            else:
                total += own
            awaited[speaker] -= 1
            if not awaited[speaker]:
                yield coded.dictionary[speaker].as_py(), totals.pop(speaker)


def _by_chunk(job: Job[SplitCmvnSettings], plan: Plan) -> Iterator[tuple[list[str], np.ndarray]]:
    """The keys and their sums, in the order of decoding."""
    for record in chunk_records(job.root, job.settings.computed, plan):
        shape = np.shape(job.use(record).found(Extracted)["sums"])
        sums = np.fromfile(beside(record, SUMS_SUFFIX), np.float64).reshape(-1, *shape)
        yield [key for key, _, _ in read_feature_rows(record)], sums


def write_keyed(job: Job[SplitCmvnSettings], statistics: Statistics, ark: Path, scp: Path) -> None:
    with job.create(ark) as file:
        offsets = write_table(cast(IO[bytes], file), statistics)
    path = f"{job.settings.absolute_root}/{job.relative(ark)}"
    job.write_lines(scp, (f"{key} {path}:{offsets[key]}" for key in sorted(offsets)))
