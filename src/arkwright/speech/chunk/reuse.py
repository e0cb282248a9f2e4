"""Features that exist already, under the name that they have with shards or raw lists switched."""

import os
import shutil
from pathlib import Path

from arkwright.atomic import atomic_path
from arkwright.speech.chunk.extract import ExtractSettings
from arkwright.speech.chunk.feature_files import ARK_SUFFIX, ROWS_SUFFIX, SUMS_SUFFIX
from arkwright.speech.chunk.index import INDEX_SUFFIX, ChunkIndex, kept_path, read_index
from arkwright.speech.chunk.pack import measure_chunk
from arkwright.store.freshness import why_incomplete
from arkwright.store.job import Job
from arkwright.store.names import RECORD_SUFFIX, STORE, beside
from arkwright.store.records import read_record


def reuse_features(job: Job[ExtractSettings], audio: str, twin: Path) -> None:
    record = read_record(twin)
    for suffix in (*[ARK_SUFFIX] * job.settings.keep, SUMS_SUFFIX, ROWS_SUFFIX):
        old, new = beside(twin, suffix), job.beside(suffix)
        if not (new.exists() and new.samefile(old)):
            with atomic_path(new) as partial:
                try:
                    os.link(old, partial)
                except OSError:  # not every file system has hard links
                    shutil.copy2(old, partial)
        job.record.files[job.relative(new)] = record.files[job.relative(old)]
    if job.settings.is_first:
        _write_index(job, audio, twin)
    job.record.facts = record.facts


def _write_index(job: Job[ExtractSettings], audio: str, twin: Path) -> None:
    """From what an earlier decoding found, if that is still there."""
    raw_lists = job.settings.raw_lists
    packed = (job.root / STORE / "shards").glob(f"{audio}-*{RECORD_SUFFIX}")
    whole = [path for path in packed if not why_incomplete(job.root, path)]
    if not whole and beside(twin, INDEX_SUFFIX).exists():
        whole = [twin]
    whole = [path for path in whole if not raw_lists or _has_copies(job, audio, path)]
    if not whole:
        measure_chunk(job, audio, raw_lists)
        return
    latest = max(whole, key=os.path.getmtime)
    accepted, rejected = read_index(latest)
    unplaced = [(it, [copy._replace(placement=None) for copy in copies]) for it, copies in accepted]
    job.write(job.beside(INDEX_SUFFIX), ChunkIndex(unplaced, rejected).to_json())
    kept = read_record(latest).files.items() if raw_lists else ()
    job.record.files |= {name: it for name, it in kept if name.startswith(f"{STORE}/audio/")}


def _has_copies(job: Job[ExtractSettings], audio: str, record: Path) -> bool:
    files = read_record(record).files
    needed = (it.position for it, _ in read_index(record).accepted if it.is_kept)
    return all(job.relative(kept_path(job.root, audio, at)) in files for at in needed)
