"""JSON lines as WeNet, OSUM and NeMo write them."""

import re
from collections.abc import Iterator
from typing import Any

from arkwright.corpora.records import ColumnRoles, RecordReader, check_roles
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import parse_object, without_comments
from arkwright.reasons import Reason

SUFFIXES = (".jsonl", ".json", ".ndjson", ".list")
_TEXT_LIKE_NAME = re.compile("te?xt|trans|sent|word", re.IGNORECASE)


def read(source: Source) -> Iterator[Utterance | Reject]:
    path = source.find(lambda name: name.removesuffix(".gz").endswith(SUFFIXES), "JSON-lines file")
    columns = source.options.named_columns
    records = RecordReader(source, path)
    layouts: dict[tuple[str, ...], ColumnRoles] = {}
    text_like: dict[str, None] = {}
    for count, (number, line) in enumerate(without_comments(source.lines(path))):
        place = f"{path}:{number}"
        try:
            record = parse_object(line)
        except ValueError as error:
            if count == 0 and (line.lstrip().startswith("[") or line.strip() == "{"):
                raise ArkwrightError(
                    f"{place}: {error}. If the file is one JSON list, `jq -c '.[]'` converts it"
                ) from None
            yield Reject("", Reason.BAD_ENTRY, str(error), place)
            continue
        names = tuple(record)
        layout = layouts.get(names) or layouts.setdefault(names, ColumnRoles(names, columns, place))
        if "text" not in layout.roles:
            text_like.update((n, None) for n in layout.unknown if _looks_like_text(n, record[n]))
        yield records.entry(record, layout, place)

    # Lines may differ in their fields, so only now is it known that a role is never filled.
    if layouts:
        filled = {role for layout in layouts.values() for role in layout.roles}
        seen = dict.fromkeys(name for names in layouts for name in names)
        check_roles(source, path, seen, filled, list(text_like))


def _looks_like_text(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    return " " in value or not value.isascii() or _TEXT_LIKE_NAME.search(name) is not None
