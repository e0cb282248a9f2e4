"""A CSV or TSV file with a row for each utterance."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from arkwright.corpora.names import AUDIO_SUFFIXES
from arkwright.corpora.records import (
    ColumnRoles,
    RecordReader,
    fold,
    missing_column,
    unrecognised_text,
    usual_role,
)
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.delimited import DelimitedFile
from arkwright.reasons import Reason

SUFFIXES = (".csv", ".tsv", ".psv")
_AUDIO_NAME = re.compile(rf"\.(?:{'|'.join(sorted(AUDIO_SUFFIXES))})\b", re.IGNORECASE)


def read(source: Source) -> Iterator[Utterance | Reject]:
    path = source.find(lambda name: name.lower().removesuffix(".gz").endswith(SUFFIXES), "table")
    options = source.options
    source.watch(path)
    table = open_table(path, options.encoding, options.columns, options.quoting)
    return read_rows(source, path, table, RecordReader(source, path))


def open_table(
    path: str,
    encoding: str | None = None,
    columns: Mapping[str, str | None] | list[str] | None = None,
    quoting: bool | None = None,
) -> DelimitedFile:
    names = columns if isinstance(columns, list) else None
    given = columns.values() if isinstance(columns, Mapping) else ()
    wanted = {fold(name) for name in given if name}

    def rate_header(cells: list[str]) -> int:
        return sum(1 for cell in cells if usual_role(cell) or (cell and fold(cell) in wanted))

    def names_audio(line: str) -> bool:
        return _AUDIO_NAME.search(line) is not None

    return DelimitedFile(path, encoding, rate_header, names_audio, names, quoting)


def read_rows(
    source: Source, path: str, table: DelimitedFile, records: RecordReader
) -> Iterator[Utterance | Reject]:
    layout, names = _check_header(source, path, table), table.names
    for number, cells in table.rows():
        place = f"{path}:{number}"
        entry = records.entry(dict(zip(names, cells, strict=False)), layout, place)
        if len(cells) > len(names):
            detail = (
                f"the row has {len(cells)} cells for {len(names)} columns; "
                f"does a cell hold {table.delimiter!r} without quotes around it?"
            )
            entry = Reject(entry.key, Reason.BAD_ENTRY, detail, place)
        yield entry


def _check_header(source: Source, path: str, table: DelimitedFile) -> ColumnRoles:
    place, names = f"{path}:{table.header_line or 1}", [name for name in table.names if name]
    if not names:
        raise ArkwrightError(
            f"{place}: found no header with usual column names (such as path and text) between "
            "commas, tabs, semicolons or bars. Name the columns, as in `columns: {audio: NAME, "
            "text: NAME}`, or without a header, `columns: [audio, text]`"
        )
    for name, count in Counter(names).items():
        if count > 1:
            raise ArkwrightError(f"{place}: {count} columns are called '{name}'")
    columns = source.options.columns if isinstance(source.options.columns, dict) else {}
    layout = ColumnRoles(names, columns, place)
    for role, wanted in columns.items():
        if wanted and role not in layout.roles:
            raise missing_column(place, role, wanted, names)
    if "audio" not in layout.roles:
        raise ArkwrightError(
            f"{place}: found no audio column. Say which of {', '.join(map(repr, names))} it is, "
            "with `columns: {audio: NAME}`"
        )
    lacks_text = source.wants_transcripts and "text" not in layout.roles.keys() | columns.keys()
    if lacks_text and layout.unknown:
        raise unrecognised_text(place, layout.unknown)
    return layout
