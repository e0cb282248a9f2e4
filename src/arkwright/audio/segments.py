"""Cutting spans out of a recording, in one pass and bounded memory."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from arkwright.audio import limits
from arkwright.audio.channels import Channel, instead_of_mix, mono
from arkwright.audio.errors import AudioError, corrupt
from arkwright.audio.recording import Recording, Seekable, Stream, check_length
from arkwright.audio.source import Span
from arkwright.reasons import Reason


class Piece(NamedTuple):
    samples: np.ndarray
    instead_of_mix: int | None
    """The channel taken, where a mix was asked for and would cancel."""


Results = Iterator[tuple[int, Piece | AudioError]]


class _Cut(NamedTuple):
    """A span in samples."""

    number: int
    start: int
    stop: int | None
    channel: Channel


def cut_spans(
    recording: Recording, spans: Sequence[Span], channel: Channel, max_seconds: float
) -> Results:
    """Yield a piece or an error per span. A fault of the whole recording is raised."""
    cuts = []
    for number, span in enumerate(spans):
        try:
            cuts.append(_to_cut(number, span, channel, recording))
        except AudioError as error:
            yield number, error
    if isinstance(recording, Seekable):
        yield from _cut_seekable(recording, cuts, max_seconds)
    else:
        yield from _cut_stream(recording, cuts, max_seconds)


def _to_cut(number: int, span: Span, default: Channel, recording: Recording) -> _Cut:
    start, end, rate = span.start, span.end, recording.sample_rate
    latest = limits.MAX_RECORDING_SECONDS + limits.MAX_OVERSHOOT_SECONDS
    if not (0 <= start <= latest and (end is None or start < end <= latest)):
        raise AudioError(f"no segment runs from {start} s to {end} s", Reason.BAD_SEGMENT)
    channel = default if span.channel is None else span.channel
    if channel != "mix" and not 0 <= channel < recording.channels:
        problem = f"there is no channel {channel}: it has {recording.channels}, counted from 0"
        raise AudioError(problem, Reason.BAD_CHANNEL)
    # Kaldi rounds halves up; Python's round() would take them to the even sample.
    stop = None if end is None else int(end * rate + 0.5)
    return _Cut(number, int(start * rate + 0.5), stop, channel)


def _checked_stop(cut: _Cut, length: int, rate: int, max_seconds: float) -> int:
    """Where the cut ends in a recording of `length` samples."""
    if length == 0:
        raise AudioError("there are no samples in it")
    stop = length if cut.stop is None else cut.stop
    if cut.start >= length or stop - length > limits.MAX_OVERSHOOT_SECONDS * rate:
        edge, sample = ("starts", cut.start) if cut.start >= length else ("ends", stop)
        raise AudioError(
            f"the segment {edge} at {sample / rate:.3f} s in a recording of {length / rate:.3f} s",
            Reason.BAD_SEGMENT,
        )
    stop = min(stop, length)
    if (stop - cut.start) / rate > max_seconds:
        raise AudioError(f"it lasts over {max_seconds:g} s", Reason.TOO_LONG)
    if stop - cut.start > limits.MAX_CLIP_SAMPLES:
        problem = f"over {limits.MAX_CLIP_SAMPLES:,} samples in one piece; cut it into segments"
        raise AudioError(problem, Reason.OVER_LIMIT)
    return stop


def _cut_seekable(recording: Seekable, cuts: list[_Cut], max_seconds: float) -> Results:
    check_length(recording.length, recording.sample_rate)
    for cut in sorted(cuts, key=lambda cut: cut.start):
        try:
            stop = _checked_stop(cut, recording.length, recording.sample_rate, max_seconds)
            yield cut.number, _piece([recording.read(cut.start, stop)], cut.channel)
        except AudioError as error:
            yield cut.number, error


def _cut_stream(stream: Stream, cuts: list[_Cut], max_seconds: float) -> Results:
    rate = stream.sample_rate
    longest = math.ceil(min(max_seconds * rate, limits.MAX_CLIP_SAMPLES)) + 1

    def settled_at(cut: _Cut) -> int:
        """How many samples decide the cut's fate; one without an end is by then too long."""
        return cut.start + longest if cut.stop is None else max(cut.stop, cut.start + 1)

    cuts = sorted(cuts, key=settled_at, reverse=True)
    earliest_start = list(accumulate((cut.start for cut in cuts), min))
    recent = _RecentAudio({cut.channel for cut in cuts})
    while cuts:
        block = next(stream.blocks, None)
        if block is not None:
            recent.append(block)
            check_length(recent.end, rate)
        while cuts and (block is None or settled_at(cuts[-1]) <= recent.end):
            cut = cuts.pop()
            try:
                stop = _checked_stop(cut, recent.end, rate, max_seconds)
                yield cut.number, _piece(recent.take(cut.start, stop, cut.channel), "mix")
            except AudioError as error:
                yield cut.number, error
        if cuts:
            recent.forget_before(max(earliest_start[len(cuts) - 1], recent.end - longest))


class _RecentAudio:
    """The latest blocks of a stream, reduced to the channels that are wanted. A mix needs all."""

    def __init__(self, channels: set[Channel]) -> None:
        self._channels = channels
        self._blocks: deque[tuple[int, int, dict[Channel, np.ndarray]]] = deque()
        self.end = 0

    def append(self, frames: np.ndarray) -> None:
        start, self.end = self.end, self.end + len(frames)
        wanted = {c: frames if c == "mix" else mono(frames, c)[:, None] for c in self._channels}
        self._blocks.append((start, self.end, wanted))

    def forget_before(self, position: int) -> None:
        while self._blocks and self._blocks[0][1] <= position:
            self._blocks.popleft()

    def take(self, start: int, stop: int, channel: Channel) -> list[np.ndarray]:
        return [
            block[channel][max(start - first, 0) : stop - first]
            for first, last, block in self._blocks
            if first <= stop and start < last
        ]


def _piece(blocks: list[np.ndarray], channel: Channel) -> Piece:
    alone = instead_of_mix(blocks) if channel == "mix" and blocks[0].shape[1] > 1 else None
    parts = [mono(block, channel if alone is None else alone) for block in blocks]
    return Piece(_in_range(parts[0] if len(parts) == 1 else np.concatenate(parts)), alone)


def _in_range(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.int16 or not len(samples):
        return samples
    peak = max(float(samples.max()), -float(samples.min()))
    if not math.isfinite(peak):
        raise corrupt("some samples are NaN or infinite")
    if peak > limits.MAX_FLOAT_PEAK:
        raise AudioError(f"float samples reach {peak:g}, where full scale is 1; rescale the audio")
    return samples.clip(-1, 1) if peak > 1 else samples
