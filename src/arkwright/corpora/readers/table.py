"""A CSV, TSV, xlsx or Parquet file with a row for each utterance."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from arkwright.corpora.names import AUDIO_SUFFIXES
from arkwright.corpora.objects import read_objects
from arkwright.corpora.records import (
    ColumnRoles,
    RecordReader,
    check_roles,
    fold,
    usual_role,
)
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.delimited import DelimitedFile
from arkwright.formats.parquet import is_parquet, read_rows
from arkwright.formats.workbook import Sheet, is_workbook, open_sheet
from arkwright.reasons import Reason

SUFFIXES = (".csv", ".tsv", ".psv")
_OTHER_SUFFIXES = (".xlsx", ".xlsm", ".parquet")
_AUDIO_NAME = re.compile(rf"\.(?:{'|'.join(sorted(AUDIO_SUFFIXES))})\b", re.IGNORECASE)


def read(source: Source) -> Iterator[Utterance | Reject]:
    path = source.find(
        lambda name: name.lower().removesuffix(".gz").endswith(SUFFIXES),
        "table",
        # Excel keeps a lock file beside one that is open.
        lambda name: name.lower().endswith(_OTHER_SUFFIXES) and not name.startswith("~$"),
    )
    source.watch(path)
    if is_parquet(path):
        return read_objects(source, path, _parquet_records(source, path))
    return read_table(source, path, source.options.quoting)


def open_table(
    path: str,
    encoding: str | None = None,
    columns: Mapping[str, str | None] | list[str] | None = None,
    quoting: bool | None = None,
) -> DelimitedFile | Sheet:
    names = columns if isinstance(columns, list) else None
    given = columns.values() if isinstance(columns, Mapping) else ()
    wanted = {fold(name) for name in given if name}

    def rate_header(cells: list[str]) -> int:
        return sum(1 for cell in cells if usual_role(cell) or (cell and fold(cell) in wanted))

    def names_audio(line: str) -> bool:
        return _AUDIO_NAME.search(line) is not None

    if is_workbook(path):
        return open_sheet(path, rate_header, names_audio, names)
    return DelimitedFile(path, encoding, rate_header, names_audio, names, quoting)


def read_table(
    source: Source, path: str, quoting: bool | None, audio_root: str | None = None
) -> Iterator[Utterance | Reject]:
    source.watch(path)
    table = open_table(path, source.options.encoding, source.options.columns, quoting)
    records = RecordReader(source, path, audio_root)
    layout, names = check_header(source, path, table), table.names
    for number, cells in table.rows():
        place = f"{path}:{number}"
        entry = records.entry(dict(zip(names, cells, strict=False)), layout, place)
        if len(cells) > len(names) and isinstance(table, DelimitedFile):
            entry = Reject(entry.key, Reason.BAD_ENTRY, too_many_cells(table, cells), place)
        yield entry


def too_many_cells(table: DelimitedFile, cells: list[str]) -> str:
    return (
        f"the row has {len(cells)} cells for {len(table.names)} columns; "
        f"does a cell hold {table.delimiter!r} without quotes around it?"
    )


def _parquet_records(source: Source, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(source.options.columns, list):
        raise ArkwrightError(f"{path}: Parquet names its columns, so `columns` must be a mapping")
    for number, row in enumerate(read_rows(path), 1):
        if number == 1:
            roles = ColumnRoles(list(row), source.options.named_columns, path).roles
            audio = row.get(roles.get("audio", ""))
            if isinstance(audio, dict) and (audio.get("bytes") or audio.get("array")):
                raise ArkwrightError(
                    f"{path}: its column '{roles['audio']}' holds the audio itself; "
                    "read it with `format: huggingface`"
                )
        yield f"{path}#{number}", row


def check_header(source: Source, path: str, table: DelimitedFile | Sheet) -> ColumnRoles:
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
    layout = ColumnRoles(names, source.options.named_columns, place)
    check_roles(source, place, names, layout.roles, layout.unknown)
    return layout
