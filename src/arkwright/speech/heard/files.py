"""What the jobs hand on to each other.

| Name | Is | The work of one job of |
|---|---|---|
| Track | A channel of a recording | |
| Batch | The entries of some tracks, in the first plan | `survey`, `segment` |
| Stretch | Some minutes of a track, known by a hash of its samples | |
| Task | Stretches that are not in the cache | `recognise`, `find_voice` |
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from arkwright.audio.limits import MAX_OVERSHOOT_SECONDS
from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.segmenting import SegmentOptions
from arkwright.reasons import Reason
from arkwright.speech.plan.files import AudioEntry, Chunk, Decoding, read_part
from arkwright.store.names import beside
from arkwright.text.options import TextOptions

SURVEY_SUFFIX = ".survey.json"
OUTCOME_SUFFIX = ".outcome.json"
# The rules that fill the cache.
Listener = Literal["recognise", "find_voice"]


@dataclass(frozen=True)
class Recipe:
    """All the settings that a `segment` job goes by."""

    segment: SegmentOptions | None
    transcribe: bool
    mends_cues: bool
    text: TextOptions
    text_files: dict[str, Any]
    """The states of those that `text` names."""
    chunk_utterances: int

    def longest(self, decoding: Decoding) -> float:
        """Of an entry of the first plan."""
        return math.inf if self.segment else decoding.max_seconds * min(decoding.speeds)


class Track(NamedTuple):
    source: AudioSource
    channel: int | Literal["mix"]
    follows_clock: bool
    """As segments do, and whole recordings do not."""


class Batch(NamedTuple):
    chunk: Chunk
    tracks: str
    """The part that lists them, each with the state of its file."""


class Stretch(NamedTuple):
    span: Span
    seconds: float
    samples_hash: str


class Surveyed(NamedTuple):
    """A track, as decoding found it."""

    stretches: list[Stretch]
    channels: int
    failure: tuple[Reason, str] | None = None

    @property
    def seconds(self) -> float:
        return round(self.stretches[-1].span.start + self.stretches[-1].seconds, 7)

    def bounds(self, span: Span) -> tuple[float, float]:
        return span.start, self.seconds if span.end is None else min(span.end, self.seconds)

    def why_unusable(self, span: Span, longest: float) -> tuple[Reason, str] | None:
        """No model hears what decoding would reject."""
        if self.failure:
            return self.failure
        start, end = self.bounds(span)
        if not 0 <= start < end or (span.end or 0) > self.seconds + MAX_OVERSHOOT_SECONDS:
            times = f"from {start:g} s to {end if span.end is None else span.end:g} s"
            return (
                Reason.BAD_SEGMENT,
                f"no segment runs {times} in a recording of {self.seconds:g} s",
            )
        return (Reason.TOO_LONG, f"it lasts over {longest:g} s") if end - start > longest else None

    def needed(self, spans: list[Span], recipe: Recipe, decoding: Decoding) -> list[Stretch]:
        """The stretches that these entries lie in. Cues that are to be mended may lie anywhere."""
        if recipe.mends_cues:
            return self.stretches
        usable = [
            self.bounds(it) for it in spans if not self.why_unusable(it, recipe.longest(decoding))
        ]
        return [
            it
            for it in self.stretches
            if any(
                start < it.span.start + it.seconds and it.span.start < end for start, end in usable
            )
        ]


class Outcome(NamedTuple):
    """A batch's share of the second plan."""

    chunks: list[Chunk]
    rejects: str
    entries: int
    timeline: str | None
    """The part that lists a `Timeline` for each track, if recordings were cut."""


class Timeline(NamedTuple):
    source: AudioSource
    channel: int | None
    """As the manifest has it."""
    seconds: float
    """Of the audio that was cut."""
    entries: list[tuple[str, float | None, float | None, str | None]]
    """The key, start, end and text of each piece and reject."""


def tracks_of(
    decoding: Decoding, entries: list[AudioEntry], is_cut: bool
) -> dict[Track, list[int]]:
    """Each with the positions of its entries, and in the order that is quickest to read."""
    tracks: dict[Track, list[int]] = {}
    for position, (_, source, span) in enumerate(entries):
        channel = decoding.channel if span.channel is None else span.channel
        track = Track(source, channel, is_cut or not span.is_whole)
        tracks.setdefault(track, []).append(position)
    return dict(sorted(tracks.items(), key=lambda it: it[0].source[:2]))


def as_track(content: list[Any]) -> Track:
    return Track(AudioSource(*content[0]), *content[1:])


def as_batch(content: Sequence[Any]) -> Batch:
    return Batch(Chunk(*content[0]), content[1])


def read_tracks(root: Path, name: str) -> list[tuple[Track, Any]]:
    return [(as_track(track), state) for track, state in read_part(root, name)]


def read_batches(path: Path) -> dict[str, list[Batch]]:
    """By split."""
    return {split: list(map(as_batch, it)) for split, it in json.loads(path.read_bytes()).items()}


def read_survey(record: Path) -> list[Surveyed]:
    return [
        Surveyed([Stretch(Span(*span), *rest) for span, *rest in stretches], channels, failure)
        for stretches, channels, failure in json.loads(beside(record, SURVEY_SUFFIX).read_bytes())
    ]


def read_outcome(record: Path) -> Outcome:
    chunks, *rest = json.loads(beside(record, OUTCOME_SUFFIX).read_bytes())
    return Outcome([Chunk(*it) for it in chunks], *rest)
