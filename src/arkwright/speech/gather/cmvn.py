"""CMVN statistics, merged in float64 and in a fixed order from the chunks' sums."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import numpy as np

from arkwright.formats.cmvn import Form, encode_global, write_table
from arkwright.speech.chunk.feature_files import SUMS_SUFFIX, read_feature_rows
from arkwright.speech.gather.feature_lists import out_of_step
from arkwright.speech.gather.rows import read_rows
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
    for record in chunk_records(job.root, job.settings.computed, plan):
        shape = np.shape(job.use(record).found(Extracted)["sums"])
        sums = np.fromfile(beside(record, SUMS_SUFFIX), np.float64).reshape(-1, *shape)
        yield from zip((row.key for row in read_feature_rows(record)), sums, strict=True)


def by_speaker(job: Job[SplitCmvnSettings], plan: Plan, manifest: Path) -> Statistics:
    """A speaker is yielded once complete, as there may be a million of them."""
    speaker_of = dict(read_rows(manifest, "key", "speaker"))
    awaited = Counter(speaker_of.values())
    totals: dict[str, np.ndarray] = {}
    for key, sums in by_utterance(job, plan):
        if key not in speaker_of:
            raise out_of_step(manifest, key)
        speaker = speaker_of.pop(key)
        totals[speaker] = totals.get(speaker, 0) + sums
        awaited[speaker] -= 1
        if not awaited[speaker]:
            yield speaker, totals.pop(speaker)
    if speaker_of:
        raise out_of_step(manifest, min(speaker_of))


def write_keyed(job: Job[SplitCmvnSettings], statistics: Statistics, ark: Path, scp: Path) -> None:
    with job.create(ark) as file:
        offsets = write_table(cast(IO[bytes], file), statistics)
    path = f"{job.settings.absolute_root}/{job.relative(ark)}"
    job.write_lines(scp, (f"{key} {path}:{offset}" for key, offset in sorted(offsets.items())))
