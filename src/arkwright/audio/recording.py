"""What a decoder offers: frames at any position, or a stream of blocks from the start.

Frames are arrays of samples x channels, int16 for 16-bit audio and otherwise float32.
"""

from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

import numpy as np

from arkwright.audio import limits
from arkwright.audio.errors import AudioError
from arkwright.audio.quirks import Quirk
from arkwright.reasons import Reason

BLOCK_FRAMES = 1 << 16


class Seekable(NamedTuple):
    codec: str
    sample_rate: int
    channels: int
    length: int
    read: Callable[[int, int], np.ndarray]
    """The frames from a start up to a stop."""
    quirks: Set[Quirk] = frozenset()


class Stream(NamedTuple):
    """Lossy audio, where a seek would change the samples, or audio of unknown length."""

    codec: str
    sample_rate: int
    channels: int
    blocks: Iterator[np.ndarray]
    quirks: Set[Quirk] = frozenset()
    """Those met so far: it grows as blocks are read."""
    timed_blocks: Iterator[np.ndarray] | None = None
    """The same audio on its container's clock, if it has one. Only one of the two can be read."""
    stated_seconds: float | None = None
    """How long its container says that it is, which may be a guess."""


Recording = Seekable | Stream


def check_format(sample_rate: int, channels: int) -> None:
    if sample_rate <= 0 or channels <= 0:
        raise AudioError(f"the header gives {channels} channels at {sample_rate} Hz")
    if channels > limits.MAX_CHANNELS:
        problem = f"{channels} channels; the limit is {limits.MAX_CHANNELS}"
        raise AudioError(problem, Reason.OVER_LIMIT)
    if not limits.MIN_SAMPLE_RATE <= sample_rate <= limits.MAX_SAMPLE_RATE:
        allowed = f"{limits.MIN_SAMPLE_RATE:,} to {limits.MAX_SAMPLE_RATE:,} Hz"
        raise AudioError(f"a rate of {sample_rate:,} Hz is outside {allowed}", Reason.OVER_LIMIT)


def is_nearly_whole(promised: int, present: int, header: int, bytes_per_second: int) -> bool:
    """Whether a size of samples is too large only by a moment, or by counting the header."""
    missing = promised - present
    # RIFF's own size leaves out the first 8 bytes.
    counts_header = missing in (header, header - 8)
    moment = min(limits.MAX_MISSING_SECONDS * bytes_per_second, limits.MAX_MISSING_SHARE * promised)
    return counts_header or missing <= moment


def check_length(length: int, sample_rate: int) -> None:
    if length > limits.MAX_RECORDING_SECONDS * sample_rate:
        problem = f"the recording lasts over {limits.MAX_RECORDING_SECONDS / 3600:g} hours"
        raise AudioError(problem, Reason.OVER_LIMIT)
