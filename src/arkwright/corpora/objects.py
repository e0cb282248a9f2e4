"""Lists whose records each name their own values, as JSON objects and Parquet rows do."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from arkwright.corpora.records import ColumnRoles, RecordReader, check_roles
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry, Reject
from arkwright.reasons import Reason

_TEXT_LIKE_NAME = re.compile("te?xt|trans|sent|word", re.IGNORECASE)


def read_objects(
    source: Source, path: str, found: Iterable[tuple[str, Any]], records: RecordReader | None = None
) -> Iterator[Entry]:
    """`found` has the place of each record, and the record or what is wrong with it."""
    columns = source.options.named_columns
    nested = [name for name in columns.values() if name and "." in name]
    records = records or RecordReader(source, path)
    layouts: dict[tuple[str, ...], ColumnRoles] = {}
    text_like: dict[str, None] = {}
    for place, record in found:
        if type(record) is not dict:
            detail = str(record) if isinstance(record, ValueError) else "not a JSON object"
            yield Reject("", Reason.BAD_ENTRY, detail, place)
            continue
        if nested:
            _lift(record, nested)
        names = tuple(record)
        layout = layouts.get(names) or layouts.setdefault(names, ColumnRoles(names, columns, place))
        if "text" not in layout.roles:
            text_like.update((n, None) for n in layout.unknown if _looks_like_text(n, record[n]))
        yield records.entry(record, layout, place)

    # Records may differ in their fields, so only now is it known that a role is never filled.
    if layouts:
        filled = {role for layout in layouts.values() for role in layout.roles}
        seen = dict.fromkeys(name for names in layouts for name in names)
        check_roles(source, path, seen, filled, list(text_like))


def _lift(record: dict[str, Any], names: list[str]) -> None:
    """Bring up the values that names such as `meta.text` lead to."""
    for name in names:
        value: Any = record
        for part in name.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if value is not None:
            record.setdefault(name, value)


def _looks_like_text(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    return " " in value or not value.isascii() or _TEXT_LIKE_NAME.search(name) is not None
