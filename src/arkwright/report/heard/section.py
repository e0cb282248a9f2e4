"""What `templates/recognition.html` shows."""

import heapq
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from arkwright.manifest.reader import read_batches, read_schema
from arkwright.manifest.rejects import Place, read_placed_rejects
from arkwright.reasons import Reason
from arkwright.report.heard.worst import (
    PLAYED_SECONDS,
    Mismatch,
    error_rates,
    mismatches,
    worst_of,
)
from arkwright.report.results import SpeechFacts
from arkwright.report.survey.distribution import Distribution, distribution
from arkwright.report.survey.manifest import EXAMPLES
from arkwright.store.facts import Segmented

_ORIGINS = {"given": "as given", "aligned": "given, and aligned", "model": "model-labelled"}


class Loss(NamedTuple):
    recording: str
    seconds: float
    chiefly: str


class SplitHeard(NamedTuple):
    name: str
    cut: Segmented
    losses: list[Loss]
    """The recordings that lost the most, silence apart."""
    unspoken: list[Place]
    """The longest passages."""
    origins: dict[str, float]
    """Seconds by the origin of their text."""
    error_rates: Distribution | None


class Section(NamedTuple):
    splits: list[SplitHeard]
    worst: list[Mismatch]
    played_seconds: int = PLAYED_SECONDS


def section(root: Path, splits: list[SpeechFacts]) -> Section:
    found, suspects = [], []
    for split in splits:
        rates, worst = error_rates(root, split.name)
        suspects += worst
        losses, unspoken = _left_out(split.folder / "rejects.jsonl") if split.cut else ([], [])
        origins, spread = _origins(split), distribution(rates)
        found.append(SplitHeard(split.name, split.cut, losses, unspoken, origins, spread))
    return Section(found, mismatches(root, worst_of(suspects)))


def _left_out(rejects: Path) -> tuple[list[Loss], list[Place]]:
    lost: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    unspoken: list[Place] = []
    for reject, place in read_placed_rejects(rejects):
        if place.start is None or place.end is None:
            unspoken = heapq.nlargest(EXAMPLES, [*unspoken, place], lambda it: len(it.text or ""))
        elif reject.reason not in (Reason.NO_SPEECH, Reason.NOT_SELECTED):
            lost[place.recording][reject.reason] += place.end - place.start
    losses = (
        Loss(name, sum(of.values()), max(of, key=of.__getitem__)) for name, of in lost.items()
    )
    return heapq.nlargest(EXAMPLES, losses, lambda it: it.seconds), unspoken


def _origins(split: SpeechFacts) -> dict[str, float]:
    manifest, seconds = split.folder / "manifest.parquet", defaultdict[str, float](float)
    if "text_origin" not in read_schema(manifest).names:
        return {}
    nearest = min(split.speeds, key=lambda speed: abs(speed - 1))
    for batch in read_batches(manifest, ["text_origin", "speed", "original_duration"]):
        for row in batch.to_pylist():
            if row["speed"] == nearest:
                seconds[_ORIGINS.get(row["text_origin"], "no text")] += row["original_duration"]
    return dict(seconds)
