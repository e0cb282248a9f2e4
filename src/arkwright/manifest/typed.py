"""Users' own values as columns of one type each: a column of numerals holds numbers."""

import json
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from arkwright.manifest.fields import Fields, own_fields

_BATCH = 10_000
# How pandas, R, SQL and Excel write a gap in a column of numbers.
_GAPS = ("", "na", "n/a", "nan", "null", "none", "#n/a", "<na>")
# With a zero in front or too many digits, it is a name that a number would garble.
_WHOLE = r"[-+]?(0|[1-9]\d{0,17})"
_REAL = rf"({_WHOLE}(\.\d*)?|[-+]?\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_DECIMAL_COMMA = rf"{_WHOLE}(,\d+)?(e[-+]?\d+)?"
_MAYBE_THOUSANDS = r"[^,]*|[-+]?[1-9]\d{0,2},\d{3}"


def field_table(rows: Iterable[Fields], names: Collection[str] | None = None) -> pa.Table:
    """A column for each field, or for those whose names in lower case are among `names`."""
    return typed_table(map(own_fields, rows), names)


def fields_of(column: pa.ChunkedArray) -> pa.Table:
    """The same from a manifest's `fields`. Each distinct value is parsed once."""
    coded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    table = field_table(it and json.loads(it) for it in coded.dictionary.to_pylist())
    return table.take(coded.indices) if table.num_columns else table


def typed_table(rows: Iterable[dict[str, Any]], names: Collection[str] | None = None) -> pa.Table:
    """As in SQL, names that differ only in case are one column."""
    spelling, parts, count = dict[str, str](), dict[str, list[pa.Array]](), 0
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        cells: dict[str, list[str | None]] = {name: [None] * len(batch) for name in parts}
        for at, row in enumerate(batch):
            for name, value in row.items():
                if (folded := name.lower()) not in cells:
                    if names is not None and folded not in names:
                        continue
                    spelling[folded], cells[folded] = name, [None] * len(batch)
                    parts[folded] = [pa.nulls(count, pa.string())]
                if value is not None and value != "":
                    cells[folded][at] = value if type(value) is str else _spelt(value)
        for name, values in cells.items():
            parts[name].append(pa.array(values, pa.string()))
        count += len(batch)
    return pa.table({spelling[name]: _typed(pa.chunked_array(it)) for name, it in parts.items()})


def stray_text(column: pa.ChunkedArray) -> str | None:
    """Of a column of text that is mostly numerals: the first value that keeps it from numbers."""
    if not pa.types.is_string(column.type):
        return None
    given = _without_gaps(column)
    strays = column.filter(pc.invert(_matches(given, _REAL)))
    numerals = pc.sum(_matches(given, r"[-+]?[\d.,]+"), min_count=0).as_py()
    return strays[0].as_py() if len(strays) and 2 * numerals >= pc.count(given).as_py() else None


def _spelt(value: Any) -> str:
    return repr(value) if type(value) in (int, float) else json.dumps(value, ensure_ascii=False)


def _typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    given = _without_gaps(column)

    def all_match(pattern: str) -> bool:
        return bool(pc.all(_matches(given, pattern)).as_py())

    if column.null_count == len(column):
        return column.cast(pa.float64())
    if all_match(_WHOLE):
        return pc.utf8_ltrim(given, "+").cast(pa.int64())
    if all_match(_REAL):
        return given.cast(pa.float64())
    if all_match(_DECIMAL_COMMA) and not all_match(_MAYBE_THOUSANDS):
        return pc.replace_substring(given, ",", ".").cast(pa.float64())
    return given.cast(pa.bool_()) if all_match("true|false") else column


def _without_gaps(column: pa.ChunkedArray) -> pa.ChunkedArray:
    plain = pc.ascii_lower(pc.utf8_trim_whitespace(column))
    return pc.if_else(pc.is_in(plain, pa.array(_GAPS)), pa.scalar(None, pa.string()), plain)


def _matches(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, f"^({pattern})$")
