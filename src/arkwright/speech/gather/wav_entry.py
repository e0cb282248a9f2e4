"""How Kaldi gets at an utterance's samples where no WAV shard holds them."""

import os
import shlex
from typing import Any

from arkwright.audio.source import AudioSource, Span
from arkwright.speech.chunk.index import Measured


def wav_entry(
    python: str,
    codec: str | None,
    row: dict[str, Any],
    source: AudioSource,
    span: Span,
    channel: int | str | None,
    measured: Measured,
) -> str:
    """The source file if Kaldi would read it right, or else a command that prints the WAV."""
    speed = row["speed"]
    if speed == 1 and measured.is_kaldi_wav:
        return absolute(source.location)
    if codec == "flac":
        source = AudioSource(row["shard"], row["audio_offset"], row["audio_size"])
        span, speed, channel = Span(), 1.0, None
    elif source.is_command or not source.location.isprintable():
        source, span, channel = AudioSource(row["audio_path"]), Span(), None
    options = {
        "offset": source.offset or None,
        "size": source.size,
        "start": span.start or None,
        "end": span.end,
        "channel": channel,
        "sample-rate": row["sample_rate"],
        "speed": None if speed == 1 else speed,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return f"{shlex.join([python, '-m', 'arkwright', 'wav', *flags, absolute(source.location)])} |"


def absolute(path: str) -> str:
    """As `os.path.abspath`, which would take `link/..` to mean the link's own folder."""
    if ".." not in path:
        return os.path.abspath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
