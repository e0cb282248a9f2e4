"""The numbers that a split has beyond the usual ones: measurements, scores and its own fields."""

import json
from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from arkwright.manifest.fields import own_fields
from arkwright.manifest.reader import numbers, read_batches, read_schema
from arkwright.manifest.schema import SCHEMA
from arkwright.report.survey.distribution import Distribution, spread

_MOST_FIELDS = 12
# The report has it as the speaking rate.
_SHOWN_ELSEWHERE = "letters_per_second"


def added_columns(manifest: Path, speed: float) -> dict[str, Distribution]:
    """Of the rows at `speed`. A column that has one value throughout is left out."""
    schema = read_schema(manifest)
    added = (it for it in schema if it.name not in (*SCHEMA.names, _SHOWN_ELSEWHERE))
    columns: dict[str, list[np.ndarray]] = {it.name: [] for it in added if _is_numeric(it.type)}
    fields = _NumericFields()
    for batch in read_batches(manifest, ["speed", "fields", *columns]):
        is_wanted = numbers(batch, "speed") == speed
        for name, parts in columns.items():
            parts.append(np.array(batch[name].to_pylist(), float)[is_wanted])
        if batch["fields"].null_count < len(batch):
            fields.add(Counter(filter(None, compress(batch["fields"].to_pylist(), is_wanted))))
    for name, parts in sorted(fields.values.items()):
        columns[f"field.{name}" if name in schema.names else name] = parts
    spreads = ((name, spread(np.concatenate(parts))) for name, parts in columns.items())
    return {name: it for name, it in spreads if it and it.least < it.most}


class _NumericFields:
    def __init__(self) -> None:
        self.values: dict[str, list[np.ndarray]] = {}
        self._others: set[str] = set()

    def add(self, counts: Counter[str]) -> None:
        """`counts` are of the values of the manifest's `fields`."""
        rows = [own_fields(json.loads(it)) for it in counts]
        if not (names := set().union(*rows) - self._others):
            return
        from arkwright.manifest.typed import typed_table

        table = typed_table(rows, set(map(str.lower, names)))
        for name, column in zip(table.column_names, table.columns, strict=True):
            if _is_numeric(column.type) and (name in self.values or self._has_room):
                values = np.array(column.to_pylist(), float).repeat([*counts.values()])
                self.values.setdefault(name, []).append(values)
            else:
                self._others.add(name)
                self.values.pop(name, None)

    @property
    def _has_room(self) -> bool:
        return len(self.values) < _MOST_FIELDS


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))
