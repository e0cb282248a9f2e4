"""Reading a split's rows as Python values, for the jobs that write lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arkwright.manifest.reader import numbers, read_batches


def read_rows(table: Path, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in read_batches(table, list(columns)):
        yield from zip(*(batch[name].to_pylist() for name in columns), strict=True)


def read_originals(manifest: Path, *columns: str) -> Iterator[tuple[Any, ...]]:
    """One row of each utterance, however many speeds it has. In a manifest they sort by key."""
    speeds = (numbers(batch, "speed").min() for batch in read_batches(manifest, ["speed"]))
    slowest = min(speeds, default=1)
    for batch in read_batches(manifest, ["speed", *columns]):
        is_wanted = numbers(batch, "speed") == slowest
        if is_wanted.any():
            rows = zip(*(batch[name].to_pylist() for name in columns), strict=True)
            yield from (row for row, wanted in zip(rows, is_wanted.tolist(), strict=True) if wanted)


def chunk_tables(root: Path, listing: Path) -> list[Path]:
    """In the order of the plan. Each has its rows in the order of decoding."""
    return [root / name for name in json.loads(listing.read_bytes())]
