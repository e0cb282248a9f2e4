"""What decoding a chunk found: a row for each of its entries, accepted or not."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.store.facts import Decoded
from arkwright.store.names import STORE, beside
from arkwright.store.own_json import read_own_json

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
    """Whether raw lists name a copy in the store, as a trainer could not read the source."""
    is_kaldi_wav: bool
    """Whether Kaldi, given the source file, would read exactly our samples."""
    quirks: Sequence[str] = ()
    """Values of `Quirk`. A row without any is stored without the fields from here on."""
    instead_of_mix: int | None = None
    """The channel taken, where the mix would cancel."""


_QUIRKS = Measured._fields.index("quirks")


class Failure(NamedTuple):
    position: int
    reason: str
    detail: str


class ChunkIndex(NamedTuple):
    accepted: list[tuple[Measured, list[Copy]]]
    """In the order of decoding."""
    rejected: list[Failure]

    @property
    def facts(self) -> Decoded:
        return Decoded(
            audio_seconds=sum(measured.seconds for measured, _ in self.accepted),
            flawless=sum(not measured.quirks for measured, _ in self.accepted),
        )

    def to_json(self) -> str:
        rows = [(it if it.quirks else it[:_QUIRKS], copies) for it, copies in self.accepted]
        return json.dumps([rows, self.rejected])


def read_index(record: Path) -> ChunkIndex:
    accepted, rejected = read_own_json(beside(record, INDEX_SUFFIX))
    return ChunkIndex(
        [(Measured(*measured), [_copy(*row) for row in rows]) for measured, rows in accepted],
        [Failure(*row) for row in rejected],
    )


def read_index_columns(record: Path) -> tuple[dict[str, Sequence[Any]], list[Any]]:
    """Of the accepted entries: each field of `Measured`, and their copies as plain lists."""
    accepted, _ = read_own_json(beside(record, INDEX_SUFFIX))
    usual = [*Measured._field_defaults.values()]
    rows = (row if len(row) > _QUIRKS else row + usual for row, _ in accepted)
    columns = list(zip(*rows, strict=True)) or [()] * len(Measured._fields)
    return dict(zip(Measured._fields, columns, strict=True)), [copies for _, copies in accepted]


def count_index(record: Path) -> tuple[int, list[Measured], list[Failure]]:
    """How many entries were accepted, those with quirks, and the rest. Beats `read_index`."""
    accepted, rejected = read_own_json(beside(record, INDEX_SUFFIX))
    odd = [Measured(*row) for row, _ in accepted if len(row) > _QUIRKS]
    return len(accepted), odd, [Failure(*row) for row in rejected]


def shard_path(record: Path, shard: int) -> Path:
    return beside(record, shard_suffix(shard))


def shard_suffix(shard: int) -> str:
    return f".{shard:03d}.tar"


def kept_path(root: Path, audio: str, position: int) -> Path:
    return root / STORE / "audio" / audio / f"{position}.wav"


def _copy(speed: float, num_samples: int, placement: list[int] | None) -> Copy:
    return Copy(speed, num_samples, Placement(*placement) if placement else None)
