"""From a row of raw lines to a pair of sentences, or to the reason why it is not one."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from arkwright.reasons import Reason
from arkwright.text.parallel.files import Row
from arkwright.text.parallel.options import RowShape, TokenFormat
from arkwright.text.splitters import SPACE

_SIDE_NAMES = ("source", "target")
_ASCII_SPACE = re.compile(r"\s+", re.ASCII)


class Fault(NamedTuple):
    reason: Reason
    detail: str


def collapse_ascii_space(text: str) -> str:
    """All that byte mode does to a line: other bytes may be part of any character."""
    return _ASCII_SPACE.sub(" ", text).strip(" ")


class Cleaner:
    """Gives each side as normalised words with one space between them."""

    def __init__(
        self, layout: RowShape, form: TokenFormat, normalizers: Sequence[Callable[[str], str]]
    ) -> None:
        self._layout, self._delimiter = layout, form.delimiter
        self._errors = "surrogateescape" if form.byte_mode else "strict"
        self._normalizers = [collapse_ascii_space if form.byte_mode else n for n in normalizers]

    def __call__(self, row: Row) -> list[str] | Fault:
        sides = self._sides(row)
        if isinstance(sides, Fault):
            return sides
        for index, text in enumerate(sides):
            normalize = self._normalizers[index]
            if self._delimiter == " ":
                sides[index] = normalize(text)
            else:
                words = filter(None, map(normalize, text.split(self._delimiter)))
                sides[index] = " ".join(word.replace(" ", SPACE) for word in words)
            if not sides[index]:
                why = " once it is normalised" if text.strip() else ""
                return Fault(Reason.EMPTY_TEXT, f"the {_SIDE_NAMES[index]} is empty{why}")
        return sides

    def _sides(self, row: Row) -> list[str] | Fault:
        try:
            lines = [line.decode("utf-8", self._errors) for line in row]
        except UnicodeDecodeError as error:
            where = _SIDE_NAMES[row.index(error.object)] if len(row) > 1 else "line"
            detail = f"the {where} is not valid UTF-8; state its `encoding`, or set `byte_mode`"
            return Fault(Reason.BAD_ENTRY, detail)
        _, separator, columns = self._layout
        if separator is None:
            return lines
        fields = lines[0].split(separator)
        while len(fields) > 2 and not columns and not fields[-1].strip():
            fields.pop()
        if columns and len(fields) >= max(columns):
            return [fields[column - 1] for column in columns]
        if not columns and len(fields) == 2:
            return fields
        if not lines[0].strip():
            return Fault(Reason.EMPTY_TEXT, "the line is empty")
        return Fault(
            Reason.BAD_ENTRY,
            f"expected {max(columns or [2])} fields separated by {separator!r}, and found "
            f"{len(fields)}; check `separator` and `columns`",
        )
