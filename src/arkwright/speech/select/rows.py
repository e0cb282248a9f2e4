"""A split's utterances before packing, as manifest columns. Each is read only if it is wanted."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from arkwright.audio.quality import Quality
from arkwright.features.options import FeatureOptions
from arkwright.manifest.fields import CATEGORIES, Fields, own_fields
from arkwright.manifest.measures import MEASURES, clipped_share, letters_per_second
from arkwright.manifest.schema import SCHEMA
from arkwright.speech.chunk.index import read_index_columns
from arkwright.speech.gather.chunk_table import (
    Columns,
    audio_columns,
    metadata_columns,
    recording_name,
    valid_unicode,
)
from arkwright.speech.plan.columns import joint_schema, read_columns
from arkwright.speech.plan.files import Chunk, read_audio, read_keys, read_part
from arkwright.speech.select.measure import read_qualities

OF_PACKING = ("shard", "shard_offset", "shard_size", "audio_offset", "audio_size", "wav_entry")
_OF_KEYS = ("key", "original_key")
_OF_ENTRIES = ("speed", "sample_rate", "audio_path", "recording", "recording_start")
_OF_LABELS = ("text", "original_speaker")
_OF_METADATA = (*CATEGORIES, "extra", "fields")
_PLANNED = {*_OF_KEYS, *_OF_ENTRIES, *_OF_LABELS, *_OF_METADATA, "speaker", "source"}
BEFORE_PACKING = pa.schema(
    [it for it in SCHEMA if it.name not in OF_PACKING] + [(it, pa.float64()) for it in MEASURES]
)
NEED_AUDIO = frozenset(BEFORE_PACKING.names) - _PLANNED


class Rows:
    """A row for each entry of the chunks, without speed copies."""

    def __init__(self, root: Path, chunks: list[Chunk], framing: FeatureOptions) -> None:
        self.root, self.chunks, self.framing = root, chunks, framing
        self.bounds = np.cumsum([0, *(chunk.size for chunk in chunks)]).tolist()
        self.brought = joint_schema(root, chunks)
        """The columns that came with the chunks."""
        self.scores = pa.table({})
        self.measured: dict[str, Path] = {}
        """By a chunk's audio, its measuring's record. Without one, what needs audio is null."""

    def __len__(self) -> int:
        return self.bounds[-1]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*BEFORE_PACKING, *self.brought, *self.scores.schema], SCHEMA.metadata)

    @cached_property
    def keys(self) -> pa.Array:
        return self.table(["key"])["key"].combine_chunks()

    def parts(self) -> Iterator["ChunkRows"]:
        return (ChunkRows(self, *pair) for pair in zip(self.chunks, self.bounds, strict=False))

    def table(self, names: Sequence[str]) -> pa.Table:
        if not names or not self.chunks:
            return self.schema.empty_table().select(names)
        return pa.concat_tables(part.table(names) for part in self.parts())

    def fields(self) -> Iterator[Fields]:
        return (fields for part in self.parts() for _, _, fields in part.labels)

    def field_names(self) -> list[str]:
        layouts = {(*it, *it.get("extra", ())): it for it in self.fields() if it}
        names = (name for fields in layouts.values() for name in own_fields(fields))
        return sorted({name.lower(): name for name in names}.values())


class ChunkRows:
    def __init__(self, rows: Rows, chunk: Chunk, start: int) -> None:
        self.chunk, self.start, self.span = chunk, start, slice(start, start + chunk.size)
        self.record = rows.measured.get(chunk.audio)
        self._rows, self._root = rows, rows.root

    def table(self, names: Sequence[str]) -> pa.Table:
        return pa.table({name: self._column(name) for name in names})

    @cached_property
    def keys(self) -> list[str]:
        return read_keys(self._root, self.chunk.audio)

    @cached_property
    def labels(self) -> list[list[Any]]:
        return read_part(self._root, self.chunk.labels)

    @cached_property
    def sources(self) -> list[str]:
        return read_part(self._root, self.chunk.sources)

    def _column(self, name: str) -> Any:
        if name in self._rows.scores.column_names:
            return self._rows.scores[name][self.span]
        if name in self._rows.brought.names:
            return self._brought[name]
        kind = BEFORE_PACKING.field(name).type
        if name in _PLANNED:
            return pa.array(self._planned(name), kind)
        if self.record is None:
            return pa.nulls(self.chunk.size, kind)
        return pa.array(self._measured(name), kind).take(self._places)

    def _planned(self, name: str) -> Sequence[Any]:
        if name in _OF_KEYS:
            return self.keys
        if name == "source":
            return list(map(valid_unicode, self.sources))
        if name == "speaker":
            return [row[0] or key for row, key in zip(self.labels, self.keys, strict=True)]
        if name in _OF_LABELS:
            return [text if name == "text" else speaker for speaker, text, _ in self.labels]
        return (self._metadata if name in _OF_METADATA else self._of_entries)[name]

    def _measured(self, name: str) -> Any:
        """Of the accepted entries, in the order of the index."""
        found, copies = self._index
        seconds = np.array(found["seconds"], float)
        if name == "letters_per_second":
            texts = pa.array([self.labels[at][1] for at in found["position"]], pa.string())
            return letters_per_second(texts, seconds)
        if name == "clipped_share":
            return clipped_share(found["clipped"], seconds, found["sample_rate"])
        if name in Quality._fields:
            return self._qualities[name]
        if name in ("peak", "clipped", "audio_hash"):
            return found[name]
        if name not in ("duration", "num_samples", "num_frames"):
            return self._audio[name]
        rate = self._entries[0].sample_rate
        samples = [
            next((count for speed, count, _ in own if speed == 1), round(length * rate))
            for own, length in zip(copies, found["seconds"], strict=True)
        ]
        if name == "num_frames":
            return [self._rows.framing.num_frames(count, rate) for count in samples]
        return samples if name == "num_samples" else np.array(samples) / rate

    @cached_property
    def _entries(self) -> Any:
        return read_audio(self._root, self.chunk.audio)

    @cached_property
    def _of_entries(self) -> Columns:
        decoding, entries = self._entries
        recordings = [recording_name(it.source) for it in entries]
        return {
            "speed": [1] * len(entries),
            "sample_rate": [decoding.sample_rate] * len(entries),
            "audio_path": recordings,
            "recording": recordings,
            "recording_start": [it.span.start for it in entries],
        }

    @cached_property
    def _metadata(self) -> Columns:
        return metadata_columns([fields for _, _, fields in self.labels])

    @cached_property
    def _brought(self) -> pa.Table:
        return read_columns(self._root, self.chunk, self._rows.brought)

    @cached_property
    def _index(self) -> tuple[Columns, list[Any]]:
        assert self.record is not None
        return read_index_columns(self.record)

    @cached_property
    def _qualities(self) -> dict[str, list[float | None]]:
        assert self.record is not None
        return read_qualities(self.record)

    @cached_property
    def _places(self) -> pa.Array:
        """Of each entry in the index; null for a reject."""
        places, positions = np.full(self.chunk.size, -1), list(self._index[0]["position"])
        places[positions] = np.arange(len(positions))
        return pa.array(places, mask=places < 0)

    @cached_property
    def _audio(self) -> Columns:
        """As if no copy were made, so that they name the user's own file."""
        (decoding, entries), found = self._entries, self._index[0]
        entries = [entries[at] for at in found["position"]]
        spans, no_copy = [it.span for it in entries], list[str | None]([None] * len(entries))
        channels = [decoding.channel if it.channel is None else it.channel for it in spans]
        sources = [it.source for it in entries]
        return audio_columns(sources, spans, channels, no_copy, found | {"is_kept": no_copy})
