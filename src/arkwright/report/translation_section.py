"""The translation splits: a table of all, then the lengths and ratios of each."""

from arkwright.report.markup import Content, figures, tag
from arkwright.report.overview import overview, rejected, split_sections
from arkwright.report.plots import histogram
from arkwright.report.results import PairSplit
from arkwright.report.survey.distribution import from_tally
from arkwright.report.wording import percent

_HEADER = ["Pairs", "Source tokens", "Target tokens", "Rejected", "Unknown tokens"]


def translation_section(splits: list[PairSplit]) -> Content:
    return [overview(splits, _HEADER, _row), split_sections(splits, _describe)]


def _row(split: PairSplit) -> list[str]:
    sides = split.sides
    unknown, tokens = (sum(side[key] for side in sides.values()) for key in ("unknown", "tokens"))
    return [
        f"{split.accepted:,}",
        *(f"{sides[name]['tokens']:,}" if name in sides else "–" for name in ("source", "target")),
        rejected(split),
        percent(unknown, tokens),
    ]


def _describe(split: PairSplit) -> Content:
    totals, plots = [("Pairs", f"{split.accepted:,}")], []
    for name, side in split.sides.items():
        totals.append((f"{name.title()} tokens", f"{side['tokens']:,}"))
        totals.append((f"{name.title()} vocabulary", f"{side['vocabulary']:,}"))
        lengths = from_tally(side["lengths"])
        plots.append(histogram(f"{name.title()} length", lengths, "tokens", "sentence"))
    ratios = from_tally(split.ratios or [], finest=0.1)
    plots.append(
        histogram("Length ratio", ratios, "target tokens per source token (capped at 4)", "pair")
    )
    return [figures(totals), tag("div.cards.filled", plots)]
