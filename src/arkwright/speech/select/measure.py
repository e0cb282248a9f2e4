"""Measuring a chunk, before any of it is selected."""

import json
from pathlib import Path
from typing import Any

from arkwright.audio.convert import to_int16
from arkwright.audio.decode import Clip
from arkwright.audio.quality import Quality, measure_quality
from arkwright.speech.chunk.decode import ChunkDecoder
from arkwright.speech.chunk.index import Measured
from arkwright.store.job import Job
from arkwright.store.names import beside

_SUFFIX = ".quality.json"


class _Measurer(ChunkDecoder):
    def __init__(self, job: Job[Any], audio: str) -> None:
        super().__init__(job, audio)
        self.qualities: list[Quality] = []

    def _measure(self, position: int, clip: Clip) -> Measured:
        self.qualities.append(measure_quality(to_int16(clip.samples), clip.sample_rate))
        return super()._measure(position, clip)


def measure_signal(job: Job[Any], audio: str) -> None:
    """It accepts and rejects just what packing would."""
    decoder = _Measurer(job, audio)
    for _ in decoder.utterances():
        pass
    decoder.save_index()
    job.write(job.beside(_SUFFIX), json.dumps(decoder.qualities))
    job.record.facts = decoder.index.facts


def read_qualities(record: Path) -> dict[str, list[float | None]]:
    """Each field of `Quality`, in the order of the index's accepted entries."""
    rows = json.loads(beside(record, _SUFFIX).read_bytes())
    return {name: [row[at] for row in rows] for at, name in enumerate(Quality._fields)}
