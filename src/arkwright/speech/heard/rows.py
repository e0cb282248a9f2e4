"""A chunk's entries as rows, to be regrouped into other chunks."""

import json
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.speech.plan.cut_points import cut_points
from arkwright.speech.plan.files import (
    AudioEntry,
    Chunk,
    Decoding,
    Labels,
    read_audio,
    read_labels,
    read_part,
    write_part,
)
from arkwright.speech.plan.states import read_states, write_states
from arkwright.store.job import Job
from arkwright.store.names import STAGE_VERSIONS


class Row(NamedTuple):
    entry: AudioEntry
    labels: Labels
    source: str
    state: Any
    heard: dict[str, Any] | None = None
    """Its values in the columns of `manifest.heard`."""


def read_rows(root: Path, chunk: Chunk) -> tuple[Decoding, list[Row]]:
    decoding, entries = read_audio(root, chunk.audio)
    labels, sources = read_labels(root, chunk.labels), read_part(root, chunk.sources)
    return decoding, list(map(Row, entries, labels, sources, read_states(root, chunk.audio)))


def write_chunk(job: Job[Any], decoding: Decoding, rows: list[Row]) -> Chunk:
    states = [it.state for it in rows]
    # Never the name of a chunk of the first plan, whose files are spelt another way.
    naming = (states, STAGE_VERSIONS["audio"], "heard")
    audio = write_part(job, (decoding, [it.entry for it in rows]), *naming)
    write_states(job, audio, map(json.dumps, states))
    labels = write_part(job, [it.labels for it in rows])
    sources = write_part(job, [it.source for it in rows])
    return Chunk(audio, labels, sources, rows[0].entry.key, len(rows))


def regrouped(rows: list[Row], mean: int, bytes_a_row: int | None = None) -> Iterator[list[Row]]:
    """About `mean` rows each, with a recording's together. A file may count by its size instead."""
    recordings = [list(it) for _, it in groupby(rows, lambda row: row.entry.source)]
    weights = [max(len(it), _size(it[0]) // bytes_a_row if bytes_a_row else 0) for it in recordings]
    cuts = cut_points((it[0].entry.key for it in recordings), weights, mean)
    for first, last in pairwise(cuts):
        yield [row for recording in recordings[first:last] for row in recording]


def _size(row: Row) -> int:
    source = row.entry.source
    if source.is_command:
        return sum(state[0] for state in row.state.values())
    return row.state[0] if source.is_whole_file else source.size or 0
