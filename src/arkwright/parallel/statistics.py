"""The figures of `statistics.json` that take more than counting."""

from pathlib import Path

import numpy as np

from arkwright.parallel.chunks import read_hashes

# A cleaned chunk's record, and the sides that it has.
Cleaned = tuple[Path, list[str]]
_LAST_RATIO_IN_TENTHS = 40


def histogram(values: np.ndarray) -> list[tuple[int, int]]:
    counts = np.bincount(values)
    return [(int(value), int(counts[value])) for value in np.flatnonzero(counts)]


def ratio_histogram(source: np.ndarray, target: np.ndarray) -> list[tuple[float, int]]:
    tenths = np.minimum(target * 10 // np.maximum(source, 1), _LAST_RATIO_IN_TENTHS)
    return [(tenth / 10, count) for tenth, count in histogram(tenths)]


def find_in_training(own: list[Cleaned], training: list[Cleaned]) -> dict[str, np.ndarray]:
    """For `src`, `trg` and `pairs`: which of our rows the training chunks hold too."""
    parts = [read_hashes(*chunk) for chunk in own]
    distinct = {
        kind: np.unique(np.concatenate([part[kind] for part in parts]), return_inverse=True)
        for kind in parts[0]
    }
    found = {kind: np.zeros(len(hashes), bool) for kind, (hashes, _) in distinct.items()}
    for chunk in training:
        for kind, theirs in read_hashes(*chunk).items():
            if kind in distinct:
                ours = distinct[kind][0]
                places = np.minimum(np.searchsorted(ours, theirs), len(ours) - 1)
                found[kind][places[ours[places] == theirs]] = True
    return {kind: found[kind][rows] for kind, (_, rows) in distinct.items()}
