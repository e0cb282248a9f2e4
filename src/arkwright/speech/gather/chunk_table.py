"""A chunk's rows of the manifest: its plan, joined with what decoding found."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from arkwright.audio.source import AudioSource, Span
from arkwright.features.options import FeatureOptions
from arkwright.manifest.fields import CATEGORIES
from arkwright.manifest.heard import at_speeds
from arkwright.manifest.schema import SCHEMA
from arkwright.speech.chunk.index import kept_path, read_index_columns, shard_path
from arkwright.speech.gather.wav_entry import Original, absolute, wav_entry
from arkwright.speech.metadata import extra_json
from arkwright.speech.plan.columns import read_columns
from arkwright.speech.plan.files import Chunk, perturbed, read_audio, read_part

_PLACEMENT = ("shard", "shard_offset", "shard_size", "audio_offset", "audio_size")
Columns = dict[str, Sequence[Any]]


@dataclass(frozen=True)
class TableSettings:
    absolute_root: str
    working_directory: str
    codec: str | None
    """Of the shards, if there are any."""
    python: str | None
    """What `wav.scp` runs, if there are no WAV shards."""
    framing: FeatureOptions
    raw_lists: bool = True


def chunk_table(
    root: Path, chunk: Chunk, record: Path, settings: TableSettings, more: pa.Schema
) -> pa.Table:
    """In the order of decoding, with each utterance's copies together. `more` adds columns."""
    decoding, entries = read_audio(root, chunk.audio)
    found, copies = read_index_columns(record)
    labels, places = read_part(root, chunk.labels), read_part(root, chunk.sources)
    positions, rate = found["position"], decoding.sample_rate
    keys, sources, spans = _columns([entries[at] for at in positions], 3)
    speakers, texts, fields = _columns([labels[at] for at in positions], 3)
    channels = [decoding.channel if it.channel is None else it.channel for it in spans]
    kept = [
        os.path.abspath(kept_path(root, chunk.audio, at))
        if is_kept and settings.raw_lists
        else None
        for at, is_kept in zip(positions, found["is_kept"], strict=True)
    ]
    originals = {
        "text": texts,
        "original_key": keys,
        "original_speaker": speakers,
        "source": [valid_unicode(places[at]) for at in positions],
        **metadata_columns(fields),
        **audio_columns(sources, spans, channels, kept, found),
    }
    # As in Kaldi, an utterance of unknown speaker is a speaker of its own.
    speakers = [speaker or key for speaker, key in zip(speakers, keys, strict=True)]
    columns = _copies(copies, keys, speakers, record, rate, settings.framing)
    owners = np.arange(len(positions)).repeat(len(decoding.speeds))
    if settings.python is not None:
        stored = zip(columns["shard"], columns["audio_offset"], columns["audio_size"], strict=True)
        columns["wav_entry"] = [
            wav_entry(
                settings.python,
                AudioSource(*place) if settings.codec == "flac" else None,
                Original(sources[at], spans[at], channels[at], kept[at], found["is_kaldi_wav"][at]),
                rate,
                speed,
            )
            for at, speed, place in zip(owners.tolist(), columns["speed"], stored, strict=True)
        ]

    def column(field: pa.Field) -> pa.Array:
        if field.name in originals:
            values = pa.array(originals[field.name], field.type)
            return values if len(values) == len(owners) else values.take(owners)
        if field.name in columns:
            return pa.array(columns[field.name], field.type)
        return pa.nulls(len(owners), field.type)

    table = pa.table(list(map(column, SCHEMA)), schema=SCHEMA)
    if more.names:
        added = read_columns(root, chunk, more).take(np.array(positions, np.int64)[owners])
        for field, values in zip(added.schema, added.columns, strict=True):
            if field.name == "words":
                values = at_speeds(values, np.array(columns["speed"], float))
            table = table.append_column(field, values)
    return table


def _columns(rows: Sequence[Sequence[Any]], count: int) -> list[Sequence[Any]]:
    return list(zip(*rows, strict=True)) or [()] * count


def _copies(
    rows: list[Any],
    keys: Sequence[str],
    speakers: Sequence[str],
    record: Path,
    rate: int,
    framing: FeatureOptions,
) -> Columns:
    speeds, samples, placements = _columns([copy for copies in rows for copy in copies], 3)
    prefixes = [perturbed("", speed) for speed, _, _ in (rows[0] if rows else ())]
    unplaced = (None,) * len(_PLACEMENT)
    shards, *offsets = _columns([it or unplaced for it in placements], len(_PLACEMENT))
    paths = {it: os.path.abspath(shard_path(record, it)) for it in set(shards) - {None}}
    frames = {it: framing.num_frames(it, rate) for it in set(samples)}
    return {
        "key": [prefix + key for key in keys for prefix in prefixes],
        "speaker": [prefix + speaker for speaker in speakers for prefix in prefixes],
        "duration": [it / rate for it in samples],
        "num_samples": samples,
        "sample_rate": [rate] * len(samples),
        "num_frames": [frames[it] for it in samples],
        "speed": speeds,
        **dict(zip(_PLACEMENT, (list(map(paths.get, shards)), *offsets), strict=True)),
    }


def metadata_columns(rows: Sequence[dict[str, Any] | None]) -> Columns:
    names = (*CATEGORIES, "extra", "fields")
    known: dict[str, tuple[str | None, ...]] = dict.fromkeys(("None", "{}"), (None,) * len(names))

    def values(fields: Any) -> tuple[str | None, ...]:
        if (spelt := repr(fields)) not in known:
            categories = (str(fields[name]) if name in fields else None for name in CATEGORIES)
            known[spelt] = (*categories, extra_json(fields), json.dumps(fields))
        return known[spelt]

    return dict(zip(names, _columns(list(map(values, rows)), len(names)), strict=True))


def audio_columns(
    sources: Sequence[AudioSource],
    spans: Sequence[Span],
    channels: list[int | Literal["mix"]],
    kept: list[str | None],
    found: Columns,
) -> Columns:
    starts = [span.start for span in spans]
    ends = list(map(_end, spans, found["seconds"], found["sample_rate"]))
    needs_copy = found["is_kept"]
    is_segment = [not (copy or it.is_whole) for copy, it in zip(needs_copy, spans, strict=True)]
    recordings = list(map(partial(_recording, os.path.join(os.getcwd(), "")), sources))
    is_mono = [count == 1 for count in found["channels"]]
    taken = (
        channel if instead is None else instead
        for channel, instead in zip(channels, found["instead_of_mix"], strict=True)
    )
    return {
        "audio_path": [
            copy if is_needed else own
            for copy, is_needed, own in zip(kept, needs_copy, recordings, strict=True)
        ],
        "start": [it if cut else None for it, cut in zip(starts, is_segment, strict=True)],
        "end": [it if cut else None for it, cut in zip(ends, is_segment, strict=True)],
        "channel": [
            None if copy or mono else 0 for copy, mono in zip(needs_copy, is_mono, strict=True)
        ],
        "source_codec": found["codec"],
        "source_rate": found["sample_rate"],
        "source_channels": found["channels"],
        "peak": found["peak"],
        "clipped": found["clipped"],
        "audio_hash": found["audio_hash"],
        "recording": list(map(valid_unicode, recordings)),
        "recording_start": starts,
        "recording_end": ends,
        "recording_channel": [
            None if mono or it == "mix" else it for it, mono in zip(taken, is_mono, strict=True)
        ],
        "original_duration": found["seconds"],
    }


def _end(span: Span, seconds: float, rate: int) -> float:
    end = round(span.start + seconds, 7)
    return span.end if span.end is not None and abs(span.end - end) <= 1 / rate else end


def recording_name(source: AudioSource) -> str:
    """As the column `recording` has it."""
    return valid_unicode(_recording(os.path.join(os.getcwd(), ""), source))


def _recording(here: str, source: AudioSource) -> str:
    location, offset, size, is_command = source
    if is_command:
        return f"{location} |"
    # A `..` in the name of the working directory is no reason to resolve links.
    path = absolute(location if location[0] == "/" or ".." in here else here + location)
    if source.is_cell:
        return f"{path}#{offset}"
    return path if offset == 0 and size is None else f"{path}:{offset}"


def valid_unicode(path: str) -> str:
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()
