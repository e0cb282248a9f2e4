"""The numbers that a split has beyond the usual ones: measurements, scores and its own fields."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from arkwright.manifest.reader import numbers, read_batches, read_schema, take_rows
from arkwright.manifest.schema import SCHEMA
from arkwright.manifest.typed import field_table, parsed
from arkwright.report.survey.distribution import Distribution, spread

_MOST_FIELDS = 12
# The report has these as the speaking rate and the share of each speaker.
_SHOWN_ELSEWHERE = ("letters_per_second", "speaker")


def added_columns(manifest: Path, speed: float) -> dict[str, Distribution]:
    """Of the rows at `speed`. A column that has one value throughout is left out."""
    added = (it for it in read_schema(manifest) if it.name not in SCHEMA.names)
    names = [it.name for it in added if _is_numeric(it.type)]
    columns: dict[str, list[np.ndarray]] = {name: [] for name in names}
    fields: dict[str, list[np.ndarray]] = {}
    not_numbers: set[str] = set()
    for batch in read_batches(manifest, ["speed", "fields", *names]):
        batch = take_rows(batch, np.flatnonzero(numbers(batch, "speed") == speed))
        for name in names:
            columns[name].append(_known(batch[name]))
        coded = batch["fields"].drop_null().dictionary_encode()
        table = field_table(list(parsed(coded.dictionary))) if len(coded) else pa.table({})
        for name, values in zip(table.column_names, table.columns, strict=True):
            if not _is_numeric(values.type) and values.null_count < len(values):
                not_numbers.add(name)
            elif name in fields or len(fields) < _MOST_FIELDS:
                fields.setdefault(name, []).append(_known(values.take(coded.indices)))
    for name in sorted(fields.keys() - not_numbers):
        columns[f"field.{name}" if name in (*columns, *SCHEMA.names) else name] = fields[name]
    shown = (it for it in columns if it.removeprefix("field.") not in _SHOWN_ELSEWHERE)
    spreads = ((name, spread(np.concatenate(columns[name]))) for name in shown)
    return {name: it for name, it in spreads if it and it.least < it.most}


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _known(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    known = values.drop_null().cast(pa.float64(), safe=False)
    return np.from_dlpack(known.combine_chunks() if isinstance(known, pa.ChunkedArray) else known)
