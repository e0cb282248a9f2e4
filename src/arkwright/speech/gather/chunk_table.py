"""A chunk's rows of the manifest: its plan, joined with what decoding found."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.audio.source import AudioSource, Span
from arkwright.features.options import FeatureOptions
from arkwright.manifest.fields import CATEGORIES
from arkwright.manifest.schema import SCHEMA
from arkwright.speech.chunk.index import Measured, kept_path, read_index, shard_path
from arkwright.speech.gather.wav_entry import absolute, wav_entry
from arkwright.speech.metadata import extra_json
from arkwright.speech.plan.files import Chunk, perturbed, read_audio, read_labels, read_part
from arkwright.store.names import PARTS

_PLACEMENT = ("shard", "shard_offset", "shard_size", "audio_offset", "audio_size")


@dataclass(frozen=True)
class TableSettings:
    absolute_root: str
    working_directory: str
    codec: str | None
    """Of the shards, if there are any."""
    python: str | None
    """What `wav.scp` runs, if there are no WAV shards."""
    framing: FeatureOptions


def chunk_table(root: Path, chunk: Chunk, record: Path, settings: TableSettings) -> pa.Table:
    """In the order of decoding, with each utterance's copies together."""
    rows = list(_rows(root, chunk, record, settings))
    table = pa.Table.from_pylist([row for _, row in rows], SCHEMA)
    if chunk.columns is not None:
        added = pq.ParquetFile(root / PARTS / chunk.columns).read()
        added = added.take(pa.array([position for position, _ in rows], pa.int64()))
        for field, column in zip(added.schema, added.columns, strict=True):
            table = table.append_column(field, column)
    return table


def _rows(
    root: Path, chunk: Chunk, record: Path, settings: TableSettings
) -> Iterator[tuple[int, dict[str, Any]]]:
    decoding, entries = read_audio(root, chunk.audio)
    labels, sources = read_labels(root, chunk.labels), read_part(root, chunk.sources)
    rate, shards = decoding.sample_rate, dict[int, str]()
    for measured, copies in read_index(record).accepted:
        at = measured.position
        (key, source, span), (speaker, text, fields) = entries[at], labels[at]
        kept = os.path.abspath(kept_path(root, chunk.audio, at)) if measured.is_kept else None
        channel = decoding.channel if span.channel is None else span.channel
        original = {
            "text": text,
            "sample_rate": rate,
            "original_key": key,
            "original_speaker": speaker,
            "source": _valid_unicode(sources[at]),
            **(_metadata(fields) if fields else {}),
            **_audio(source, span, channel, kept, measured),
        }
        for speed, num_samples, placement in copies:
            row = original | {
                "key": perturbed(key, speed),
                # As in Kaldi, an utterance of unknown speaker is a speaker of its own.
                "speaker": perturbed(speaker or key, speed),
                "duration": num_samples / rate,
                "num_samples": num_samples,
                "num_frames": settings.framing.num_frames(num_samples, rate),
                "speed": speed,
            }
            if placement is not None:
                if placement.shard not in shards:
                    shards[placement.shard] = os.path.abspath(shard_path(record, placement.shard))
                row.update(zip(_PLACEMENT, (shards[placement.shard], *placement[1:]), strict=True))
            if settings.python is not None:
                row["wav_entry"] = wav_entry(
                    settings.python, settings.codec, row, source, span, channel, measured
                )
            yield at, row


def _metadata(fields: dict[str, Any]) -> dict[str, str | None]:
    columns = {name: str(fields[name]) for name in CATEGORIES if name in fields}
    return {**columns, "extra": extra_json(fields), "fields": json.dumps(fields)}


def _audio(
    source: AudioSource, span: Span, channel: int | Literal["mix"], kept: str | None, of: Measured
) -> dict[str, Any]:
    end = round(span.start + of.seconds, 7)
    if span.end is not None and abs(span.end - end) <= 1 / of.sample_rate:
        end = span.end
    is_segment = kept is None and (span.start != 0 or span.end is not None)
    recording = f"{source.location} |" if source.is_command else absolute(source.location)
    if not (source.is_command or source.is_whole_file):
        recording += f":{source.offset}"
    if of.instead_of_mix is not None:
        channel = of.instead_of_mix
    return {
        "audio_path": kept or recording,
        "start": span.start if is_segment else None,
        "end": end if is_segment else None,
        "channel": None if kept or of.channels == 1 else 0,
        "source_codec": of.codec,
        "source_rate": of.sample_rate,
        "source_channels": of.channels,
        "peak": of.peak,
        "clipped": of.clipped,
        "audio_hash": of.audio_hash,
        "recording": _valid_unicode(recording),
        "recording_start": span.start,
        "recording_end": end,
        "recording_channel": None if channel == "mix" or of.channels == 1 else channel,
        "original_duration": of.seconds,
    }


def _valid_unicode(path: str) -> str:
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()
