"""What users give to `select` in files: lists of keys, and tables of scores."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arkwright.corpora.records import usual_role
from arkwright.errors import ArkwrightError
from arkwright.formats.delimited import DELIMITERS, DelimitedFile, split_quoted
from arkwright.formats.jsonlines import read_objects
from arkwright.formats.parquet import is_parquet, read_rows
from arkwright.formats.tables import duplicate_key, read_keyed
from arkwright.formats.textfile import COMMENT_MARKS, read_lines
from arkwright.formats.workbook import is_workbook, open_sheet
from arkwright.manifest.heard import HEARD
from arkwright.manifest.schema import SCHEMA
from arkwright.manifest.typed import stray_text, typed_table
from arkwright.speech.plan.files import Plan, perturbed, read_rejected
from arkwright.speech.select.rows import Rows

logger = logging.getLogger(__name__)
Record = tuple[int, dict[str, Any]]


class Scores(NamedTuple):
    keys: pa.Array
    lines: np.ndarray
    table: pa.Table


class KeyFinder:
    def __init__(self, split: str, rows: Rows, plan: Plan) -> None:
        self.split, self.rows, self._plan = split, rows, plan
        self._prefixes = sorted({perturbed("", speed) for speed in plan.speeds} - {""})

    def respelt(self, keys: pa.Array, spell: Callable[[str], str]) -> pa.Array:
        """Each key that the split lacks gives way to its other spelling, if the split has that."""
        is_strange = pc.invert(pc.is_in(keys, self._known))
        strangers = keys.filter(is_strange)
        others = pa.array(map(spell, strangers.to_pylist()), pa.string())
        found = pc.if_else(pc.is_in(others, self._known), others, strangers)
        return pc.replace_with_mask(keys, is_strange, found)

    def original(self, key: str) -> str:
        """A speed copy's key stands for its original's. macOS lists file names decomposed."""
        prefix = next(filter(key.startswith, self._prefixes), "")
        return unicodedata.normalize("NFC", key.removeprefix(prefix))

    def places(self, keys: pa.Array) -> pa.Array:
        """For each row, the first place of its key in `keys`, or null."""
        return pc.index_in(self.rows.keys, keys)

    def warn_of_strangers(self, path: str, keys: pa.Array, lines: np.ndarray) -> None:
        is_known = pc.is_in(keys, self._known).to_numpy(zero_copy_only=False)
        if len(strangers := np.flatnonzero(~is_known)):
            logger.warning(
                f"Split {self.split} lacks {len(strangers):,} of the {len(keys):,} keys in {path}, "
                f"such as {keys[strangers[0]].as_py()!r:.80} at {path}:{lines[strangers[0]]}."
            )

    @cached_property
    def _known(self) -> pa.Array:
        rejected = (it.key for it in read_rejected(self.rows.root, self._plan.rejects))
        return pa.concat_arrays([self.rows.keys, pa.array(rejected, pa.string())])


def read_listed(finder: KeyFinder, path: str) -> tuple[pa.Array, np.ndarray]:
    """The keys of a list as the split spells them, and their lines."""
    numbers, words = [], []
    for number, word, _ in _keyed(path) if _is_table(path) else read_keyed(path):
        numbers.append(number)
        words.append(word)
    keys = finder.respelt(pa.array(words, pa.string()), finder.original)
    keys = finder.respelt(keys, lambda word: finder.original(_first_cell(word)))
    return keys, np.array(numbers, np.int64)


def listed_at(finder: KeyFinder, path: str) -> np.ndarray:
    """For each row, the line that names it, or 0."""
    keys, lines = read_listed(finder, path)
    # A key may look like a note or a header, so those are passed over only if they match none.
    words = keys.to_pylist()
    is_key = np.array([not it.startswith(COMMENT_MARKS) and it != "key" for it in words], bool)
    finder.warn_of_strangers(path, keys.filter(is_key), lines[is_key])
    return pa.array(lines).take(finder.places(keys)).fill_null(0).to_numpy()


def join_scores(finder: KeyFinder, paths: list[str]) -> pa.Table:
    """A row for each of the split's, null where a table lacks its key."""
    owners = dict.fromkeys((*SCHEMA.names, *finder.rows.schema.names), "the manifest")
    owners |= dict.fromkeys(HEARD.names, "recognition") | {"split": "`arkwright query`"}
    columns = {}
    for path in paths:
        table = _by_row(finder, path, read_scores(path))
        for name in table.column_names:
            if owner := owners.get(name.lower()):
                raise ArkwrightError(
                    f"{path}: {owner} has a column '{name}' already. Rename it, or leave it out."
                )
            if stray := stray_text(table[name]):
                logger.warning(f"{path}: the column '{name}' is text, because of {stray!r:.60}.")
            owners[name.lower()], columns[name] = path, table[name]
    return pa.table(columns)


def read_scores(path: str) -> Scores:
    numbers, keys = list[int](), list[str]()

    def without_keys() -> Iterator[dict[str, Any]]:
        for number, key, record in _keyed(path):
            numbers.append(number)
            keys.append(key)
            record.pop("", None)  # pandas's row numbers
            yield record

    table, given = typed_table(without_keys()), pa.array(keys, pa.string())
    if not keys:
        raise ArkwrightError(f"{path}: this table of scores has no rows")
    if not table.num_columns:
        raise ArkwrightError(f"{path}: this table of scores has no column besides its keys")
    if pc.count_distinct(given).as_py() < len(keys):
        key = next(key for key, count in Counter(keys).items() if count > 1)
        one, other, *_ = (number for number, it in zip(numbers, keys, strict=True) if it == key)
        raise duplicate_key(key, f"{path}:{one}", f"{path}:{other}")
    return Scores(given, np.array(numbers), table)


def _by_row(finder: KeyFinder, path: str, scores: Scores) -> pa.Table:
    given, lines, table = scores
    originals = finder.respelt(given, finder.original)
    places = pc.coalesce(finder.places(given), finder.places(originals))
    if len(places) and places.null_count == len(places):
        raise ArkwrightError(
            f"{path}: none of its keys, such as {given[0].as_py()!r:.80}, is in split "
            f"{finder.split}, whose keys are like {finder.rows.keys[0].as_py()!r:.80}"
        )
    finder.warn_of_strangers(path, originals, lines)
    return table.take(places)


def _is_table(path: str) -> bool:
    if is_parquet(path) or is_workbook(path):
        return True
    line = _first_line(path)
    cells = (cell for mark in DELIMITERS for cell, _ in split_quoted(line, mark))
    return line.startswith('{"') or any(it.strip().lower() == "key" for it in cells)


def _first_line(path: str) -> str:
    lines = (line for _, line in read_lines(path) if not line.startswith(COMMENT_MARKS))
    return next(lines, "").lstrip()


def _first_cell(line: str) -> str:
    return min((split_quoted(line, mark)[0][0] for mark in DELIMITERS), key=len)


def _keyed(path: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """The line, key and other cells of each row of a table."""
    name = None
    for number, record in _records(path):
        if name is None:
            if not (names := [it for it in record if usual_role(it) == "key"]):
                raise ArkwrightError(f"{path}: none of {', '.join(record)} is called `key`")
            name = min(names, key=lambda it: it.lower() != "key")
        if type(key := record.pop(name, None)) not in (str, int) or key == "":
            raise ArkwrightError(f"{path}:{number}: the key must be text, not {key!r:.60}")
        yield number, str(key), record


def _records(path: str) -> Iterator[Record]:
    if is_parquet(path):
        return enumerate(read_rows(path), 1)
    if not is_workbook(path) and _first_line(path).startswith("{"):
        return read_objects(path)
    return _table_records(path)


def _table_records(path: str) -> Iterator[Record]:
    def rate_header(cells: list[str]) -> int:
        return any(usual_role(cell) == "key" for cell in cells)

    def is_record(line: str) -> bool:
        return False  # nothing marks a row of scores

    if is_workbook(path):
        table: Any = open_sheet(path, rate_header, is_record, None)
    else:
        table = DelimitedFile(path, None, rate_header, is_record)
    if not (names := table.names):
        raise ArkwrightError(
            f"{path}: found no header with a column `key`, between commas, tabs or semicolons"
        )
    for name, count in Counter(map(str.lower, filter(None, names))).items():
        if count > 1:
            raise ArkwrightError(f"{path}:{table.header_line}: {count} columns are called '{name}'")
    for number, cells in table.rows():
        if any(cells[len(names) :]):
            raise ArkwrightError(f"{path}:{number}: it has {len(cells)} cells, not {len(names)}")
        yield number, dict(zip(names, cells, strict=False))
