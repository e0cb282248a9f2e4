"""What a condition made of some rows, and why."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Part(NamedTuple):
    """One of the conditions that AND joins, with the columns that it reads."""

    text: str
    columns: list[tuple[str, pa.Array]]

    def values(self, row: int) -> str:
        return ", ".join(_shown(name, column[row]) for name, column in self.columns)


class Verdict(NamedTuple):
    holds: np.ndarray
    is_unknown: np.ndarray
    """Neither true nor false, for a missing value."""
    parts: list[Part]
    failed: np.ndarray
    """Where it does not hold, the number of the first part that does not."""

    def explain(self, rows: np.ndarray) -> list[str]:
        parts = (self.parts[number] for number in self.failed[rows].tolist())
        return [f"{it.text} ({it.values(at)})" for it, at in zip(parts, rows.tolist(), strict=True)]


def _shown(name: str, value: pa.Scalar) -> str:
    return f"{name} = {value.as_py()!r:.80}" if value.is_valid else f"{name} is missing"
