"""The table in an xlsx file, with each cell as text."""

import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from io import BytesIO
from itertools import islice
from typing import Any

from arkwright.errors import ArkwrightError
from arkwright.formats.delimited import LOOKAHEAD
from arkwright.formats.parquet import begins_with

MAX_UNPACKED_BYTES = 512 << 20
MAX_CELLS = 20_000_000
"""Empty ones count, which take no room in the file."""


def is_workbook(path: str) -> bool:
    return begins_with(path, b"PK\x03\x04")


class Sheet:
    """It takes what `DelimitedFile` takes, and finds its header alike."""

    def __init__(
        self,
        path: str,
        cells: Any,
        rate_header: Callable[[list[str]], int],
        is_record: Callable[[str], bool],
        names: Sequence[str] | None,
    ) -> None:
        self._path, self._cells = path, cells
        self.title: str = cells.title
        self.names, self.header_line, best = list(names or ()), 0, 0
        head = list(islice(self._filled_rows(), LOOKAHEAD))
        records = [number for number, row in head if is_record(" ".join(row))]
        for number, row in head:
            if not names and number not in records and (rating := rate_header(row)) > best:
                best, self.names, self.header_line = rating, row, number
        self.promise = (bool(records), bool(head and self.names))
        """Whether it names audio files, and whether it has columns."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, row in self._filled_rows():
            if number > self.header_line and row != self.names:
                yield number, row + [""] * (len(self.names) - len(row))

    def _filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        # Many writers state a wrong size, at which the rows would be cut off.
        self._cells.reset_dimensions()
        count = 0
        try:
            for number, cells in enumerate(self._cells.iter_rows(), 1):
                if (count := count + (len(cells) or 1)) > MAX_CELLS:
                    raise ValueError(f"it has more than the limit of {MAX_CELLS:,} cells")
                row = list(map(_as_text, cells))
                while row and not row[-1]:
                    row.pop()
                if row:
                    yield number, row
        except Exception as error:  # openpyxl has no error of its own
            raise _unreadable(self._path, error) from None


def open_sheet(
    path: str,
    rate_header: Callable[[list[str]], int],
    is_record: Callable[[str], bool],
    names: Sequence[str] | None = None,
) -> Sheet:
    """The one sheet that lists audio."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        # Given a name, openpyxl would go by its suffix.
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(BytesIO(file.read()), read_only=True, data_only=True)
    except Exception as error:
        raise _unreadable(path, error) from None
    sheets = [Sheet(path, cells, rate_header, is_record, names) for cells in book.worksheets]
    best = max(sheet.promise for sheet in sheets)
    first, *others = (sheet for sheet in sheets if sheet.promise == best)
    if others and any(best):
        raise ArkwrightError(
            f"{path}: the sheets '{first.title}' and '{others[0].title}' could both be the table; "
            "save each as a file of its own"
        )
    return first


def _as_text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # as in #N/A
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # 7, shown as 007
        return str(value).zfill(len(cell.number_format))
    return str(value).strip(" \t")


def _unreadable(path: str, error: Exception) -> ArkwrightError:
    return ArkwrightError(
        f"{path}: cannot be read as an xlsx spreadsheet ({error}); save it as CSV"
    )
