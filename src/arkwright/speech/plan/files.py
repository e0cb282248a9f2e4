"""The plan on disk: for each source and split a list of chunks, whose parts are named by content.

| Part | Holds | Named by |
|---|---|---|
| audio | keys, where their audio is, how to decode it | that, and each file's size and time |
| labels | speakers, transcripts and metadata | its content |
| sources | the `file:line` of each entry | its content |

The parts are kept apart so that a result is named only by what it depends on.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.utterance import Reject
from arkwright.hashing import canonical_json, checksum
from arkwright.manifest.rejects import Sample
from arkwright.store.job import Job
from arkwright.store.names import JOINT_PLAN, PARTS, SPLIT_PLANS
from arkwright.store.own_json import read_own_json

COMPACT_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class Chunk(NamedTuple):
    audio: str
    labels: str
    sources: str
    first_key: str
    size: int = 0
    """Its entries."""
    columns: str | None = None
    """The part that holds the columns that it adds to the manifest."""


class Plan(NamedTuple):
    """Of a split, or of what it takes from one source."""

    entries: int
    """Input utterances, rejected ones included."""
    speeds: list[float]
    chunks: list[Chunk]
    rejects: list[str]
    """Parts that hold the entries rejected before any audio was opened."""
    timelines: Sequence[str] = ()
    """Parts that say where each entry lies, of the recordings that `segment` has cut."""
    sample: Sample | None = None
    """Where `select` may have left audio unopened."""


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


def write_part(job: Job[Any], content: Any, *also_named_by: Any) -> str:
    return write_spelt_part(job, COMPACT_JSON.encode(content), *map(canonical_json, also_named_by))


def write_spelt_part(job: Job[Any], text: str, *also_named_by: str) -> str:
    """The same from JSON. The name is the `digest` of `text` and the values of the others."""
    # Of JSON in ASCII, msgspec makes the same string as `json`, in a tenth of the time.
    values = [msgspec.json.encode(text), *map(str.encode, also_named_by)]
    name = checksum(b"[%b]" % b",".join(values))
    job.write_unless_there(job.root / PARTS / f"{name}.json", text)
    return name


def read_part(root: Path, name: str) -> Any:
    return read_own_json(root / PARTS / f"{name}.json")


def as_plan(content: list[Any]) -> Plan:
    plan = Plan(*content)
    sample = plan.sample and Sample(*plan.sample)
    return plan._replace(chunks=[Chunk(*chunk) for chunk in plan.chunks], sample=sample)


def read_plan(path: Path) -> Plan:
    return as_plan(json.loads(path.read_bytes()))


def read_plans(root: Path) -> dict[str, Plan]:
    """Of all the splits that have one."""
    joint = json.loads((root / JOINT_PLAN).read_bytes()) if (root / JOINT_PLAN).exists() else {}
    own = {path.stem: read_plan(path) for path in sorted((root / SPLIT_PLANS).glob("*.json"))}
    return {name: as_plan(content) for name, content in joint.items()} | own


def chunk_records(root: Path, pattern: str, plan: Plan) -> list[Path]:
    """`pattern` names a job's record, with a chunk's parts as wildcards."""
    return [root / pattern.format(audio=it.audio, labels=it.labels) for it in plan.chunks]


def read_audio(root: Path, name: str) -> tuple[Decoding, list[AudioEntry]]:
    decoding, rows = read_part(root, name)
    entries = [AudioEntry(key, AudioSource(*source), Span(*span)) for key, source, span in rows]
    return Decoding(*decoding), entries


def read_keys(root: Path, audio: str) -> list[str]:
    return [key for key, _, _ in read_part(root, audio)[1]]


def read_labels(root: Path, name: str) -> list[Labels]:
    return [Labels(*row) for row in read_part(root, name)]


def read_rejected(root: Path, parts: list[str]) -> Iterator[Reject]:
    for name in parts:
        yield from (Reject(*row) for row in read_part(root, name))


def perturbed(name: str, speed: float) -> str:
    """The key or speaker of a copy at another speed, as Kaldi names it."""
    return name if speed == 1 else f"sp{speed}-{name}"
