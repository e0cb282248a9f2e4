"""The plan on disk: an index of chunks, and for each chunk three parts named by their content.

| Part | Holds | Named by |
|---|---|---|
| audio | keys, where their audio is, how to decode it | that, and each file's size and time |
| labels | speakers, transcripts and metadata | its content |
| sources | the `file:line` of each entry | its content |

The parts are kept apart so that a result is named only by what it depends on.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.utterance import Reject
from arkwright.stages.records import STORE


class Chunk(NamedTuple):
    audio: str
    labels: str
    sources: str
    first_key: str


class SplitPlan(NamedTuple):
    entries: int
    """Input utterances, rejected ones included."""
    speeds: list[float]
    chunks: list[Chunk]
    rejects: list[str]
    """Parts that hold the entries rejected before any audio was opened."""


class Decoding(NamedTuple):
    """Everything but the recordings that decides a chunk's samples and their order."""

    sample_rate: int
    channel: int | Literal["mix"]
    speeds: list[float]
    min_samples: int
    max_seconds: float
    seed: int


class AudioEntry(NamedTuple):
    key: str
    source: AudioSource
    span: Span


class Labels(NamedTuple):
    speaker: str | None
    text: str | None
    fields: dict[str, Any] | None


def plan_folder(root: Path) -> Path:
    return root / STORE / "plan"


def index_path(root: Path) -> Path:
    return plan_folder(root) / "index.json"


def watchlist_path(root: Path) -> Path:
    return plan_folder(root) / "watchlist"


def part_path(root: Path, name: str) -> Path:
    return plan_folder(root) / "parts" / f"{name}.json"


def read_part(root: Path, name: str) -> Any:
    return json.loads(part_path(root, name).read_bytes())


def read_plan(root: Path) -> dict[str, SplitPlan]:
    index = json.loads(index_path(root).read_bytes())
    return {
        name: SplitPlan(entries, speeds, [Chunk(*chunk) for chunk in chunks], rejects)
        for name, (entries, speeds, chunks, rejects) in index.items()
    }


def read_audio(root: Path, name: str) -> tuple[Decoding, list[AudioEntry]]:
    decoding, rows = read_part(root, name)
    entries = [AudioEntry(key, AudioSource(*source), Span(*span)) for key, source, span in rows]
    return Decoding(*decoding), entries


def read_keys(root: Path, audio: str) -> list[str]:
    return [key for key, _, _ in read_part(root, audio)[1]]


def read_labels(root: Path, name: str) -> list[Labels]:
    return [Labels(*row) for row in read_part(root, name)]


def read_rejects(root: Path, split: SplitPlan) -> Iterator[Reject]:
    for name in split.rejects:
        yield from (Reject(*row) for row in read_part(root, name))


def perturbed(name: str, speed: float) -> str:
    """The key or speaker of a copy at another speed, as Kaldi names it."""
    return name if speed == 1 else f"sp{speed}-{name}"
