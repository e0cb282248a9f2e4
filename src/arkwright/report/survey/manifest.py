"""One pass over a split's manifest, which keeps only histograms, totals and a few rows."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from arkwright.hashing import stable_hashes
from arkwright.manifest.reader import Row, numbers, read_batches, read_rows_at, read_schema
from arkwright.report.survey.checks import CHECKS, OPTIONAL_COLUMNS, Measures, measure
from arkwright.report.survey.columns import added_columns
from arkwright.report.survey.distribution import distribution
from arkwright.report.survey.repeats import Repeats
from arkwright.report.wording import audio_format

EXAMPLES = 5
SAMPLES = 3
PREVIEW_SECONDS = 10
_FEW_SPEAKERS = 6
_GROUPS = ("speaker", "lang", "task")
_COLUMNS = [
    *("key", "text", "duration", "speed", "peak", "clipped", *_GROUPS),
    *("source_codec", "source_rate", "source_channels", "audio_hash"),
]


@dataclass
class Suspects:
    count: int = 0
    worst: list[tuple[float, Row]] = field(default_factory=list)


@dataclass
class Duplicates:
    count: int
    """Utterances that repeat an earlier one."""
    largest: list[tuple[int, list[Row]]]
    """A group's size, and its first two rows."""


class Survey:
    """Each utterance counts once, at its original length, however many speed copies it has."""

    def __init__(self, manifest: Path, speeds: list[float], seed: int) -> None:
        self.suspects = {check: Suspects() for check in CHECKS}
        self.formats: Counter[tuple[str, int, int]] = Counter()
        """Utterances by codec, sample rate and channels."""
        self.groups: dict[str, dict[str, float]] = {name: defaultdict(float) for name in _GROUPS}
        """Seconds by speaker, language and task, where those are known."""
        self._seed, self._drawn = seed, list[tuple[int, int]]()
        self._worst = {check: list[tuple[float, int]]() for check in CHECKS}
        self._repeats = {"audio": Repeats(), "text": Repeats()}
        optional = [it for it in OPTIONAL_COLUMNS if it in read_schema(manifest).names]
        self.filled: set[str] = set()
        """The optional columns that hold any value."""
        speed = min(speeds, key=lambda speed: abs(speed - 1))
        seconds, rates, start = [], [], 0
        for batch in read_batches(manifest, _COLUMNS + optional):
            self.filled.update(it for it in optional if batch[it].null_count < len(batch))
            rows = np.flatnonzero(numbers(batch, "speed") == speed)
            if len(rows):
                measures = Measures(*(values[rows] for values in measure(batch)))
                self._add(batch, start, rows, measures)
                seconds.append(measures.seconds)
                rates.append(measures.rate[measures.letters > 0])
            start += len(batch)
        self.seconds = float(sum(part.sum() for part in seconds))
        self.durations = distribution(np.concatenate(seconds))
        self.rates = distribution(np.concatenate(rates))
        self.named_formats = {audio_format(*kind): count for kind, count in self.formats.items()}
        self.columns = added_columns(manifest, speed)
        repeats = {kind: it.summary(EXAMPLES) for kind, it in self._repeats.items()}
        wanted = [at for _, at in chain(self._drawn, *self._worst.values())]
        wanted += [at for _, groups in repeats.values() for it in groups for at in it.rows]
        shown = read_rows_at(manifest, wanted)
        self.duplicates = {
            kind: Duplicates(count, [(it.size, [shown[at] for at in it.rows]) for it in groups])
            for kind, (count, groups) in repeats.items()
        }
        """By the kind that `select.unique` takes."""
        self.samples = [shown[at] for _, at in self._drawn]
        for check, worst in self._worst.items():
            self.suspects[check].worst = [(badness, shown[at]) for badness, at in worst]
        speakers = self.groups.pop("speaker")
        self.speakers = len(speakers)
        self.speaker_minutes = distribution(np.array(list(speakers.values())) / 60)
        self.few_speakers = speakers if len(speakers) <= _FEW_SPEAKERS else None
        """Seconds by speaker, if there are too few for a histogram."""

    def _add(self, batch: pa.RecordBatch, start: int, rows: np.ndarray, measures: Measures) -> None:
        places, seconds = rows.tolist(), measures.seconds.tolist()

        def column(name: str) -> list[Any]:
            values = batch[name].to_pylist()
            return values if len(places) == len(values) else [values[at] for at in places]

        keys = column("key")
        rates, channels = (numbers(batch, f"source_{of}")[rows] for of in ("rate", "channels"))
        formats = zip(column("source_codec"), rates.tolist(), channels.tolist(), strict=True)
        self.formats.update(formats)
        for name, totals in self.groups.items():
            if batch[name].null_count < len(batch):
                for key, value, length in zip(keys, column(name), seconds, strict=True):
                    # An utterance of unknown speaker is listed as a speaker of its own.
                    if value is not None and (value != key or name != "speaker"):
                        totals[value] += length
        self._repeats["audio"].add(column("audio_hash"), start + rows)
        texts = map(str.casefold, filter(None, column("text")))
        self._repeats["text"].add(texts, start + rows[measures.letters > 0])
        for check, found in self.suspects.items():
            is_suspect = check.select(measures)
            found.count += int(is_suspect.sum())
            badness = check.badness(measures)[is_suspect]
            _keep_highest(self._worst[check], EXAMPLES, badness, start + rows[is_suspect])
        # Samples that can be played whole come first, so that they match their transcripts.
        hashes = np.fromiter(stable_hashes(self._seed, keys), np.uint64, len(keys))
        is_long = (measures.seconds > PREVIEW_SECONDS).astype(np.int64)
        merits = -((is_long << 62) + (hashes >> 2).astype(np.int64))
        _keep_highest(self._drawn, SAMPLES, merits, start + rows)


def _keep_highest(kept: list[Any], most: int, scores: np.ndarray, rows: np.ndarray) -> None:
    """As pairs of a score and a row's number. Of equals, the first."""
    best = (-scores).argsort(kind="stable")[:most]
    pairs = zip(scores[best].tolist(), rows[best].tolist(), strict=True)
    kept[:] = heapq.nlargest(most, [*kept, *pairs], key=lambda pair: pair[0])
