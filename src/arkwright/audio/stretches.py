"""A recording of unknown length as overlapping stretches, in bounded memory."""

import sys
from collections.abc import Callable
from typing import TypeVar

from arkwright.audio.decode import AudioError, Channel, Clip, read_clips
from arkwright.audio.limits import MAX_RECORDING_SECONDS
from arkwright.audio.source import AudioSource, Span
from arkwright.reasons import Reason

T = TypeVar("T")
STEP_SECONDS, LONGEST_SECONDS = 300, 310
# The same sample as 0, but a span that starts here is not whole, and so follows the clock.
_START_OF_CLOCK = sys.float_info.min


def map_stretches(
    measure: Callable[[Clip], T], source: AudioSource, channel: Channel, follows_clock: bool
) -> list[tuple[Span, T]]:
    """Each stretch, in order, with what `measure` makes of it. Raises AudioError.

    The last has no end. A recording that needs several always follows its container's clock.
    """
    only = Span(_START_OF_CLOCK if follows_clock else 0.0)
    [(_, clip)] = read_clips(source, [only], channel, LONGEST_SECONDS)
    if isinstance(clip, Clip):
        return [(only, measure(clip))]
    if clip.reason != Reason.TOO_LONG:
        raise clip
    # Only decoding tells which is the last, so each is asked for both with and without an end.
    starts = range(0, MAX_RECORDING_SECONDS, STEP_SECONDS)
    spans = [
        span
        for start in starts
        for span in (Span(start or _START_OF_CLOCK), Span(start, start + LONGEST_SECONDS))
    ]
    found: dict[int, T | AudioError] = {
        number: it if isinstance(it, AudioError) else measure(it)
        for number, it in read_clips(source, spans, channel, LONGEST_SECONDS)
    }
    stretches: list[tuple[Span, T]] = []
    for number, span in enumerate(spans):
        result = found[number]
        if not isinstance(result, AudioError):
            stretches.append((span, result))
            if span.end is None:
                break
        elif span.end is not None or result.reason != Reason.TOO_LONG:
            raise result
    return stretches
