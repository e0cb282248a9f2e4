"""Where things go in a plot. Positions are percentages, so lettering keeps its size."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from arkwright.report.survey.distribution import ticks


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    finest: float = 0

    def place(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low)

    def marks(self, most: int) -> Iterator[tuple[float, str]]:
        for value in ticks(self.low, self.high, most, self.finest):
            power = sum(abs(value) >= 1000**power for power in (1, 2, 3))
            yield self.place(value), f"{value / 1000**power:g}{('', 'k', 'M', 'G')[power]}"


def cmvn_curves(
    sums: np.ndarray, global_sums: np.ndarray | None, across: str
) -> Iterator[tuple[Axis, Axis, list[str]]]:
    """For mean and deviation: the axes, and the points of a split and, if others, of the whole."""
    is_all = global_sums is None or np.allclose(global_sums, sums)
    both = np.array([sums] if is_all else [sums, global_sums])
    means, squares = (both[:, :, :-1] / both[:, :1, -1:]).swapaxes(0, 1)
    deviations = np.sqrt(np.maximum(squares - means**2, 0))
    x = Axis(across, 0, max(means.shape[1] - 1, 1), 1)
    for unit, lines in (("mean", means), ("deviation", deviations)):
        margin = 0.08 * float(np.ptp(lines)) or 1.0
        y = Axis(unit, float(lines.min()) - margin, float(lines.max()) + margin)
        points = [
            " ".join(f"{x.place(at):.1f},{100 - y.place(of):.1f}" for at, of in enumerate(line))
            for line in lines.tolist()
        ]
        yield x, y, points


def largest(amounts: Mapping[str, float], most: int) -> list[tuple[str, float]]:
    """The last of the `most` may stand for all the rest."""
    ranked = sorted(amounts.items(), key=lambda item: (-item[1], item[0]))
    if len(ranked) > most:
        rest = ranked[most - 1 :]
        ranked[most - 1 :] = [(f"{len(rest):,} others", sum(amount for _, amount in rest))]
    return ranked
