"""Features that `pack` computes while it has the samples, for the `extract` job that follows.

Their record waits beside that of the shards, until that job takes it as its own.
"""

import logging
import os
import time
from pathlib import Path
from typing import Any

from arkwright.atomic import remove, write_atomically
from arkwright.speech.chunk.decode import ChunkDecoder
from arkwright.speech.chunk.extract import ExtractSettings, Samples, write_features
from arkwright.store.freshness import why_incomplete
from arkwright.store.job import RUN_VARIABLE, Job
from arkwright.store.names import beside
from arkwright.store.records import read_record
from arkwright.store.script import make_job

logger = logging.getLogger(__name__)
_SUFFIX = ".features.json"


def pass_on(packer: Job[Any], decoder: ChunkDecoder, packed: Samples) -> None:
    """Go through `packed`, and compute its features if a job waits for them."""
    remove(packer.beside(_SUFFIX))
    if packer.follower is None:
        for _ in packed:
            pass
        return
    job, started = make_job(packer.follower, ExtractSettings), time.monotonic()
    remove(job.record_path)  # an earlier one must not vouch for the new files
    packing = _Stopwatch()
    write_features(job, decoder.decoding, packing.timed(packed), decoder.index)
    job.record.seconds = time.monotonic() - started - packing.seconds
    packer.record.seconds -= job.record.seconds
    job.record.settings = _name_of_work(job)
    write_atomically(packer.beside(_SUFFIX), job.record.to_json())


def take_over(job: Job[ExtractSettings], shards: list[Path]) -> bool:
    """Whether the job's features were there. `shards` are as for `extract_chunk`."""
    for path in (beside(record, _SUFFIX) for record in shards):
        early = None if why_incomplete(job.root, path) else read_record(path)
        remove(path)
        if early and early.settings == _name_of_work(job):
            job.record.files, job.record.facts = early.files, early.facts
            job.record.seconds = early.seconds
            logger.info("The features were computed while the shards were packed.")
            return True
    return False


def _name_of_work(job: Job[ExtractSettings]) -> dict[str, Any]:
    """What a killed run left will not do, as this job may be forced."""
    return {"record": job.relative(job.record_path), "run": os.environ.get(RUN_VARIABLE)}


class _Stopwatch:
    seconds = 0.0

    def timed(self, items: Samples) -> Samples:
        self.seconds -= time.monotonic()
        for item in items:
            self.seconds += time.monotonic()
            yield item
            self.seconds -= time.monotonic()
        self.seconds += time.monotonic()
