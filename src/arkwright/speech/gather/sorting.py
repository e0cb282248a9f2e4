"""The rows of many tables, in the order of their keys."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from arkwright.atomic import partial_path, remove
from arkwright.cores import shared_map

# Of rows whose keys interleave. Several such groups may be in memory at once.
_MOST_ROWS = 50_000
# Past this, DuckDB sorts on disk.
_SORT_MEMORY = "700MB"
Batches = Generator[pa.RecordBatch, None, None]


class _Piece(NamedTuple):
    """A table's rows of one speed. Their keys have one prefix, and so usually lie close."""

    first: str
    last: str
    rows: int
    path: Path
    speed: float


def sorted_rows(folder: Path, names: list[str], size: int) -> Batches:
    """In batches of `size`. Keys are unique, and `folder` is absolute."""
    groups = _interleaving(it for name in names for it in _pieces(folder / name))
    if max(map(_rows, groups), default=0) > _MOST_ROWS:
        return _by_duckdb(folder, names, size)
    return _in_batches(shared_map(_sorted, groups, lambda it: 1000 * _rows(it)), size)


def _pieces(path: Path) -> Iterator[_Piece]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        rows = file.read(["key", "speed"], use_threads=False)
    for speed in rows["speed"].unique():
        keys = rows["key"].filter(pc.equal(rows["speed"], speed))
        bounds = pc.min_max(keys).as_py()
        yield _Piece(bounds["min"], bounds["max"], len(keys), path, speed.as_py())


def _interleaving(pieces: Iterable[_Piece]) -> list[list[_Piece]]:
    """Python orders strings as their UTF-8 sorts."""
    groups, last = list[list[_Piece]](), ""
    for piece in sorted(pieces):
        if not groups or piece.first > last:
            groups.append([])
        groups[-1].append(piece)
        last = max(last, piece.last)
    return groups


def _rows(group: list[_Piece]) -> int:
    return sum(piece.rows for piece in group)


def _sorted(group: list[_Piece]) -> pa.Table:
    parts = []
    for piece in group:
        with pq.ParquetFile(piece.path, pre_buffer=False) as file:
            rows = file.read(use_threads=False)
        is_all = len(rows) == piece.rows
        parts.append(rows if is_all else rows.filter(pc.equal(rows["speed"], piece.speed)))
    return pa.concat_tables(parts).sort_by("key")


def _in_batches(tables: Iterable[pa.Table], size: int) -> Batches:
    left = None
    for table in tables:
        left = table if left is None else pa.concat_tables([left, table])
        while len(left) >= size:
            yield from left[:size].combine_chunks().to_batches()
            left = left[size:]
    if left:
        yield from left.combine_chunks().to_batches()


def _by_duckdb(folder: Path, names: list[str], size: int) -> Batches:
    import duckdb

    schema = pq.read_schema(folder / names[0])
    # DuckDB would take a * or [ in the folder's name for a pattern.
    with partial_path(folder / "sorting") as scratch, chdir(folder):
        options: dict[str, Any] = {"threads": 1, "memory_limit": _SORT_MEMORY}
        options["temp_directory"] = scratch.name
        with duckdb.connect(config=options) as database:
            for batch in database.read_parquet(names).order("key").to_arrow_reader(size):
                yield batch.cast(schema)
        remove(scratch)
