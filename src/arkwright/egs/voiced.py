"""Counting the voiced frames of each utterance, one chunk of features at a time."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arkwright.egs.frames import voiced_frames
from arkwright.formats.ark import read_archive
from arkwright.progress import progress
from arkwright.speech.chunk.feature_files import ARK_SUFFIX
from arkwright.speech.plan.files import Plan, chunk_records
from arkwright.store.job import Job
from arkwright.store.names import beside

_COUNTS_SUFFIX = ".voiced.json"


@dataclass(frozen=True)
class VoicedSettings:
    vad: dict[str, Any]


def count_voiced(job: Job[VoicedSettings], features: Path) -> None:
    ark = beside(features, ARK_SUFFIX)
    with ark.open("rb") as file:
        matrices = progress(read_archive(file, str(ark)), "utterances")
        counts = {key: len(voiced_frames(each, job.settings.vad)) for key, each in matrices}
    job.write(job.beside(_COUNTS_SUFFIX), json.dumps(counts))


def read_voiced_counts(job: Job[Any], pattern: str, plan: Plan) -> dict[str, int]:
    counts = {}
    for record in chunk_records(job.root, pattern, plan):
        job.use(record)
        counts.update(json.loads(beside(record, _COUNTS_SUFFIX).read_bytes()))
    return counts
