"""What decoding a chunk found: a row for each of its entries, accepted or not."""

import json
from pathlib import Path
from typing import NamedTuple

from arkwright.store.names import STORE, beside

INDEX_SUFFIX = ".index.json"


class Placement(NamedTuple):
    """Where an utterance's bytes are in its chunk's shards."""

    shard: int
    offset: int
    size: int
    audio_offset: int
    audio_size: int


class Copy(NamedTuple):
    """An utterance at one speed."""

    speed: float
    num_samples: int
    placement: Placement | None


class Measured(NamedTuple):
    """An accepted entry, as it is in its source."""

    position: int
    seconds: float
    codec: str
    sample_rate: int
    channels: int
    peak: float
    clipped: int
    audio_hash: str
    is_kept: bool
    """Whether the store has a file of it, because a trainer could not read it from its source."""
    is_kaldi_wav: bool
    """Whether Kaldi, given the source file, would read exactly our samples."""


class Failure(NamedTuple):
    position: int
    reason: str
    detail: str


class ChunkIndex(NamedTuple):
    accepted: list[tuple[Measured, list[Copy]]]
    """In the order of decoding."""
    rejected: list[Failure]

    @property
    def seconds(self) -> float:
        """Of the accepted entries, without their copies."""
        return sum(measured.seconds for measured, _ in self.accepted)


def read_index(record: Path) -> ChunkIndex:
    accepted, rejected = json.loads(beside(record, INDEX_SUFFIX).read_bytes())
    return ChunkIndex(
        [(Measured(*measured), [_copy(*row) for row in rows]) for measured, rows in accepted],
        [Failure(*row) for row in rejected],
    )


def count_index(record: Path) -> tuple[int, list[Failure]]:
    """How many entries were accepted, and the rest. Quicker than `read_index`."""
    accepted, rejected = json.loads(beside(record, INDEX_SUFFIX).read_bytes())
    return len(accepted), [Failure(*row) for row in rejected]


def shard_path(record: Path, shard: int) -> Path:
    return beside(record, shard_suffix(shard))


def shard_suffix(shard: int) -> str:
    return f".{shard:03d}.tar"


def kept_path(root: Path, audio: str, position: int) -> Path:
    return root / STORE / "audio" / audio / f"{position}.wav"


def _copy(speed: float, num_samples: int, placement: list[int] | None) -> Copy:
    return Copy(speed, num_samples, Placement(*placement) if placement else None)
