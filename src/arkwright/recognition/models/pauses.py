"""Moves the edges of words to the quiet between them.

A CTC model may write a word's first letter 0.15 s after its sound begins, and its last 0.2 s before
that ends. So the gap between two words tells neither whether there is a pause, nor where.
"""

import numpy as np

from arkwright.recognition.words import SAMPLE_RATE, Word

_STEP = 0.01  # Seconds. A frame is two steps long.
_REACH = 0.25  # The most seconds that a word grows by, as what follows may be music.
# In power. A frame is quiet if it is near the gap's quietest, or far below the words' loudest.
_ABOVE_QUIETEST, _FAR_BELOW_LOUDEST = 3, 10**-2.8
# A short gap that never falls to this share of the words' loudest is no pause at all.
_BELOW_LOUDEST = 0.05


def fit_to_pauses(words: list[Word], samples: np.ndarray, slack: float = 0.0) -> list[Word]:
    """`slack` is how many seconds of a pause the model may have counted to a word."""
    size = round(_STEP * SAMPLE_RATE)
    power = np.square(samples[: len(samples) // size * size]).reshape(-1, size).mean(axis=1)
    power[1:] += power[:-1]
    fitted = list(words)
    for at in range(len(words) - 1):
        left, right = words[at : at + 2]
        first = round(max(left.end - slack, (left.start + left.end) / 2) / _STEP)
        last = round(min(right.start + slack, (right.start + right.end) / 2) / _STEP)
        if len(gap := power[first:last]) < 2:
            continue
        loudest = power[round(left.start / _STEP) : round(right.end / _STEP)].max()
        quiet = _longest_quiet(gap, loudest, round((_REACH + slack) / _STEP))
        start, end = (round((first + frame) * _STEP, 2) for frame in quiet)
        if end - start < slack / 2:  # It may be the closure of a consonant inside either word.
            start = end = round((left.end + right.start) / 2, 2)
        start, end = (min(max(time, fitted[at].start), right.end) for time in (start, end))
        fitted[at : at + 2] = fitted[at]._replace(end=start), right._replace(start=end)
    return fitted


def _longest_quiet(power: np.ndarray, loudest: float, reach: int) -> tuple[int, int]:
    quietest = power.min()
    if quietest > loudest * _BELOW_LOUDEST and len(power) <= 2 * reach:
        return (int(power.argmin()),) * 2
    quiet = power <= max(quietest * _ABOVE_QUIETEST, loudest * _FAR_BELOW_LOUDEST)
    quiet[reach:-reach] = True
    runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    # A run must hold the middle of a long gap, or a word would grow by more than its reach.
    fits = (runs[:, 0] <= reach) & (runs[:, 1] >= len(power) - reach)
    first, last = runs[np.argmax(np.diff(runs)[:, 0] + len(power) * fits)]
    return int(first), int(last)
