"""A container's clock: where its timestamps put the samples, which is where a player does."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import av
import numpy as np

from arkwright.audio import limits
from arkwright.audio.errors import AudioError, corrupt
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import BLOCK_FRAMES
from arkwright.reasons import Reason

Jump = float
"""Seconds by which the clock moves between two samples, forwards or back."""


def other_tracks_start(container: av.container.InputContainer, own: av.AudioStream) -> float | None:
    """When the first other track of video or audio begins. A cover picture is no track."""
    starts = (
        float(track.start_time * track.time_base)
        for track in (*container.streams.video, *container.streams.audio)
        if track.index != own.index and track.start_time is not None and track.time_base
        if not track.disposition & av.stream.Disposition.attached_pic
    )
    return min(starts, default=None)


def with_jumps(
    frames: Iterator[av.AudioFrame], origin: float | None, tolerance: float, restarts: bool
) -> Iterator[av.AudioFrame | Jump]:
    """The frames, and a jump wherever the clock has moved over `tolerance` from their count.

    Where the clock `restarts`, a step back begins a new part, which follows on.
    """
    first = next(frames, None)
    if first is None:
        return
    expected = first.time or 0.0
    if origin is not None and expected - origin > tolerance:
        yield expected - origin
    for frame, following in pairwise(chain([first], frames, [None])):
        assert frame is not None
        time, seconds = frame.time, frame.samples / frame.sample_rate
        if time is not None and abs(time - expected) > tolerance:
            jump = time - expected
            # One stray timestamp moves nothing: the next must bear it out.
            if following is not None and following.time is not None:
                jump = sorted((0.0, jump, following.time - seconds - expected))[1]
            if abs(jump) > tolerance:
                expected += jump
                if jump > 0 or not restarts:
                    yield jump
        expected += seconds
        yield frame


def ignoring_jumps(items: Iterable[np.ndarray | Jump], quirks: set[Quirk]) -> Iterator[np.ndarray]:
    """Every sample, and nothing else."""
    has_begun = False
    for item in items:
        if isinstance(item, np.ndarray):
            has_begun = True
            yield item
        elif item > 0 and has_begun:
            quirks.add(Quirk.GAPS_CLOSED)


def following_jumps(
    items: Iterable[np.ndarray | Jump], rate: int, quirks: set[Quirk]
) -> Iterator[np.ndarray]:
    """Silence for each jump forwards, and samples dropped for each jump back."""
    position = owed = 0
    for item in items:
        if not isinstance(item, np.ndarray):
            _check_jump(item, position / rate)
            forwards = Quirk.GAPS_FILLED if position else Quirk.LATE_START
            quirks.add(forwards if item > 0 else Quirk.OVERLAPS)
            owed += round(item * rate)
            continue
        position += len(item) + owed
        while owed > 0:
            yield np.zeros((min(owed, BLOCK_FRAMES), item.shape[1]), item.dtype)
            owed = max(owed - BLOCK_FRAMES, 0)
        yield item[-owed:]
        owed = min(owed + len(item), 0)
        position -= owed


def _check_jump(jump: Jump, at: float) -> None:
    if jump > limits.MAX_GAP_SECONDS:
        problem = f"its timestamps leap {jump:,.0f} s ahead at {at:.3f} s"
        raise AudioError(f"{problem}; the limit is {limits.MAX_GAP_SECONDS:,} s", Reason.OVER_LIMIT)
    if -jump > limits.MAX_OVERLAP_SECONDS:
        raise corrupt(f"its timestamps go {-jump:,.3f} s back at {at:.3f} s")
