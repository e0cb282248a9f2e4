"""The entries of a split that is stored as Parquet or Arrow tables."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from arkwright.audio.source import AudioSource
from arkwright.corpora.hub.columns import entries_of, with_roles
from arkwright.corpora.hub.tables import HubTable
from arkwright.corpora.names import derive_key, split_suffix
from arkwright.corpora.records import Embedded, usual_role
from arkwright.corpora.source import Source, folder_name
from arkwright.corpora.utterance import Entry

logger = logging.getLogger(__name__)
_NUMBERED = re.compile(r"(.*)-\d{5}-of-(\d{5})[^/]*")


def read_tables(
    source: Source, names: list[str], table_of: Callable[[str], HubTable]
) -> Iterator[Entry]:
    """Each table is opened twice, first for the names of all rows: few files stay open."""
    ids, stems, left_out = Counter[Any](), Counter[str](), dict[str, None]()
    for table in map(table_of, names):
        left_out |= dict.fromkeys(table.left_out)
        if table.holds_audio:
            stems.update(map(_stem, table.labels()))
        if "key" not in source.options.named_columns and (column := _id_column(table)):
            ids.update((column, str(it)) for it in table.values((column,)) if it not in (None, ""))
    repeated = next((it for it, count in ids.items() if count > 1), None)
    del ids
    _warn(source.path, names, list(left_out), repeated)
    for name in names:
        table = table_of(name)
        own = with_roles(source, {"audio": table.audio} | ({"key": None} if repeated else {}))
        yield from entries_of(source, own, table.path, _records(table, _title(name, table), stems))


def _records(table: HubTable, title: str, stems: Counter[str]) -> Iterator[tuple[str, Any]]:
    for number, (record, label, is_held) in enumerate(table.records(), 1):
        if isinstance(record, dict):
            record[table.audio] = label
            if is_held:
                # Beside the audio itself, a path is only a label, and need not be unique.
                stem = _stem(label)
                stem = stem if stem and stems[stem] == 1 else f"{title}-{number:06d}"
                audio = AudioSource.in_cell(table.path, number, table.column)
                record[table.audio] = Embedded(audio, f"{stem}.wav")
        yield f"{table.path}#{number}", record


def _id_column(table: HubTable) -> str | None:
    usual = [name for name in table.names if usual_role(name) == "key"]
    return min(usual, key=lambda name: name.lower() != "key", default=None)


def _stem(label: str | None) -> str:
    """The folders in a label are often those of its maker's machine."""
    name = (label or "").replace("\\", "/").rpartition("/")[2]
    return derive_key([split_suffix(name)[0].lstrip("~${")], None)


def _title(name: str, table: HubTable) -> str:
    """What tells a file from those of other splits and subsets."""
    parts = [part for part in split_suffix(name)[0].split("/") if part != "data"]
    if len(parts) < 2 and re.fullmatch(r"(data|part|shard)?[-_\dof]*", "".join(parts)):
        parts.insert(0, folder_name(os.path.dirname(table.path)))
    return derive_key(parts, None)


def _warn(path: str, names: list[str], left_out: list[str], repeated: Any) -> None:
    if left_out:
        logger.warning(
            f"{path}: left out the columns {', '.join(left_out)}, which hold other audio, "
            "pictures, matrices or raw bytes."
        )
    if repeated:
        logger.warning(
            f"{path}: the column '{repeated[0]}' has {repeated[1]!r:.80} more than once, so it is "
            "a field and not the key. If that is meant, set `columns: {key: null}`."
        )
    for first, count, total in _incomplete(names):
        logger.warning(f"{path}: only {count:,} of the {total:,} files of {first} are here.")


def _incomplete(names: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    series = Counter(it.groups() for it in map(_NUMBERED.fullmatch, names) if it)
    yield from ((name, n, int(total)) for (name, total), n in series.items() if n < int(total))
