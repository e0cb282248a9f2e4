"""The files that a chunk's feature job leaves beside its record."""

import json
from pathlib import Path
from typing import NamedTuple

from arkwright.store.names import beside

ARK_SUFFIX = ".ark"
ROWS_SUFFIX = ".rows.json"
# For each row, in order: 2 x (dim + 1) float64 CMVN sums.
SUMS_SUFFIX = ".sums"


class FeatureRow(NamedTuple):
    key: str
    num_frames: int
    offset: int


def read_feature_rows(record: Path) -> list[FeatureRow]:
    return [FeatureRow(*row) for row in json.loads(beside(record, ROWS_SUFFIX).read_bytes())]
