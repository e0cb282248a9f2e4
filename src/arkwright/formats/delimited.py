"""CSV and TSV as people save them.

The `csv` module gets one line at a time: one stray quote would make it swallow those that follow.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from arkwright.formats.textfile import COMMENT_MARKS, StrPath, read_lines

DELIMITERS = ("\t", ",", ";", "|")
LOOKAHEAD = 50
"""The most lines that may come before the header, or that one cell may span."""
_QUOTED_CELL = {
    delimiter: re.compile(
        rf' *"(?:((?:[^"]|"")*+)"|((?:[^"\\]|\\.)*+)") *(?={re.escape(delimiter)}|\Z)'
    )
    for delimiter in DELIMITERS
}

Line = tuple[int, str]


class DelimitedFile:
    """A table whose delimiter, header line and quoting are found from its content.

    `rate_header` says how many of a line's cells are names that the caller knows. Given `names`,
    the file needs no header. `is_record` says whether a line has something that each record has
    only once; it keeps stray quotes from joining lines. `names` stays empty if no header is found.
    """

    def __init__(
        self,
        path: StrPath,
        encoding: str | None,
        rate_header: Callable[[list[str]], int],
        is_record: Callable[[str], bool],
        names: Sequence[str] | None = None,
        quoting: bool | None = None,
    ) -> None:
        self._lines = lambda: read_lines(path, encoding)
        self._is_record = is_record
        self._quoting = quoting
        self.names: list[str] = list(names or ())
        self.header_line = 0
        self.delimiter = DELIMITERS[0]
        head = list(islice(self._lines(), LOOKAHEAD))
        if names:
            self.delimiter = max(DELIMITERS, key=lambda mark: _fit(head, mark, len(names)))
            self._width = len(names)
        else:
            self._find_header(head, rate_header)
        # Some programs end each row, but not the header, with a delimiter.
        widths = [len(self._split(line)) for _, line in head if is_record(line)]
        if len(widths) > 1:
            self._width = max(self._width, min(widths))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its cells: one for each name, or more if it has too many."""
        count, delimiter, width = len(self.names), self.delimiter, self._width
        quoting = self._quotes_are_syntax() if self._quoting is None else self._quoting
        names = [name.casefold() for name in self.names]
        dialect = csv.reader((), delimiter=delimiter, skipinitialspace=True, strict=True).dialect
        lines, ahead = self._lines(), deque[Line]()
        while item := (ahead.popleft() if ahead else next(lines, None)):
            number, line = item
            cells = line.split(delimiter)
            if '"' in line and (quoting or (self._quoting is None and len(cells) > width)):
                try:
                    cells = next(csv.reader((line,), dialect))
                except csv.Error:
                    ahead.extend(islice(lines, LOOKAHEAD - len(ahead)))
                    cells = self._continue_row(line, ahead) or self._split(line)
            cells = [cell.strip(" \t") for cell in cells]
            if number <= self.header_line and (len(cells) < count or not self._is_record(line)):
                continue
            if len(cells) < count:
                if line.startswith(COMMENT_MARKS) and not self._is_record(line):
                    continue
                cells += [""] * (count - len(cells))
            elif count < len(cells) <= width and not any(cells[count:]):
                del cells[count:]
            # Files joined with `cat` repeat the header.
            is_header = cells[-1].casefold() == names[-1] and [c.casefold() for c in cells] == names
            if any(cells) and not is_header:
                yield number, cells

    def _split(self, line: str) -> list[str]:
        if self._quoting is False:
            return line.split(self.delimiter)
        return [cell for cell, _ in split_quoted(line, self.delimiter)]

    def _find_header(self, head: list[Line], rate_header: Callable[[list[str]], int]) -> None:
        best, self._width = (0, 0), 0
        for number, line in head:
            for delimiter in DELIMITERS:
                cells = [cell.strip() for cell, _ in split_quoted(line, delimiter)]
                rating = (rate_header(cells), sum(map(bool, cells)))
                if rating[0] and rating > best and not self._is_record(line):
                    best, self.names, self._width = rating, cells, len(cells)
                    self.header_line, self.delimiter = number, delimiter
        while self.names and not self.names[-1]:
            self.names.pop()

    def _quotes_are_syntax(self) -> bool:
        """In CSV they are. With tabs or bars, only if the file could be a CSV writer's work."""
        if self.delimiter in ",;":
            return True
        for number, line in self._lines():
            if number < self.header_line or '"' not in line:
                continue
            cells = split_quoted(line, self.delimiter)
            quoted = [cell for cell, is_quoted in cells if is_quoted]
            if number == self.header_line or len(quoted) > 1:
                return True
            needless = quoted and not re.search(r'[\t,;|"]', quoted[0])
            # A quote at the edge of a cell may belong to one that spans lines.
            stray = any('"' in cell.replace('""', "")[1:-1] for cell, ok in cells if not ok)
            if needless or stray:
                return False
        return True

    def _continue_row(self, line: str, ahead: deque[Line]) -> list[str] | None:
        """The row, if a quoted cell goes on in the lines ahead; those are then taken."""
        if not any(cell.lstrip(" ").startswith('"') for cell in self._split(line)):
            return None
        records = int(self._is_record(line))
        all_full = line.count(self.delimiter) >= len(self.names) - 1
        for taken, (_, more) in enumerate(ahead, 1):
            line += "\n" + more
            records += self._is_record(more)
            all_full &= more.count(self.delimiter) >= len(self.names) - 1
            if records > 1:
                break
            if '"' not in more or (all_full and not records):
                continue
            cells = split_quoted(line, self.delimiter)
            if all(is_quoted or "\n" not in cell for cell, is_quoted in cells):
                for _ in range(taken):
                    ahead.popleft()
                return [cell for cell, _ in cells]
        return None


def split_quoted(line: str, delimiter: str) -> list[tuple[str, bool]]:
    """Each cell, and whether it was quoted. A quote that does not enclose a whole cell is text."""
    cells, start = list[tuple[str, bool]](), 0
    while start <= len(line):
        if match := _QUOTED_CELL[delimiter].match(line, start):
            doubled, escaped = match.groups()
            cell = doubled.replace('""', '"') if escaped is None else escaped.replace('\\"', '"')
            end = match.end()
        else:
            end = line.find(delimiter, start)
            end = len(line) if end < 0 else end
            cell = line[start:end]
        cells.append((cell, match is not None))
        start = end + 1
    return cells


def _fit(head: list[Line], delimiter: str, count: int) -> tuple[int, int]:
    """How many lines have exactly, and at least, `count` cells."""
    counts = [len(split_quoted(line, delimiter)) for _, line in head]
    return counts.count(count), sum(found >= count for found in counts)
