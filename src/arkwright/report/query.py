"""Users' SQL over a results folder. Each table has the rows of all splits, and a column `split`."""

import csv
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import read_table
from arkwright.manifest.rejects import Place, Reject, read_placed_rejects, read_rejects
from arkwright.manifest.sql import complaint, sealed_database
from arkwright.manifest.typed import fields_of
from arkwright.speech.gather.chunk_table import valid_unicode
from arkwright.store.inventory import require_results
from arkwright.store.names import UNFINISHED, candidates_path, planned_splits

logger = logging.getLogger(__name__)
_TABLE_ROWS, _CSV_BATCH = 1000, 10_000
_REJECTS = pa.schema(
    dict.fromkeys(Reject._fields + Place._fields, pa.string())
    | {"channel": pa.int32(), "start": pa.float64(), "end": pa.float64()}
)


def speech_splits(root: Path) -> list[str]:
    require_results(root)
    if not (splits := planned_splits(root)):
        raise ArkwrightError(f"{root} holds no speech split.")
    if (root / UNFINISHED).exists():
        logger.warning("The last run did not finish, so these rows may be from earlier settings.")
    return splits


def print_query(root: Path, sql: str, as_csv: bool) -> None:
    splits, database, columns = speech_splits(root), sealed_database(), {}
    makers = {"manifest": _manifests, "rejects": _rejects, "candidates": _candidates}
    # Making a table takes time, so only those that the text may name are made.
    for name in [it for it in makers if it in sql.lower()] or makers:
        if selects := list(makers[name](database, root, splits)):
            database.execute(f"CREATE VIEW {name} AS {' UNION ALL BY NAME '.join(selects)}")
            columns[name] = database.view(name).columns
    try:
        if (rows := database.sql(valid_unicode(sql))) is None:
            raise ArkwrightError("The statement gives no rows to print; begin it with SELECT.")
        if as_csv:
            _print_csv(rows)
        else:
            rows.show(max_rows=_TABLE_ROWS, max_width=1_000_000)
    except (duckdb.BinderException, duckdb.CatalogException) as error:
        known = (f"{name} has: {', '.join(names)}." for name, names in columns.items())
        tables = "The tables are manifest, rejects and, after a `select.where`, candidates."
        raise ArkwrightError("\n".join([complaint(error), tables, *known])) from None
    except duckdb.Error as error:
        raise ArkwrightError(complaint(error)) from None


def _print_csv(rows: duckdb.DuckDBPyRelation) -> None:
    batches = rows.project("COLUMNS(*)::VARCHAR").to_arrow_reader(_CSV_BATCH)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(rows.columns)
    for batch in batches:
        writer.writerows(zip(*(it.to_pylist() for it in batch.columns), strict=True))


def _manifests(database: duckdb.DuckDBPyConnection, root: Path, splits: list[str]) -> Iterator[str]:
    for split in splits:
        if (path := root / split / "manifest.parquet").exists():
            yield _with_fields(database, f"manifest_{splits.index(split)}", split, path)


def _candidates(
    database: duckdb.DuckDBPyConnection, root: Path, splits: list[str]
) -> Iterator[str]:
    for split in splits:
        if (path := candidates_path(root, split)).exists():
            yield _with_fields(database, f"candidates_{splits.index(split)}", split, path)


def _with_fields(database: duckdb.DuckDBPyConnection, name: str, split: str, path: Path) -> str:
    """The source's fields are typed as in `where`."""
    fields = fields_of(read_table(path, [], ["fields"])["fields"])
    rows = ds.dataset(str(path.absolute()), filesystem=LocalFileSystem(), format="parquet")
    database.register(name, rows)
    if fields.num_columns:
        taken = {*map(str.lower, rows.schema.names), "split"}
        names = [f"field.{it}" if it.lower() in taken else it for it in fields.column_names]
        database.register(f"{name}_fields", fields.rename_columns(names))
        name = f"{name} POSITIONAL JOIN {name}_fields"
    return _of_split(split, name)


def _rejects(database: duckdb.DuckDBPyConnection, root: Path, splits: list[str]) -> Iterator[str]:
    for number, split in enumerate(splits):
        if (path := root / split / "rejects.jsonl").exists():
            places, nowhere = dict(read_placed_rejects(path)), [None] * len(Place._fields)
            rows = [(*it, *places.get(it, nowhere)) for it in read_rejects(path)]
            columns = [
                [valid_unicode(it[at]) if isinstance(it[at], str) else it[at] for it in rows]
                for at in range(len(_REJECTS))
            ]
            database.register(f"rejects_{number}", pa.table(columns, schema=_REJECTS))
            yield _of_split(split, f"rejects_{number}")


def _of_split(split: str, table: str) -> str:
    return f"SELECT {duckdb.ConstantExpression(split)} AS split, * FROM {table}"
