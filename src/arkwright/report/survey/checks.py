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
_TELEPHONE_BAND, _WIDE_RATE = 4500, 16000
_HIGH_ERROR_RATE = 0.3
OPTIONAL_COLUMNS = ("bandwidth", "asr_cer")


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
    source_rate: np.ndarray
    bandwidth: np.ndarray
    """NaN unless it was measured."""
    asr_cer: np.ndarray
    """NaN unless the text was compared with what was heard."""


class Check(NamedTuple):
    level: Level
    title: str
    advice: str
    select: Callable[[Measures], np.ndarray]
    badness: Callable[[Measures], np.ndarray]
    describe: Callable[[float], str]
    """Puts a badness into words."""
    where: str
    """For `select`: it keeps all but the suspects, also when AND joins it to another."""
    needs_text: bool = False
    needs_column: str | None = None
    """One of `OPTIONAL_COLUMNS`."""


def measure(batch: pa.RecordBatch) -> Measures:
    seconds = numbers(batch, "duration") * numbers(batch, "speed")
    letters = count_letters(batch)
    source_rate = numbers(batch, "source_rate")
    clipped = numbers(batch, "clipped") / (seconds * source_rate)
    rate = np.where(letters > 0, letters / seconds, np.nan)
    optional = (
        np.array(batch[name].to_pylist() if name in batch.schema.names else np.nan * seconds, float)
        for name in OPTIONAL_COLUMNS
    )
    return Measures(seconds, numbers(batch, "peak"), clipped, letters, rate, source_rate, *optional)


def describe_peak(peak: float) -> str:
    return f"peak {round(20 * math.log10(peak))} dBFS" if peak else "all samples are zero"


CHECKS = (
    Check(
        Level.FIX,
        "Silent audio",
        f"The loudest sample is under {_SILENT_DBFS} dBFS. If the speech is on another channel, "
        "set `audio.channel`.",
        lambda of: of.peak < 10 ** (_SILENT_DBFS / 20),
        lambda of: -of.peak,
        lambda badness: describe_peak(-badness),
        f"peak >= {10 ** (_SILENT_DBFS / 20):.6f}",
    ),
    Check(
        Level.FIX,
        "Transcript too long for its audio",
        f"Nobody says over {_FASTEST} letters a second. The audio may be cut short, or the text "
        "may belong to another recording.",
        lambda of: (of.rate > _FASTEST) & (of.letters >= _FEWEST_LETTERS),
        lambda of: of.rate,
        lambda badness: f"{badness:,.0f} letters/s",
        f"(letters_per_second > {_FASTEST} AND round(letters_per_second * duration) >= "
        f"{_FEWEST_LETTERS}) IS NOT TRUE",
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
        f"(letters_per_second < {_SLOWEST} AND duration >= {_FEWEST_SECONDS}) IS NOT TRUE",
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
        f"clipped_share <= {_CLIPPED_SHARE}",
    ),
    Check(
        Level.CHECK,
        "Transcript unlike what was heard",
        f"`asr_cer` is {_HIGH_ERROR_RATE} or more: the text is wrong, or the recogniser is. "
        "The section Recognition compares the worst.",
        lambda of: of.asr_cer >= _HIGH_ERROR_RATE,
        lambda of: of.asr_cer,
        lambda badness: f"asr_cer {badness:.2f}",
        f"(asr_cer < {_HIGH_ERROR_RATE} OR asr_cer IS NULL)",
        needs_text=True,
        needs_column="asr_cer",
    ),
    Check(
        Level.NOTE,
        "Narrow-band audio",
        f"These files have a rate of {_WIDE_RATE:,} Hz or more, and next to nothing above "
        f"{_TELEPHONE_BAND:,} Hz. They may have been upsampled from telephone audio.",
        lambda of: (of.bandwidth < _TELEPHONE_BAND) & (of.source_rate >= _WIDE_RATE),
        lambda of: -of.bandwidth,
        lambda badness: f"bandwidth {-badness:,.0f} Hz",
        f"(bandwidth < {_TELEPHONE_BAND} AND source_rate >= {_WIDE_RATE}) IS NOT TRUE",
        needs_column="bandwidth",
    ),
)
