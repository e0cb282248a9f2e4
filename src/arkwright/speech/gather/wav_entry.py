"""How Kaldi gets at an utterance's samples where no WAV shard holds them."""

import os
import shlex
from typing import NamedTuple

from arkwright.audio.source import AudioSource, Span
from arkwright.errors import ArkwrightError


class Original(NamedTuple):
    source: AudioSource
    span: Span
    channel: int | str | None
    kept: str | None
    """The store's copy of it."""
    is_kaldi_wav: bool


def wav_entry(
    python: str, in_shard: AudioSource | None, original: Original, rate: int, speed: float
) -> str:
    """The source file if Kaldi would read it right, or else a command that prints the WAV."""
    source, span, channel, kept, is_kaldi_wav = original
    if speed == 1 and is_kaldi_wav:
        return absolute(source.location)
    if in_shard:
        source, span, speed, channel = in_shard, Span(), 1.0, None
    elif source.is_command or not source.location.isprintable():
        if not kept:
            raise ArkwrightError(
                f"wav.scp cannot give the audio of {source.location!a} without a copy of it. "
                "Set `raw_lists: true`, or write shards with the codec wav or flac."
            )
        source, span, channel = AudioSource(kept), Span(), None
    place = {"offset": source.offset or None, "size": source.size}
    if source.is_cell:
        place = dict(zip(("row", "column"), source.cell, strict=True))
    options = {
        **place,
        "start": span.start or None,
        "end": span.end,
        "channel": channel,
        "sample-rate": rate,
        "speed": None if speed == 1 else speed,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return f"{shlex.join([python, '-m', 'arkwright', 'wav', *flags, absolute(source.location)])} |"


def absolute(path: str) -> str:
    """As `os.path.abspath`, which would take `link/..` to mean the link's own folder."""
    if ".." not in path:
        return os.path.normpath(path) if path.startswith("/") else os.path.abspath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
