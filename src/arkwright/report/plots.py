"""Inline SVG plots. Positions are percentages, so lettering keeps its size at any width."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from arkwright.report.markup import Content, quote, tag
from arkwright.report.survey.distribution import Distribution, ticks
from arkwright.report.wording import counted, number, percent

_MOST_SHARES = 6
_LOWEST_BAR = 1.5  # percent: a bin with one item of a million must still show


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    finest: float = 0

    def place(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low)


def histogram(title: str, values: Distribution | None, unit: str, noun: str) -> Markup | None:
    if values is None:
        return None
    x = Axis(unit, 0, values.end, values.width)
    y = Axis(f"{noun}s", 0, max(values.counts) * 1.05, 1)
    bars, step = [], 100 / len(values.counts)
    for at, count in enumerate(values.counts):
        if not count:
            continue
        start, height = at * values.width, max(y.place(count), _LOWEST_BAR)
        is_open = at == len(values.counts) - 1 and values.most >= values.end
        reach = "and over" if is_open else f"to under {number(start + values.width)}"
        bars.append(
            tag(
                "rect.bar.beyond" if is_open else "rect.bar",
                tag("title", f"{number(start)} {reach}: {counted(count, noun)}"),
                **_percents(x=(at + 0.06) * step, y=100 - height, width=0.88 * step, height=height),
            )
        )
    summary = (
        f"median {number(values.median)}, from {number(values.least)} to {number(values.most)}"
    )
    if values.most >= values.end:
        summary += "; the tail is grey"
    return _figure(title, summary, axes(title, x, y, bars))


def curves(title: str, across: str, unit: str, lines: Mapping[str, np.ndarray]) -> Markup:
    """One curve, and maybe a second, dashed, to compare it with."""
    every = np.concatenate(list(lines.values()))
    margin = 0.08 * float(np.ptp(every)) or 1.0
    x = Axis(across, 0, max(len(every) // len(lines) - 1, 1), 1)
    y = Axis(unit, float(every.min()) - margin, float(every.max()) + margin)
    drawn, legend = [], []
    for style, (name, values) in zip(("own", "other"), lines.items(), strict=False):
        points = (f"{x.place(at):.1f},{100 - y.place(of):.1f}" for at, of in enumerate(values))
        drawn.append(tag(f"polyline.{style}", points=" ".join(points)))
        legend.append(tag(f"span.legend.{style}", name))
    return _figure(title, legend, axes(title, x, y, stretched(drawn)))


def shares(title: str, amounts: Mapping[str, float], summary: str) -> Markup:
    """The largest parts of a whole, as labelled bars."""
    ranked = sorted(amounts.items(), key=lambda item: (-item[1], item[0]))
    whole = sum(amounts.values())
    if len(ranked) > _MOST_SHARES:
        ranked, rest = ranked[: _MOST_SHARES - 1], ranked[_MOST_SHARES - 1 :]
        ranked.append((f"{len(rest):,} others", sum(amount for _, amount in rest)))
    rows = (
        tag("li", quote(name, 48), tag("span", percent(amount, whole)), meter(amount, whole))
        for name, amount in ranked
    )
    return _figure(title, summary, tag("ul.shares", rows))


def meter(part: float, whole: float) -> Markup:
    filled = tag("rect.bar", **_percents(width=100 * part / whole if whole else 0, height=100))
    return tag("svg.meter", filled, aria_hidden="true")


def axes(title: str, x: Axis, y: Axis, drawing: Content) -> Markup:
    marks = [tag("text.unit", y.label, x=-38, y=-10)]
    for value in ticks(y.low, y.high, 5, y.finest):
        at = 100 - y.place(value)
        marks.append(tag("line.grid", **_percents(x2=100, y1=at, y2=at)))
        marks.append(tag("text.y", _tick(value), x=-6, dy=4, **_percents(y=at)))
    for value in ticks(x.low, x.high, 7, x.finest):
        at = x.place(value)
        marks.append(tag("line.axis", **_percents(x1=at, x2=at, y1=100, y2=103)))
        marks.append(tag("text.x", _tick(value), dy=17, **_percents(x=at, y=100)))
    marks.append(tag("text.x", x.label, dy=33, **_percents(x=50, y=100)))
    baseline = tag("line.axis", **_percents(x2=100, y1=100, y2=100))
    described = f"{title}: {y.label} by {x.label}"
    return tag("div.plot", tag("svg", marks, drawing, baseline, role="img", aria_label=described))


def stretched(shapes: Iterable[Markup]) -> Markup:
    """Shapes drawn on a square of 100, stretched to fill the plot."""
    return tag("svg", shapes, viewBox="0 0 100 100", preserveAspectRatio="none")


def _figure(title: str, summary: Content, body: Markup) -> Markup:
    return tag("figure.card", tag("figcaption", tag("b", title), tag("small", summary)), body)


def _percents(**values: float) -> dict[str, str]:
    return {name: f"{value:.4g}%" for name, value in values.items()}


def _tick(value: float, scales: Sequence[str] = ("", "k", "M", "G")) -> str:
    if abs(value) >= 1000 and len(scales) > 1:
        return _tick(value / 1000, scales[1:])
    return f"{value:g}{scales[0]}"
