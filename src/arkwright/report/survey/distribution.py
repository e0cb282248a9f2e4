"""Histograms with round bins, small enough to keep for any number of splits."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

_MOST_BINS = 40
_LARGEST_PLOTTED, _NARROWEST = 1e15, 1e-9


class Distribution(NamedTuple):
    counts: list[int]
    """The last bin also holds whatever lies beyond it."""
    width: float
    least: float
    median: float
    most: float
    start: float = 0

    @property
    def end(self) -> float:
        return self.start + len(self.counts) * self.width


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... (or their tenths, and so on) that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * (1 - 1e-9))


def distribution(
    values: np.ndarray, weights: np.ndarray | None = None, finest: float = 0.001
) -> Distribution | None:
    if not len(values):
        return None
    quantile = partial(np.quantile, weights=weights, method="inverted_cdf")
    least, middle, upper, nearly_all, most = quantile(values, [0, 0.5, 0.75, 0.99, 1]).tolist()
    median = (middle - quantile(-values, 0.5)) / 2
    # A few outliers must not squeeze all the rest into one bar.
    top = min(most, max(min(1.5 * nearly_all, 5 * upper), finest))
    width = round_step(max(top / _MOST_BINS, finest))
    bins = (np.minimum(values, top) / width + 1e-6).astype(np.int64)
    counts = np.bincount(bins, weights).astype(np.int64).tolist()
    return Distribution(counts, width, least, float(median), most)


def spread(values: np.ndarray) -> Distribution | None:
    """For numbers of any sign and size, whose bins start at the least of them."""
    values = values[np.abs(values) < _LARGEST_PLOTTED]
    if not len(values):
        return None
    least, nearly_all, most = np.quantile(values, [0, 0.99, 1], method="inverted_cdf").tolist()
    extent = min(most - least, 1.5 * (nearly_all - least)) or most - least
    finest = 1 if (values == values.round()).all() else _NARROWEST * max(abs(least), 1)
    width = round_step(max(extent / _MOST_BINS, finest))
    start = math.floor(least / width + 1e-6) * width
    bins = ((np.minimum(values, least + extent) - start) / width + 1e-6).astype(np.int64)
    return Distribution(
        np.bincount(bins).tolist(), width, least, float(np.median(values)), most, start
    )


def from_tally(tally: list[list[float]], finest: float = 1) -> Distribution | None:
    """From pairs of a value and its count, as jobs record them."""
    values, weights = np.array(tally, np.float64).reshape(-1, 2).T
    return distribution(values, weights, finest)


def ticks(low: float, high: float, most: int, finest: float = 0) -> list[float]:
    """Round values from `low` to `high`, with at most `most` steps between them."""
    step = round_step(max((high - low) / most, finest))
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [round(index * step, 12) for index in range(first, last + 1)]
