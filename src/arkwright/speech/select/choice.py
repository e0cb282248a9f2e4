"""Which rows are still in, why the others went, and what each step cost."""

from collections.abc import Callable, Iterator

import numpy as np

from arkwright.manifest.rejects import Reject
from arkwright.reasons import Reason
from arkwright.speech.select.rows import ChunkRows, Rows
from arkwright.store.facts import SelectionStep

Explain = Callable[[np.ndarray], list[str]]
_IN, _FAILED = -1, -2


class Choice:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.seconds = np.full(len(rows), np.nan)
        """NaN where no audio was opened."""
        self.failures: dict[int, tuple[Reason, str]] = {}
        """What measuring rejected."""
        self._fates = np.full(len(rows), _IN, np.int16)
        self._explainers: list[tuple[str, Explain]] = []
        self._steps: dict[str, list[np.ndarray]] = {}

    @property
    def is_in(self) -> np.ndarray:
        return self._fates == _IN

    @property
    def left(self) -> np.ndarray:
        return np.flatnonzero(self.is_in)

    def drop(self, step: str, numbers: np.ndarray, explain: Explain) -> None:
        """`explain` words the details of any of these rows, once they are written."""
        self._take_out(step, numbers, len(self._explainers))
        self._explainers.append((step, explain))

    def fail(self, failures: dict[int, tuple[Reason, str]]) -> None:
        is_in = self.is_in
        self.failures = {number: it for number, it in failures.items() if is_in[number]}
        self._take_out("decoding", np.fromiter(self.failures, np.int64), _FAILED)

    def rejects(self, part: ChunkRows) -> Iterator[Reject]:
        fates = self._fates[part.span]
        for fate in np.unique(fates[fates != _IN]).tolist():
            places = np.flatnonzero(fates == fate)
            if fate == _FAILED:
                reasons = [self.failures[part.start + at] for at in places.tolist()]
            else:
                step, explain = self._explainers[fate]
                details = explain(part.start + places)
                reasons = [(Reason.NOT_SELECTED, f"{step}: {it}") for it in details]
            for at, reason in zip(places.tolist(), reasons, strict=True):
                yield Reject(part.keys[at], *reason, part.sources[at])

    def steps(self) -> list[SelectionStep]:
        return [
            SelectionStep(
                step=step,
                utterances_in=int(before.sum()),
                utterances_out=int(after.sum()),
                hours_in=self._hours(before),
                hours_out=self._hours(after),
            )
            for step, (before, after) in self._steps.items()
        ]

    def _take_out(self, step: str, numbers: np.ndarray, fate: int) -> None:
        before = self._steps[step][0] if step in self._steps else self.is_in
        self._fates[numbers] = fate
        self._steps[step] = [before, self.is_in]

    def _hours(self, is_counted: np.ndarray) -> float | None:
        total = float(self.seconds[is_counted].sum())
        return None if np.isnan(total) else total / 3600
