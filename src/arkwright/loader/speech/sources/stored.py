"""A split's samples from its row index. Keys, texts and fields stay on disk until they are used."""

import json
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from arkwright.errors import ArkwrightError
from arkwright.hashing import file_checksum
from arkwright.loader.speech.sample import Sample
from arkwright.loader.speech.sources.held_file import HeldFile
from arkwright.loader.speech.sources.members import fields_of, member
from arkwright.manifest.row_index import (
    COLUMNS,
    FOOTER_SIZE,
    NULL,
    NUMBERS,
    PACKED_NUMBERS,
    SEPARATOR,
    TEXTS,
    index_path,
)
from arkwright.store.names import STAGE_VERSIONS, gathering_record_path
from arkwright.store.records import record_if_any
from arkwright.text import load_tokenizer


class RowIndex:
    def __init__(self, file: HeldFile, vocabulary: dict[Path, str]) -> None:
        self._file, self._vocabulary = file, vocabulary
        end = file.size - FOOTER_SIZE.size
        (size,) = FOOTER_SIZE.unpack(file.read(end, FOOTER_SIZE.size))
        footer = json.loads(file.read(end - size, size))
        self.shards: list[str] = footer["shards"]
        self._blocks: list[tuple[int, int]] = footer["blocks"]
        self._starts, self._sizes = map(narrowed, map(self.column, ("record_start", "record_size")))

    def column(self, name: str) -> np.ndarray:
        widths = [np.dtype(kind).itemsize for kind in COLUMNS.values()]
        place = list(COLUMNS).index(name)
        before, width = sum(widths[:place]), widths[place]
        parts = (self._file.read(at + before * rows, width * rows) for at, rows in self._blocks)
        return np.frombuffer(b"".join(parts), COLUMNS[name])

    def row(self, number: int) -> dict[str, Any]:
        record = self._file.read(self._starts.item(number), self._sizes.item(number))
        values = record[PACKED_NUMBERS.size + 1 :].split(SEPARATOR)
        texts = (None if value == NULL else value.decode() for value in values)
        return dict(
            zip(NUMBERS + TEXTS, (*PACKED_NUMBERS.unpack_from(record), *texts), strict=True)
        )

    def was_counted_by(self, tokenizer: object) -> bool:
        """Whether this tokenizer is in all respects the one that gave the stored counts."""
        with suppress(OSError, ArkwrightError, pickle.PicklingError, AttributeError, TypeError):
            saved = load_tokenizer(next(iter(self._vocabulary)).parent)
            return (
                type(tokenizer) is type(saved)
                and all(file_checksum(path) == known for path, known in self._vocabulary.items())
                and pickle.dumps(tokenizer) == pickle.dumps(saved)
            )
        return False


def open_row_index(manifest: Path) -> RowIndex | None:
    """None unless its job's record shows that it is whole, and was made from this very manifest."""
    root, split = manifest.parent.parent, manifest.parent.name
    path = index_path(root, split)
    try:
        record = record_if_any(gathering_record_path(root, "token_ids", split))
        file = HeldFile(path)
    except OSError:
        return None
    if record is None or (record.settings or {}).get("version") != STAGE_VERSIONS["tokens"]:
        return None
    inputs = {root / name: checksum for name, checksum in record.made_from.items()}
    checksum = xxhash.xxh3_64()
    for block in file.blocks():
        checksum.update(block)
    recorded = tuple(record.files.get(str(path.relative_to(root)), ()))
    if recorded != (file.size, checksum.hexdigest()):
        return None
    if inputs.pop(manifest, None) != file_checksum(manifest):
        return None
    return RowIndex(file, inputs)


@dataclass(frozen=True)
class StoredSamples:
    """Some rows of an index, shard by shard and forwards."""

    index: RowIndex
    paths: list[str]
    shards: np.ndarray
    """For each sample, a position in `paths`."""
    rows: np.ndarray

    @classmethod
    def of_shards(cls, index: RowIndex, listed: dict[str, str]) -> "StoredSamples":
        """`listed` maps the manifest's names for some shards to where they are."""
        place_in_list = {name: place for place, name in enumerate(listed)}
        places = np.array([place_in_list.get(name, -1) for name in index.shards], np.int32)
        places = places[index.column("shard")]
        rows = np.lexsort((index.column("shard_offset"), places)).astype(np.int32)
        rows = rows[places[rows] >= 0]
        return cls(index, list(listed.values()), places[rows], rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, number: int) -> Sample:
        row = self.index.row(self.rows[number])
        return member(row, self.paths[self.shards[number]], row["text"], None, fields_of(row))

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def column(self, name: str) -> np.ndarray:
        return self.index.column(name)[self.rows]

    def where(self, is_wanted: np.ndarray) -> "StoredSamples":
        return replace(self, shards=self.shards[is_wanted], rows=self.rows[is_wanted])


def narrowed(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.int32) if counts.max() <= np.iinfo(np.int32).max else counts
