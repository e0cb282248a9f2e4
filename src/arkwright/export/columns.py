"""The labels and metadata of a row, as columns with one type each across all splits."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from arkwright.errors import ArkwrightError
from arkwright.export.copies import AllRows
from arkwright.manifest.fields import CATEGORIES
from arkwright.manifest.reader import Row
from arkwright.settings import suggestion

_ALWAYS = {"key": "string", "text": "string", "speaker": "string", "duration": "float64"}
_OF_SPEED_COPIES = {"speed": "float64", "original_key": "string"}
_WHERE_GIVEN = (*CATEGORIES, "text_origin", "asr_text", "asr_cer", "words")
MANIFEST_COLUMNS = [*_ALWAYS, *_OF_SPEED_COPIES, *_WHERE_GIVEN, "original_speaker", "extra"]
_TAKEN = {*_ALWAYS, *_OF_SPEED_COPIES, *_WHERE_GIVEN, "audio", "file_name"}
_SCALARS = {str: "string", bool: "bool", float: "float64"}
_WIDER = {
    frozenset(narrow): wide
    for *narrow, wide in [
        ("int64", "float64", "float64"),
        ("int64", "huge", "huge"),
        ("int64[]", "float64[]", "float64[]"),
        *(("[]", f"{it}[]", f"{it}[]") for it in ("int64", "float64", "string", "bool")),
    ]
}
_STORED_AS = {"huge": "int64", "[]": "string[]"}


class Column(NamedTuple):
    name: str
    type: str
    """Arrow's name, with `[]` for a list of such; or `json`, text for values of any other shape."""
    field: str | None = None
    """Its name in `extra`, if it comes from there."""
    is_parsed: bool = False
    """Whether text in it is read as a number."""


def find_columns(rows: AllRows, numbers: Sequence[str] = ()) -> list[Column]:
    """`numbers` names fields that are numbers even where a source gave them as text."""
    given, fields, has_copies = dict[str, str](), dict[str, str](), False
    for row in rows(["key", "speed", "extra", *_WHERE_GIVEN]):
        has_copies |= row["speed"] != 1
        for name in _WHERE_GIVEN:
            _widen(given, name, row.get(name))
        for name, value in _extra(row).items():
            _widen(fields, name, _number(row, name, value) if name in numbers else value)
    for name in (name for name in numbers if name not in fields):
        raise ArkwrightError(f"No utterance has the field '{name}'{suggestion(name, fields)}.")
    fixed = _ALWAYS | (_OF_SPEED_COPIES if has_copies else {})
    fixed |= {name: given[name] for name in _WHERE_GIVEN if name in given}
    columns = [Column(name, _STORED_AS.get(kind, kind)) for name, kind in fixed.items()]
    for field, kind in sorted(fields.items()):
        name = field
        while name in _TAKEN or not name or (name != field and name in fields):
            name = f"extra_{name}"
        columns.append(Column(name, _STORED_AS.get(kind, kind), field, field in numbers))
    return columns


def cells(row: Row, columns: Sequence[Column]) -> list[Any]:
    extra, found = _extra(row), []
    for name, kind, field, is_parsed in columns:
        value = row.get(name) if field is None else extra.get(field)
        if name == "speaker" and row["original_speaker"] is None:
            value = None  # only Kaldi wants the key there
        elif is_parsed:
            value = _number(row, name, value)
        if kind == "json" and value is not None:
            value = json.dumps(value, ensure_ascii=False)
        found.append(value)
    return found


def _extra(row: Row) -> dict[str, Any]:
    return json.loads(row["extra"]) if row["extra"] else {}


def _widen(types: dict[str, str], name: str, value: Any) -> None:
    if value is not None and (kind := _type_of(value)) != types.setdefault(name, kind):
        types[name] = _WIDER.get(frozenset((kind, types[name])), "json")


def _type_of(value: Any) -> str:
    if type(value) is int:
        # A huge one does not survive a column of floats.
        return "int64" if abs(value) <= 2**53 else "huge" if abs(value) < 2**63 else "json"
    if type(value) is not list:
        return _SCALARS.get(type(value), "json")
    kinds = set(map(_type_of, value))
    kinds = {"float64"} if kinds == {"int64", "float64"} else kinds
    is_plain = len(kinds) < 2 and kinds <= {"int64", *_SCALARS.values()}
    return f"{''.join(kinds)}[]" if is_plain else "json"


def _number(row: Row, name: str, value: Any) -> int | float | None:
    if value is None or type(value) in (int, float):
        return value
    if isinstance(value, str) and "_" not in value:
        if not value.strip():
            return None
        for parse in (int, float):
            try:
                if math.isfinite(number := parse(value)):
                    return number
            except (ValueError, OverflowError):
                continue
    raise ArkwrightError(f"The field '{name}' of {row['key']} is not a number: {value!r:.60}.")
