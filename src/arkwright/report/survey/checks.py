"""What is suspect in an accepted utterance, judged from its manifest row alone."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from arkwright.manifest.measures import count_letters
from arkwright.manifest.reader import numbers

_SILENT_DBFS = -50
_CLIPPED_SHARE = 0.001
_FASTEST, _SLOWEST = 35, 2.5
# One short word may well fill a fraction of a second, or stand alone in a few seconds.
_FEWEST_LETTERS, _FEWEST_SECONDS = 10, 3


class Level(IntEnum):
    FIX = 0
    CHECK = 1
    NOTE = 2


class Measures(NamedTuple):
    """Of each row's source audio, whatever the row's speed."""

    seconds: np.ndarray
    peak: np.ndarray
    clipped: np.ndarray
    letters: np.ndarray
    rate: np.ndarray
    """Letters per second; NaN without a transcript."""


class Check(NamedTuple):
    level: Level
    title: str
    advice: str
    select: Callable[[Measures], np.ndarray]
    badness: Callable[[Measures], np.ndarray]
    describe: Callable[[float], str]
    """Puts a badness into words."""
    needs_text: bool = False


def measure(batch: pa.RecordBatch) -> Measures:
    seconds = numbers(batch, "duration") * numbers(batch, "speed")
    letters = count_letters(batch)
    clipped = numbers(batch, "clipped") / (seconds * numbers(batch, "source_rate"))
    rate = np.where(letters > 0, letters / seconds, np.nan)
    return Measures(seconds, numbers(batch, "peak"), clipped, letters, rate)


def describe_peak(peak: float) -> str:
    return f"peak {round(20 * math.log10(peak))} dBFS" if peak else "all samples are zero"


CHECKS = (
    Check(
        Level.FIX,
        "Silent audio",
        f"The loudest sample is under {_SILENT_DBFS} dBFS. Remove these, or if the speech is on "
        "another channel, set `audio.channel`.",
        lambda of: of.peak < 10 ** (_SILENT_DBFS / 20),
        lambda of: -of.peak,
        lambda badness: describe_peak(-badness),
    ),
    Check(
        Level.FIX,
        "Transcript too long for its audio",
        f"Nobody says over {_FASTEST} letters a second. The audio may be cut short, or the text "
        "may belong to another recording.",
        lambda of: (of.rate > _FASTEST) & (of.letters >= _FEWEST_LETTERS),
        lambda of: of.rate,
        lambda badness: f"{badness:,.0f} letters/s",
        needs_text=True,
    ),
    Check(
        Level.CHECK,
        "Transcript too short for its audio",
        f"Under {_SLOWEST} letters a second, for {_FEWEST_SECONDS} seconds or more: words may be "
        "missing, or the audio mostly pause. This is to be expected if the texts are labels.",
        lambda of: (of.rate < _SLOWEST) & (of.seconds >= _FEWEST_SECONDS),
        lambda of: -of.rate,
        lambda badness: f"{-badness:.2g} letters/s",
        needs_text=True,
    ),
    Check(
        Level.CHECK,
        "Clipped audio",
        f"Over {_CLIPPED_SHARE:.1%} of the samples are at full scale, which distorts the spectrum. "
        "A little does no harm if the audio that the model will hear is clipped too.",
        lambda of: of.clipped > _CLIPPED_SHARE,
        lambda of: of.clipped,
        lambda badness: f"{badness:.1%} of samples clipped",
    ),
)
