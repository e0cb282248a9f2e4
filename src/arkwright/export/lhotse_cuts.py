"""A split's rows as the lines of a Lhotse CutSet."""

import json
import shlex
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.formats.tables import read_keyed
from arkwright.hashing import stable_hash
from arkwright.manifest.reader import read_batches
from arkwright.speech.gather.rows import read_rows

_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_LABELS = {"text": "text", "lang": "language", "gender": "gender"}
_CUSTOM = ("task", "emotion", "text_origin")
_COLUMNS = [
    *("key", "num_samples", "sample_rate", "num_frames"),
    *("speaker", "original_speaker", "extra", *_LABELS, *_CUSTOM),
]

Source = tuple[str, str]


def shard_sources(manifest: Path) -> Iterator[Source]:
    """A command seeks, where Lhotse's `X.tar/MEMBER` reads every header of the tar for each cut."""
    for shard, offset, size in read_rows(manifest, "shard", "audio_offset", "audio_size"):
        yield "command", f"tail -c +{offset + 1} {shlex.quote(shard)} 2>/dev/null | head -c {size}"


def file_sources(manifest: Path, paths: dict[str, str]) -> Iterator[Source]:
    return (("file", paths[key]) for (key,) in read_rows(manifest, "key"))


def cut_lines(
    manifest: Path, sources: Iterable[Source], features: dict[str, Any] | None
) -> Iterator[tuple[str, bytes]]:
    """Each key with its line. `features` is what all the cuts' features have in common."""
    rows = (row for batch in read_batches(manifest, _COLUMNS) for row in batch.to_pylist())
    scp = manifest.with_name("feats.scp")
    places = (place for _, _, place in read_keyed(scp)) if features else repeat("")
    for (row, source), place in zip(zip(rows, sources, strict=True), places, strict=bool(features)):
        yield row["key"], f"{_JSON.encode(_cut(row, source, features, place))}\n".encode()


def in_random_order(
    lines: Iterable[tuple[str, bytes]], seed: int, scratch: Path
) -> Iterator[bytes]:
    """Lhotse's samplers shuffle only within a buffer, and keys sort by speed and speaker."""
    ranks, bounds = array("Q"), array("Q", [0])
    with tempfile.TemporaryFile(dir=scratch) as file:
        for key, line in lines:
            ranks.append(stable_hash(seed, "cuts", key))
            bounds.append(bounds[-1] + file.write(line))
        for at in np.argsort(ranks, kind="stable"):
            file.seek(bounds[at])
            yield file.read(bounds[at + 1] - bounds[at])


def _cut(
    row: dict[str, Any], source: Source, features: dict[str, Any] | None, place: str
) -> dict[str, Any]:
    key, samples, rate = row["key"], row["num_samples"], row["sample_rate"]
    recording = {
        "id": key,
        "sources": [{"type": source[0], "channels": [0], "source": source[1]}],
        "sampling_rate": rate,
        "num_samples": samples,
        "duration": samples / rate,
        "channel_ids": [0],
    }
    if features:
        # Lhotse derives the frame count from the duration, so a cut ends with its last frame.
        shift = round(features["frame_shift"] * rate)
        if (samples + shift // 2) // shift != row["num_frames"]:
            samples = row["num_frames"] * shift
    span = {"start": 0, "duration": samples / rate}
    supervision = {"id": key, "recording_id": key, **span, "channel": 0, **_labels(row)}
    cut = {"id": key, **span, "channel": 0, "supervisions": [supervision], "recording": recording}
    if features:
        cut["features"] = {
            **features,
            **span,
            "num_frames": row["num_frames"],
            "sampling_rate": rate,
            "storage_type": "kaldiio",
            "storage_path": place,
            "storage_key": key,
            "recording_id": key,
            "channels": 0,
        }
    return cut | {"type": "MonoCut"}


def _labels(row: dict[str, Any]) -> dict[str, Any]:
    labels = {name: row[column] for column, name in _LABELS.items() if row[column] is not None}
    if row["original_speaker"] is not None:
        labels["speaker"] = row["speaker"]
    # Lhotse takes an object among custom fields for one of its own manifests.
    extra = json.loads(row["extra"]) if row["extra"] else {}
    custom = {name: _JSON.encode(it) if isinstance(it, dict) else it for name, it in extra.items()}
    custom |= {name: row[name] for name in _CUSTOM if row.get(name) is not None}
    return labels | {"custom": custom} if custom else labels
