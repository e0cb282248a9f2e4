"""Reading mono clips from recordings of any supported format."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import NamedTuple

import numpy as np

from arkwright.audio.channels import Channel
from arkwright.audio.decoders.detect import open_recording
from arkwright.audio.errors import AudioError
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Recording, Stream
from arkwright.audio.segments import Piece, cut_spans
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
    quirks: tuple[Quirk, ...] = ()
    instead_of_mix: int | None = None
    """The channel taken, where a mix was asked for and would cancel."""


def read_clips(
    source: AudioSource | Encoded,
    spans: Sequence[Span],
    channel: Channel = "mix",
    max_seconds: float = math.inf,
) -> Iterator[tuple[int, Clip | AudioError]]:
    """Yield each span's index once, in any order, with its clip or the reason it has none.

    The recording is decoded once, or twice if it has a clock and is wanted both whole and in
    parts. A fault of the machine, such as a failing disk, raises OSError.
    """
    opener: AbstractContextManager[Window]
    if isinstance(source, AudioSource):
        preload = any(span.is_whole for span in spans)
        opener, is_command = open_window(source, preload), source.is_command
    else:
        opener, is_command = nullcontext(Window.of(source)), False
    waiting = set(range(len(spans)))
    try:
        with opener as window, ExitStack() as resources:
            while waiting:
                recording = open_recording(window, resources, known_complete=is_command)
                recording, indexes = _next_pass(recording, spans, sorted(waiting))
                for index, clip in _clips(recording, spans, indexes, channel, max_seconds):
                    waiting.remove(index)
                    yield index, _at(source, clip) if isinstance(clip, AudioError) else clip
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


def _next_pass(
    recording: Recording, spans: Sequence[Span], waiting: list[int]
) -> tuple[Recording, list[int]]:
    """Times follow a container's clock, whereas a whole recording is just all its samples."""
    if isinstance(recording, Stream) and recording.timed_blocks is not None:
        timed = [index for index in waiting if not spans[index].is_whole]
        if timed:
            return recording._replace(blocks=recording.timed_blocks), timed
    return recording, waiting


def _clips(
    recording: Recording,
    spans: Sequence[Span],
    indexes: list[int],
    channel: Channel,
    max_seconds: float,
) -> Iterator[tuple[int, Clip | AudioError]]:
    """One pass. A fault that it meets is that of its own remaining spans only."""
    left = dict(enumerate(indexes))
    try:
        for number, cut in cut_spans(recording, [spans[i] for i in indexes], channel, max_seconds):
            yield left.pop(number), cut if isinstance(cut, AudioError) else _clip(recording, cut)
    except AudioError as error:
        yield from ((index, error) for index in left.values())


def _clip(recording: Recording, piece: Piece) -> Clip:
    quirks = sorted(recording.quirks)
    if piece.instead_of_mix is not None:
        quirks.append(Quirk.CANCELLING)
    facts = recording.sample_rate, recording.channels, recording.codec
    return Clip(piece.samples, *facts, tuple(quirks), piece.instead_of_mix)


def _at(source: AudioSource | Encoded, error: AudioError) -> AudioError:
    if not isinstance(source, AudioSource):
        return error
    mark = "#" if source.is_cell else ":"
    suffix = " |" if source.is_command else f"{mark}{source.offset}" if source.offset else ""
    return AudioError(f"{source.location}{suffix}: {error}", error.reason)
