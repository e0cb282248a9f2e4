"""Reading mono clips from recordings of any supported format."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import NamedTuple

import numpy as np

from arkwright.audio.decoders.detect import open_recording
from arkwright.audio.errors import AudioError
from arkwright.audio.segments import Channel, cut_spans
from arkwright.audio.source import AudioSource, Span
from arkwright.audio.window import Window, open_window

__all__ = ["AudioError", "Channel", "Clip", "decode_bytes", "read_clip", "read_clips"]

_WHOLE = Span()
Encoded = bytes | memoryview
"""A whole audio file."""


class Clip(NamedTuple):
    samples: np.ndarray
    """Mono and maybe read-only: int16 for one channel of 16-bit audio, else float32 in [-1, 1]."""
    sample_rate: int
    channels: int
    """How many the source has."""
    codec: str


def read_clips(
    source: AudioSource | Encoded,
    spans: Sequence[Span],
    channel: Channel = "mix",
    max_seconds: float = math.inf,
) -> Iterator[tuple[int, Clip | AudioError]]:
    """Yield each span's index once, in any order, with its clip or the reason it has none.

    The recording is decoded once. A fault of the machine, such as a failing disk, raises OSError.
    """
    opener: AbstractContextManager[Window]
    if isinstance(source, AudioSource):
        preload = any(span.start == 0 and span.end is None for span in spans)
        opener, is_command = open_window(source, preload), source.is_command
    else:
        opener, is_command = nullcontext(Window.of(source)), False
    waiting = set(range(len(spans)))
    try:
        with opener as window, ExitStack() as resources:
            recording = open_recording(window, resources, known_complete=is_command)
            facts = recording.sample_rate, recording.channels, recording.codec
            for index, cut in cut_spans(recording, spans, channel, max_seconds):
                waiting.remove(index)
                yield index, _at(source, cut) if isinstance(cut, AudioError) else Clip(cut, *facts)
    except AudioError as error:
        for index in sorted(waiting):
            yield index, _at(source, error)


def read_clip(source: AudioSource | Encoded, span: Span = _WHOLE, channel: Channel = "mix") -> Clip:
    """One clip; raises AudioError."""
    [(_, result)] = read_clips(source, [span], channel)
    if isinstance(result, AudioError):
        raise result
    return result


def decode_bytes(data: Encoded, channel: Channel = "mix") -> Clip:
    return read_clip(data, _WHOLE, channel)


def _at(source: AudioSource | Encoded, error: AudioError) -> AudioError:
    if not isinstance(source, AudioSource):
        return error
    suffix = " |" if source.is_command else f":{source.offset}" if source.offset else ""
    return AudioError(f"{source.location}{suffix}: {error}", error.reason)
