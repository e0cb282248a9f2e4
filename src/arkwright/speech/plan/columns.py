"""The columns that a chunk brings to the manifest. Chunks of one split may bring different ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.hashing import digest
from arkwright.speech.plan.files import Chunk, read_labels
from arkwright.store.job import Job
from arkwright.store.names import PARTS


def write_columns(job: Job[Any], columns: pa.Table) -> str | None:
    if not columns.num_columns:
        return None
    pq.write_table(columns, sink := pa.BufferOutputStream())
    content = sink.getvalue().to_pybytes()
    name = f"{digest(content.hex())}.parquet"
    job.write(job.root / PARTS / name, content)
    return name


def joint_schema(root: Path, chunks: Iterable[Chunk]) -> pa.Schema:
    schemas = [pq.read_schema(root / PARTS / it.columns) for it in chunks if it.columns]
    return pa.unify_schemas(schemas) if schemas else pa.schema([])


def read_columns(root: Path, chunk: Chunk, schema: pa.Schema) -> pa.Table:
    """A row for each entry, with the columns of `schema`."""
    own = pq.ParquetFile(root / PARTS / chunk.columns).read() if chunk.columns else pa.table({})

    def column(field: pa.Field) -> Any:
        if field.name in own.column_names:
            return own[field.name]
        if field.name == "text_origin":
            labels = read_labels(root, chunk.labels)
            return pa.array([None if it.text is None else "given" for it in labels], field.type)
        return pa.nulls(chunk.size, field.type)

    return pa.table(list(map(column, schema)), schema=schema)
