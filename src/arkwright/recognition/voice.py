"""Finds speech with Silero VAD, and cuts a recording at its pauses."""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from arkwright.reasons import Reason
from arkwright.recognition.models.loading import require_extra
from arkwright.recognition.words import SAMPLE_RATE, Cutting, LeftOut, Piece, Word

Span = tuple[float, float]

# All in milliseconds. The detector is late for soft beginnings, and early for soft ends.
_MARGIN = 200
# The first ends a piece that is long enough, and the second ends any.
_PAUSE, _LONG_PAUSE = 1000, 2000


class _Run(NamedTuple):
    """Unbroken speech with its margins, and the pause before it, in milliseconds."""

    start: int
    end: int
    pause: int


def detector_version() -> str:
    require_extra()
    return version("silero-vad")


def find_speech(samples: np.ndarray) -> list[Span]:
    """Where mono samples at 16 kHz, from -1 to 1, hold speech, in seconds and with no margin."""
    detector = load_detector()
    import torch
    from silero_vad import get_speech_timestamps

    sound = torch.tensor(samples, dtype=torch.float32)
    # By default, a word of under a quarter of a second would count as silence.
    found = get_speech_timestamps(sound, detector, speech_pad_ms=0, min_speech_duration_ms=100)
    return [(one["start"] / SAMPLE_RATE, one["end"] / SAMPLE_RATE) for one in found]


@cache
def load_detector() -> Any:
    require_extra()
    import torch

    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    torch.set_num_threads(threads)  # That import sets it to 1 for the whole process.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return load_silero_vad()


def cut_by_voice(
    speech: Iterable[Span],
    duration: float,
    min_seconds: float,
    max_seconds: float,
    heard: Sequence[Word] = (),
) -> Cutting:
    """Pieces without text, cut at the longest pauses.

    Speech that is too long and has no pause is cut between the words `heard`, if there are any.
    """
    total, least, most = round(duration * 1000), round(min_seconds * 1000), int(max_seconds * 1000)
    gaps = [
        (round(500 * (one.end + other.start)), other.start - one.end)
        for one, other in pairwise(heard)
    ]
    runs = [
        part for run in _runs(speech, total, most) for part in _divided(run, max(most, 1), gaps)
    ]

    def seconds(time: int) -> float:
        return duration if time == total else time / 1000

    cutting, done = Cutting([], []), 0.0
    for first, last in _groups(runs, least, most):
        start, end = seconds(first), seconds(last)
        if start > done:
            cutting.left_out.append(LeftOut(done, start, Reason.NO_SPEECH, "no voice was found"))
        if last - first < least:
            detail = f"{end - start:.2f} s of speech; segment.min_seconds is {min_seconds:g}"
            cutting.left_out.append(LeftOut(start, end, Reason.TOO_SHORT, detail))
        else:
            cutting.pieces.append(Piece(start, end))
        done = end
    if done < duration:
        cutting.left_out.append(LeftOut(done, duration, Reason.NO_SPEECH, "no voice was found"))
    return cutting


def _runs(speech: Iterable[Span], total: int, most: int) -> Iterator[_Run]:
    spans = [(max(round(start * 1000), 0), min(round(end * 1000), total)) for start, end in speech]
    spans = [(start, end) for start, end in spans if start < end]
    # Neighbours share a pause equally, but at either end of the recording there is no neighbour.
    for at, (start, end) in enumerate(spans):
        before = start - spans[at - 1][1] if at else 2 * start
        after = spans[at + 1][0] - end if at + 1 < len(spans) else 2 * (total - end)
        # Margins take all of a short pause, and never make speech too long that would fit.
        room = (most - (end - start)) // 2 if end - start <= most else most
        early, late = (
            min(half if half <= 1.5 * _MARGIN else _MARGIN, room)
            for half in ((before + 1) // 2, after // 2)
        )
        yield _Run(start - early, end + late, before)


def _divided(run: _Run, most: int, gaps: list[tuple[int, float]]) -> Iterator[_Run]:
    """Cut in the middle third, at the widest of the `gaps` (time, width), until the parts fit."""
    if run.end - run.start <= most:
        yield run
        return
    third = max((run.end - run.start) // 3, 1)
    near = gaps[bisect_left(gaps, (run.start + third,)) : bisect_left(gaps, (run.end - third,))]
    cut = max(near, key=lambda gap: gap[1])[0] if near else (run.start + run.end) // 2
    yield from _divided(run._replace(end=cut), most, gaps)
    yield from _divided(_Run(cut, run.end, 0), most, gaps)


def _groups(runs: list[_Run], least: int, most: int) -> Iterator[tuple[int, int]]:
    """Split at the longest pause that leaves both sides long enough, and again on each side."""
    firsts = [at for at, run in enumerate(runs) if not at or run.pause > _LONG_PAUSE]
    waiting = list(pairwise([*firsts, len(runs)]))[::-1]
    while waiting:
        first, last = waiting.pop()
        start, end = runs[first].start, runs[last - 1].end
        choices = (
            (
                min(runs[at - 1].end - start, end - runs[at].start) >= least,
                runs[at].pause,
                -abs(first + last - 2 * at),
                at,
            )
            for at in range(first + 1, last)
        )
        both_fit, pause, _, at = max(choices, default=(False, 0, 0, 0))
        if end - start > most or (both_fit and pause > _PAUSE):
            waiting += [(at, last), (first, at)]
        else:
            yield start, end
