"""The files that a chunk's feature job leaves beside its record."""

from pathlib import Path

import msgspec

from arkwright.store.names import beside

ARK_SUFFIX = ".ark"
ROWS_SUFFIX = ".rows.json"
# For each row, in order: 2 x (dim + 1) float64 CMVN sums.
SUMS_SUFFIX = ".sums"


FeatureRow = tuple[str, int, int]
"""A key, its number of frames, and its offset in the ark."""


def read_feature_rows(record: Path) -> list[FeatureRow]:
    return msgspec.json.decode(beside(record, ROWS_SUFFIX).read_bytes(), type=list[FeatureRow])
