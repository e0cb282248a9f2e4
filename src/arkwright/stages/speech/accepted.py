"""Joining the plan with what the chunk jobs found: who is accepted, in key order."""

import heapq
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from arkwright.stages.job import Job
from arkwright.stages.speech.chunk_index import Copy, Measured, kept_path, read_index
from arkwright.stages.speech.plan_files import (
    AudioEntry,
    Chunk,
    Labels,
    SplitPlan,
    perturbed,
    read_audio,
    read_labels,
    read_part,
)

_BATCH_ROWS = 10_000


class Accepted(NamedTuple):
    entry: AudioEntry
    labels: Labels
    source: str
    measured: Measured
    copies: list[Copy]
    kept: Path | None
    record: Path

    def raw_audio(self) -> tuple[str, tuple[float, float] | None]:
        """The file that a raw list names, and the start and end of a segment in it."""
        if self.kept is not None:
            return os.path.abspath(self.kept), None
        start, end, _ = self.entry.span
        path = absolute(self.entry.source.location)
        if start == 0 and end is None:
            return path, None
        measured_end = round(start + self.measured.seconds, 7)
        is_exact = end is not None and abs(end - measured_end) <= 1 / self.measured.sample_rate
        return path, (start, end if is_exact and end is not None else measured_end)


class Row(NamedTuple):
    """An accepted utterance at one speed."""

    key: str
    utterance: Accepted
    copy: Copy

    @property
    def speaker(self) -> str:
        """As in Kaldi, an utterance of unknown speaker is a speaker of its own."""
        return perturbed(self.utterance.labels.speaker or self.utterance.entry.key, self.copy.speed)

    @property
    def stands_for_original(self) -> bool:
        """True for one row of each utterance: raw lists hold no perturbed copies."""
        return self.copy is self.utterance.copies[0]


def absolute(path: str) -> str:
    """As `os.path.abspath`, which would take `link/..` to mean the link's own folder."""
    if ".." not in path:
        return os.path.abspath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def chunk_record(job: Job, pattern: str, chunk: Chunk) -> Path:
    """`job.settings[pattern]` names a chunk's record, with the chunk's parts as wildcards."""
    return job.root / job.settings[pattern].format(**chunk._asdict())


def use_decoded(job: Job, chunk: Chunk) -> Path:
    """The record of the job that found out what `chunk` holds."""
    record = chunk_record(job, "decoded", chunk)
    job.use(record)
    return record


def _accepted_in(job: Job, chunk: Chunk) -> list[Accepted]:
    record = use_decoded(job, chunk)
    _, entries = read_audio(job.root, chunk.audio)
    labels, sources = read_labels(job.root, chunk.labels), read_part(job.root, chunk.sources)
    accepted = []
    for measured, copies in read_index(record).accepted:
        at = measured.position
        kept = kept_path(job.root, chunk.audio, at) if measured.is_kept else None
        accepted.append(
            Accepted(entries[at], labels[at], sources[at], measured, copies, kept, record)
        )
    return accepted


def read_accepted(job: Job, split: SplitPlan) -> Iterator[Accepted]:
    for chunk in split.chunks:
        yield from _accepted_in(job, chunk)


def sorted_batches(job: Job, split: SplitPlan) -> Iterator[list[Row]]:
    """A split's rows in key order, a batch at a time."""
    rows = _merge(job, split)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch


def _merge(job: Job, split: SplitPlan) -> Iterator[Row]:
    # A chunk is read only when the merge reaches its first key, so few are in memory at once.
    runs = [(chunk, number) for chunk in split.chunks for number in range(len(split.speeds))]
    heap = [
        (perturbed(chunk.first_key, split.speeds[number]), run)
        for run, (chunk, number) in enumerate(runs)
    ]
    heapq.heapify(heap)
    opened: dict[int, list[Row]] = {}
    while heap:
        _, run = heapq.heappop(heap)
        if run in opened:
            yield opened[run].pop()
        else:
            opened[run] = _descending_rows(job, *runs[run])
        if opened[run]:
            heapq.heappush(heap, (opened[run][-1].key, run))


def _descending_rows(job: Job, chunk: Chunk, number: int) -> list[Row]:
    rows = [
        Row(perturbed(one.entry.key, one.copies[number].speed), one, one.copies[number])
        for one in _accepted_in(job, chunk)
    ]
    return sorted(rows, key=lambda row: row.key, reverse=True)
