"""One pass over a split's manifest, which keeps only histograms, totals and a few rows."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from arkwright.hashing import stable_hash
from arkwright.manifest.reader import Row, numbers, read_batches
from arkwright.report.survey.checks import CHECKS, Measures, measure
from arkwright.report.survey.distribution import distribution
from arkwright.report.wording import audio_format

EXAMPLES = 5
SAMPLES = 3
PREVIEW_SECONDS = 10
_FEW_SPEAKERS = 6
_GROUPS = ("speaker", "lang", "task")


@dataclass
class Suspects:
    count: int = 0
    worst: list[tuple[float, Row]] = field(default_factory=list)


class Survey:
    """Each utterance counts once, at its original length, however many speed copies it has."""

    def __init__(self, manifest: Path, speeds: list[float], seed: int) -> None:
        self.suspects = {check: Suspects() for check in CHECKS}
        self.formats: Counter[tuple[str, int, int]] = Counter()
        """Utterances by codec, sample rate and channels."""
        self.groups: dict[str, dict[str, float]] = {name: defaultdict(float) for name in _GROUPS}
        """Seconds by speaker, language and task, where those are known."""
        self._seed, self._drawn = seed, list[tuple[tuple[bool, int], Row]]()
        speed = min(speeds, key=lambda speed: abs(speed - 1))
        seconds, rates = [], []
        for batch in read_batches(manifest):
            rows = np.flatnonzero(numbers(batch, "speed") == speed)
            if len(rows):
                measures = Measures(*(values[rows] for values in measure(batch)))
                self._add(batch, rows, measures)
                seconds.append(measures.seconds)
                rates.append(measures.rate[measures.letters > 0])
        self.seconds = float(sum(part.sum() for part in seconds))
        self.durations = distribution(np.concatenate(seconds))
        self.rates = distribution(np.concatenate(rates))
        self.named_formats = {audio_format(*kind): count for kind, count in self.formats.items()}
        self.samples = [row for _, row in self._drawn]
        speakers = self.groups.pop("speaker")
        self.speakers = len(speakers)
        self.speaker_minutes = distribution(np.array(list(speakers.values())) / 60)
        self.few_speakers = speakers if len(speakers) <= _FEW_SPEAKERS else None
        """Seconds by speaker, if there are too few for a histogram."""

    def _add(self, batch: pa.RecordBatch, rows: np.ndarray, measures: Measures) -> None:
        places, seconds = rows.tolist(), measures.seconds.tolist()

        def column(name: str) -> Iterable[Any]:
            return map(batch[name].to_pylist().__getitem__, places)

        keys = list(column("key"))
        rates, channels = (numbers(batch, f"source_{of}")[rows] for of in ("rate", "channels"))
        formats = zip(column("source_codec"), rates.tolist(), channels.tolist(), strict=True)
        self.formats.update(formats)
        for name, totals in self.groups.items():
            if batch[name].null_count < len(batch):
                for key, value, length in zip(keys, column(name), seconds, strict=True):
                    # An utterance of unknown speaker is listed as a speaker of its own.
                    if value is not None and (name != "speaker" or value != key):
                        totals[value] += length
        for check, found in self.suspects.items():
            is_suspect = check.select(measures)
            found.count += int(is_suspect.sum())
            badness = check.badness(measures)[is_suspect].tolist()
            _keep_highest(found.worst, EXAMPLES, zip(badness, rows[is_suspect], strict=True), batch)
        # Samples that can be played whole come first, so that they match their transcripts.
        merits = (
            (length <= PREVIEW_SECONDS, -stable_hash(self._seed, key))
            for key, length in zip(keys, seconds, strict=True)
        )
        _keep_highest(self._drawn, SAMPLES, zip(merits, places, strict=True), batch)


def _keep_highest(
    kept: list[tuple[Any, Row]], most: int, scored: Iterable[tuple[Any, int]], batch: pa.RecordBatch
) -> None:
    """`scored` has places in `batch`. Only those that may be kept are made into rows."""
    highest = partial(heapq.nlargest, most, key=lambda pair: pair[0])
    kept[:] = highest(
        kept + [(score, batch.slice(at, 1).to_pylist()[0]) for score, at in highest(scored)]
    )
