"""Which pairs of a split are kept, and why each of the others is not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from arkwright.config.parallel import PairFilterOptions
from arkwright.manifest.rejects import Reject
from arkwright.parallel.chunks import read_encoded, read_faults, read_hashes
from arkwright.parallel.plan import PairPlan
from arkwright.reasons import Reason

_KEPT, _FAULTY, _TOO_SHORT, _TOO_LONG, _BAD_RATIO, _DUPLICATE = range(6)


class Verdicts:
    """Holds a few numbers per pair, and none of the text."""

    def __init__(self, cleaned: list[Path], encoded: list[Path], sides: list[str]) -> None:
        self._cleaned, self._sides = cleaned, sides
        self.lengths = {}
        for side in sides:
            parts = [read_encoded(record, side).lengths for record in encoded]
            self.lengths[side] = np.concatenate(parts)
        bounds = np.cumsum([0, *map(len, parts)]).tolist()
        self.rows = list(map(slice, bounds, bounds[1:]))
        """Each chunk's place among the split's pairs."""
        self._codes = np.full(bounds[-1], _KEPT, np.uint8)
        self._originals = np.empty(0, np.int64)
        for record, rows in zip(cleaned, self.rows, strict=True):
            self._codes[rows][list(read_faults(record))] = _FAULTY

    @property
    def kept(self) -> np.ndarray:
        return self._codes == _KEPT

    def apply(self, limits: PairFilterOptions) -> None:
        source, target = self.lengths["src"], self.lengths[self._sides[-1]]
        shorter, longer = np.minimum(source, target), np.maximum(source, target)
        self._codes[self.kept & (shorter < limits.min_tokens)] = _TOO_SHORT
        self._codes[self.kept & (longer > limits.max_tokens)] = _TOO_LONG
        if limits.max_ratio is not None:
            ratios = longer / np.maximum(shorter, 1)
            self._codes[self.kept & (ratios > limits.max_ratio)] = _BAD_RATIO
        if limits.drop_duplicates:
            self._drop_duplicates()

    def rejects(self, plan: PairPlan) -> Iterator[Reject]:
        originals = iter(self._originals)
        for record, rows in zip(self._cleaned, self.rows, strict=True):
            faults = read_faults(record)
            for row in np.flatnonzero(self._codes[rows]).tolist():
                index = rows.start + row
                if row in faults:
                    reason, detail = faults[row]
                elif self._codes[index] == _DUPLICATE:
                    reason, detail = Reason.DUPLICATE, f"same as {plan.place(int(next(originals)))}"
                else:
                    reason, detail = self._by_length(index)
                yield Reject(str(index), reason, detail, plan.place(index))

    def _by_length(self, index: int) -> tuple[Reason, str]:
        reasons = {_TOO_SHORT: Reason.TOO_SHORT, _TOO_LONG: Reason.TOO_LONG}
        counts = " and ".join(f"{self.lengths[side][index]} {side}" for side in self._sides)
        return reasons.get(self._codes[index], Reason.BAD_RATIO), f"{counts} tokens"

    def _drop_duplicates(self) -> None:
        whole = "pairs" if len(self._sides) == 2 else "src"
        hashes = np.concatenate([read_hashes(one, self._sides)[whole] for one in self._cleaned])
        kept = np.flatnonzero(self.kept)
        _, first, group = np.unique(hashes[kept], return_index=True, return_inverse=True)
        originals = kept[first][group]
        self._codes[kept[originals != kept]] = _DUPLICATE
        self._originals = originals[originals != kept]
