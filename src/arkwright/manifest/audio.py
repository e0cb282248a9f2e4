"""The samples of a manifest's row."""

import math
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xxhash

from arkwright.audio.convert import convert, to_int16
from arkwright.audio.decode import Clip, read_clip
from arkwright.audio.source import AudioSource, Span
from arkwright.errors import ArkwrightError
from arkwright.manifest.moved import find_stored
from arkwright.manifest.reader import Row

# What the functions here need of a row.
AUDIO_COLUMNS = [
    *("key", "duration", "num_samples", "sample_rate", "speed", "source_rate", "audio_hash"),
    *("shard", "audio_offset", "audio_size", "audio_path", "start", "end", "channel"),
]


def read_samples(root: Path, row: Row, seconds: float = math.inf) -> np.ndarray:
    """The first `seconds` of a row's audio, from its shard or else from its source."""
    if row["shard"] is not None:
        source, span, speed = _in_shard(root, row), Span(), 1.0
    elif row["audio_path"] is not None:
        (source, span), speed = _in_source(root, row), row["speed"]
    else:
        (source, span), speed = _as_commanded(root, row["wav_entry"]), row["speed"]
    if row["duration"] > seconds:
        span = span._replace(end=span.start + seconds * speed)
    clip = read_clip(source, span)
    return convert(clip.samples, clip.sample_rate, row["sample_rate"], speed)


def has_lossless_shard(root: Path, row: Row) -> bool:
    return row["shard"] is not None and read_clip(_in_shard(root, row)).codec in ("wav", "flac")


def decode_again(root: Path, row: Row, wav_scp: Callable[[str], str]) -> np.ndarray:
    """Exactly what the workflow made of the source, which must be as it was then.

    `wav_scp` gives a key's value in that table; it is called only where the manifest falls short.
    """
    path = row["audio_path"] and find_stored(root, row["audio_path"])
    is_copy = path and Path(path).is_relative_to(root / "store/audio")
    # A copy was rounded to 16 bits, and the workflow resampled what it had before that.
    if not path or (is_copy and row["source_rate"] * row["speed"] != row["sample_rate"]):
        clip = read_clip(*_as_commanded(root, wav_scp(row["key"])))
    else:
        clip = read_clip(*_in_source(root, row))
    _check_unchanged(clip, row)
    return convert(clip.samples, clip.sample_rate, row["sample_rate"], row["speed"])


def read_original(root: Path, row: Row) -> Clip:
    """The row's audio at its source's rate. It needs the column `wav_entry` too."""
    if row["audio_path"] is None and row["wav_entry"] is None:
        raise ArkwrightError("no list names its original")
    where = _in_source(root, row) if row["audio_path"] else _as_commanded(root, row["wav_entry"])
    _check_unchanged(clip := read_clip(*where), row)
    return clip


def _check_unchanged(clip: Clip, row: Row) -> None:
    found = xxhash.xxh3_64_hexdigest(to_int16(clip.samples).tobytes()), clip.sample_rate
    if found != (row["audio_hash"], row["source_rate"]):
        raise ArkwrightError("its recording has changed since the results were made")


def _in_shard(root: Path, row: Row) -> AudioSource:
    return AudioSource(find_stored(root, row["shard"]), row["audio_offset"], row["audio_size"])


def _in_source(root: Path, row: Row) -> tuple[AudioSource, Span]:
    span = Span(row["start"] or 0.0, row["end"], row["channel"])
    return AudioSource(find_stored(root, row["audio_path"])), span


def _as_commanded(root: Path, command: str) -> tuple[AudioSource, Span]:
    """What `PYTHON -m arkwright wav --NAME=VALUE... PATH |` would decode. Nothing is run."""
    try:
        _, _, _, _, *flags, path, _ = shlex.split(command)
        given = dict(flag.removeprefix("--").split("=") for flag in flags)
        offset, size = int(given.get("offset", 0)), int(given["size"]) if "size" in given else None
        source = AudioSource(find_stored(root, path), offset, size)
        if "row" in given:
            source = AudioSource.in_cell(source.location, int(given["row"]), int(given["column"]))
        start, end = float(given.get("start", 0)), float(given["end"]) if "end" in given else None
        channel = None if given.get("channel", "mix") == "mix" else int(given["channel"])
    except (KeyError, ValueError):
        raise ArkwrightError("its line in wav.scp is not as the workflow wrote it") from None
    return source, Span(start, end, channel)
