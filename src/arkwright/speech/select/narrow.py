"""The chunks of the rows that stay. One that loses no row keeps its name, and so its results."""

import json
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from arkwright.manifest.rejects import MAY_LIE_OUTSIDE_THE_DATA
from arkwright.speech.plan.columns import write_columns
from arkwright.speech.plan.cut_points import cut_points
from arkwright.speech.plan.files import Chunk, read_part, write_part
from arkwright.speech.plan.states import read_states, write_states
from arkwright.speech.select.choice import Choice
from arkwright.speech.select.rows import ChunkRows
from arkwright.store.job import Job
from arkwright.store.names import STAGE_VERSIONS

# Remnants under this share of a usual chunk are joined, or a pilot would be mostly jobs' start-up.
_REMNANT = 1 / 4


class Narrowed(NamedTuple):
    chunks: list[Chunk]
    rejects: list[str]


def narrow(
    job: Job[Any], choice: Choice, sources: list[int], added: list[str], usual_size: int
) -> Narrowed:
    """`sources` numbers each chunk's source, and `added` names columns for the manifest."""
    stays, narrowed = _staying(choice), Narrowed([], [])
    sizes = [int(stays[start:end].sum()) for start, end in pairwise(choice.rows.bounds)]
    parts = choice.rows.parts()
    for count in _groups(choice.rows.chunks, sizes, sources, usual_size):
        joined = _Joined(job)
        for part in (next(parts) for _ in range(count)):
            kept = np.flatnonzero(stays[part.span])
            if len(kept) < part.chunk.size:
                narrowed.rejects.append(write_part(job, list(choice.rejects(part))))
            if len(kept):
                joined.add(part, kept.tolist(), added)
        narrowed.chunks.extend(joined.write())
    return narrowed


def _staying(choice: Choice) -> np.ndarray:
    """A chunk that loses only what packing is sure to reject again is left whole."""
    stays, is_settled = choice.is_in, choice.is_in
    for number, (reason, _) in choice.failures.items():
        is_settled[number] = reason not in MAY_LIE_OUTSIDE_THE_DATA
    for start, end in pairwise(choice.rows.bounds):
        stays[start:end] |= is_settled[start:end].all()
    return stays


def _groups(chunks: list[Chunk], sizes: list[int], sources: list[int], usual: int) -> Iterator[int]:
    """How many neighbours make each new chunk."""

    def kind(at: int) -> tuple[int, bool]:
        return sources[at], sizes[at] < min(chunks[at].size, usual * _REMNANT)

    for (_, is_remnant), run in groupby(range(len(chunks)), kind):
        places = list(run)
        if is_remnant:
            keys, weights = (chunks[at].first_key for at in places), [sizes[at] for at in places]
            yield from np.diff(cut_points(keys, weights, usual)).tolist()
        else:
            yield from [1] * len(places)


class _Joined:
    def __init__(self, job: Job[Any]) -> None:
        self._job, self._columns = job, list[pa.Table]()
        self._whole: Chunk | None = None
        self._decoding = None
        self._entries, self._states, self._labels, self._sources = (list[Any]() for _ in range(4))

    def add(self, part: ChunkRows, kept: list[int], added: list[str]) -> None:
        root, chunk = self._job.root, part.chunk
        self._columns += [part.table(added).take(kept)] if added else []
        if len(kept) == chunk.size:
            self._whole = chunk
            return
        self._decoding, entries = read_part(root, chunk.audio)
        for own, given in (
            (self._entries, entries),
            (self._states, read_states(root, chunk.audio)),
            (self._labels, part.labels),
            (self._sources, part.sources),
        ):
            own.extend(given[at] for at in kept)

    def write(self) -> Iterator[Chunk]:
        job, entries, chunk = self._job, self._entries, self._whole
        if entries:
            # Named by its members alone, so that a change to a dropped file repacks nothing.
            named_by = self._states, STAGE_VERSIONS["audio"], "selected"
            audio = write_part(job, (self._decoding, entries), *named_by)
            write_states(job, audio, map(json.dumps, self._states))
            labels, sources = write_part(job, self._labels), write_part(job, self._sources)
            chunk = Chunk(audio, labels, sources, entries[0][0], len(entries))
        if chunk and self._columns:
            columns = pa.concat_tables(self._columns).combine_chunks()
            chunk = chunk._replace(columns=write_columns(job, columns))
        if chunk:
            yield chunk
