"""Replacement tables. All entries apply in one pass, and the longest match wins."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import read_lines
from arkwright.text.characters import clean, clean_keeping_invisible

_QUOTED = re.compile(r'".+"\s+".*"\s*')


def alternatives(strings: Iterable[str]) -> str:
    """A pattern for any of `strings`, longest first."""
    # Grouped by first character, so that a large table is not tried entry by entry.
    endings: dict[str, list[str]] = {}
    for string in sorted(filter(None, strings), key=len, reverse=True):
        endings.setdefault(string[0], []).append(re.escape(string[1:]))
    groups = [f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items()]
    return "|".join(groups) or "(?!)"


def table_replacer(table: dict[str, str], whole_words: bool) -> Callable[[str], str]:
    if whole_words:
        # A word that was pasted with an invisible character also stands for the word without.
        table = {clean(old): new for old, new in table.items()} | table
    pattern = alternatives(table)
    if whole_words:
        pattern = rf"(?<!\S)(?:{pattern})(?!\S)"
    return partial(re.compile(pattern).sub, partial(_look_up, table))


def _look_up(table: dict[str, str], match: re.Match[str]) -> str:
    return table[match[0]]


def read_table(path: str) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        # Without a tab, two words can only be old and new; anything else would be a guess.
        fields = list(map(clean_keeping_invisible, line.split("\t" if "\t" in line else None)))
        if len(fields) < 2 or not fields[0] or any(fields[2:]) or _QUOTED.fullmatch(line):
            raise ArkwrightError(
                f"{path}:{number}: expected the old text, a tab and the new text, without quotes "
                f"or further columns, not {line!r:.60}"
            )
        old, new = fields[:2]
        if table.setdefault(old, new) != new:
            raise ArkwrightError(f"{path}:{number}: {old!r} already becomes {table[old]!r}")
    return table
