"""A split's folder: the rejects, then the accepted pairs as arrays, with their statistics."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.config.parallel import PairFilterOptions
from arkwright.hashing import digest
from arkwright.manifest.rejects import check_rejects, reject_lines
from arkwright.parallel.chunks import begin_array, read_encoded, save_array, sides_of
from arkwright.parallel.plan import PairPlan, chunk_records, fitted_name
from arkwright.parallel.statistics import find_in_training, histogram, ratio_histogram
from arkwright.parallel.verdicts import Verdicts
from arkwright.store.facts import EncodedPairs, PairVocabularies
from arkwright.store.job import Job
from arkwright.text.parallel.arrays import id_type
from arkwright.text.saved import encode_settings

logger = logging.getLogger(__name__)
_EXAMPLES = 3


@dataclass(frozen=True)
class PairSplitSettings:
    cleaned: str
    fitted: str
    encoded: str
    filter: PairFilterOptions | None
    max_rejected: float


class PairSplit:
    def __init__(self, job: Job[PairSplitSettings], plan: Path, fit_on: list[Path]) -> None:
        self._job, self._plan, settings = job, PairPlan(plan), job.settings
        self._name = f"{plan.parent.name}/{plan.stem}"
        fitted = fitted_name(fit_on)
        self._fitted = job.use(job.root / settings.fitted.format(fitted=fitted))
        self._encoded = chunk_records(job.root, settings.encoded, [plan], fitted)
        self._cleaned = self._cleaned_in([plan])
        self._sides = self._cleaned[0][1]
        for record in self._encoded:
            job.use(record)
        self._verdicts = Verdicts([it for it, _ in self._cleaned], self._encoded, self._sides)
        if settings.filter is not None:
            self._verdicts.apply(settings.filter)
        self._kept = self._verdicts.kept

    def write_rejects(self, path: Path) -> None:
        rejects = self._verdicts.rejects(self._plan)
        self._job.write_lines(path, reject_lines(rejects, ascii_only=True))

    def write_pairs(
        self,
        rejects: Path,
        training: list[Path],
        *,
        index: Path,
        ids: list[Path],
        offsets: list[Path],
        info: Path,
        statistics: Path,
    ) -> None:
        """`training` has the plans to compare with. `ids` has a file for each side."""
        job, read, fitted = self._job, len(self._kept), self._fitted.found(PairVocabularies)
        counts = check_rejects(rejects, self._name, read, job.settings.max_rejected, "pairs")
        save_array(job, index, np.flatnonzero(self._kept))
        lengths = {side: of_all[self._kept] for side, of_all in self._verdicts.lengths.items()}
        sides = {
            side: self._write_side(side, lengths[side], fitted["vocabularies"][side], *files)
            for side, *files in zip(lengths, ids, offsets, strict=True)
        }
        accepted = len(lengths["src"])
        described = {
            "pairs": accepted,
            "sides": self._sides,
            "vocabularies": fitted["vocabularies"],
            "vocabulary_checksum": fitted["vocabulary_checksum"],
            "checksum": digest(list(job.record.files.values())),
        }
        job.write(info, encode_settings(described))
        figures = {
            "read": read,
            "accepted": accepted,
            "rejects": counts,
            "src": sides["src"],
            "trg": sides.get("trg"),
            "ratios": ratio_histogram(*lengths.values()) if "trg" in sides else None,
            "overlap": self._overlap(training) if training else None,
        }
        job.write_lines(statistics, [json.dumps(figures)])
        job.record.facts = EncodedPairs(
            read=read,
            accepted=accepted,
            rejects=counts,
            tokens=sum(side["tokens"] for side in sides.values()),
            unknown=sum(side["unknown"] for side in sides.values()),
        )

    def _cleaned_in(self, plans: list[Path]) -> list[tuple[Path, list[str]]]:
        records = chunk_records(self._job.root, self._job.settings.cleaned, plans)
        return [(record, sides_of(self._job, record)) for record in records]

    def _write_side(
        self, side: str, lengths: np.ndarray, marks: dict[str, Any], ids: Path, offsets: Path
    ) -> dict[str, Any]:
        bounds = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=bounds[1:])
        save_array(self._job, offsets, bounds)
        tokens, unknown = int(bounds[-1]), 0
        with self._job.create(ids) as output:
            begin_array(output, id_type(marks["size"]), tokens)
            for part in self._kept_ids(side):
                unknown += int(np.count_nonzero(part == marks["unknown"]))
                output.write(part)
        return {
            "vocabulary": marks["size"],
            "tokens": tokens,
            "unknown": unknown,
            "lengths": histogram(lengths),
        }

    def _kept_ids(self, side: str) -> Iterable[np.ndarray]:
        for record, rows in zip(self._encoded, self._verdicts.rows, strict=True):
            sentences = read_encoded(record, side)
            yield sentences.ids[np.repeat(self._kept[rows], sentences.lengths)]

    def _overlap(self, training: list[Path]) -> dict[str, Any]:
        found = find_in_training(self._cleaned, self._cleaned_in(training))
        counts = {kind: int(np.count_nonzero(rows & self._kept)) for kind, rows in found.items()}
        shared = np.flatnonzero(self._kept & np.any(list(found.values()), axis=0))
        examples = [self._plan.place(int(index)) for index in shared[:_EXAMPLES]]
        if examples:
            words = {"src": "sources", "trg": "targets", "pairs": "whole pairs"}
            listed = ", ".join(f"{words[kind]}: {count:,}" for kind, count in counts.items())
            logger.warning(
                f"Split {self._name} shares text with training ({listed}), such as {examples[0]}."
            )
        return {**counts, "examples": examples}
