"""Dividing a source's first plan into batches."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arkwright.corpora.options import SourceOptions
from arkwright.errors import ArkwrightError
from arkwright.speech.heard.files import Batch, tracks_of
from arkwright.speech.heard.rows import Row, read_rows, regrouped, write_chunk
from arkwright.speech.plan.files import Chunk, as_plan, write_part
from arkwright.store.job import Job

# About what a file holds for each utterance that is cut from it: 8 s at 128 kbit/s.
_BYTES_AN_UTTERANCE = 128_000


@dataclass(frozen=True)
class BatchSettings:
    source: SourceOptions
    chunk_utterances: int
    audio_version: int


def plan_survey(job: Job[BatchSettings], first_plan: Path, batches: Path) -> None:
    found = {
        split: [it for chunk in as_plan(plan).chunks for it in _batches(job, chunk)]
        for split, plan in json.loads(first_plan.read_bytes()).items()
    }
    job.write(batches, json.dumps(found))


def _batches(job: Job[BatchSettings], chunk: Chunk) -> Iterator[Batch]:
    """A chunk that is not cut stays as it is, so that `check` has nothing packed again."""
    settings, is_cut = job.settings, job.settings.source.segment is not None
    decoding, rows = read_rows(job.root, chunk)
    _check_texts(settings.source, rows)
    groups = regrouped(rows, settings.chunk_utterances, _BYTES_AN_UTTERANCE) if is_cut else [rows]
    for group in groups:
        tracks = tracks_of(decoding, [it.entry for it in group], is_cut)
        with_states = [(track, group[positions[0]].state) for track, positions in tracks.items()]
        yield Batch(
            write_chunk(job, decoding, group) if is_cut else chunk,
            write_part(job, with_states, settings.audio_version),
        )


def _check_texts(source: SourceOptions, rows: list[Row]) -> None:
    for row in rows:
        if source.writes_own_text and row.labels.text is not None:
            setting = "`transcribe`" if source.transcribe else "`segment: {by: voice}`"
            raise ArkwrightError(
                f"{row.source}: {row.entry.key} has a transcript, which {setting} would discard. "
                "To use it, set `segment: {by: transcript}` or `check: true` instead. To ignore "
                "it, set `transcripts: false`."
            )
        if not source.writes_own_text and row.labels.text is None:
            setting = "`segment: {by: transcript}`" if source.segment else "`check`"
            raise ArkwrightError(
                f"{row.source}: no transcripts were read from this source, and {setting} needs "
                "them. For audio without text there are `segment: {by: voice}` and `transcribe`."
            )
