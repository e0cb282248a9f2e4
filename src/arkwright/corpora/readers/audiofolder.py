"""The entries of an audiofolder: audio files, with metadata files or with folders as labels."""

import logging
import os
import posixpath
from collections.abc import Iterator
from typing import Any

from arkwright.audio.source import AudioSource
from arkwright.corpora.hub.columns import audio_column, entries_of, file_name_columns, with_roles
from arkwright.corpora.hub.layout import HubLayout, is_audio, is_metadata
from arkwright.corpora.names import derive_key, split_suffix
from arkwright.corpora.readers.jsonl import line_records
from arkwright.corpora.readers.table import check_header, open_table, too_many_cells
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.formats.delimited import DelimitedFile

logger = logging.getLogger(__name__)
Records = Iterator[tuple[str, Any]]


def read_folder(
    source: Source, top: str, root: str, layout: HubLayout, names: list[str]
) -> Iterator[Entry]:
    """`names` are those of one split, from `top`. Keys start at its folder `root`."""
    if not (lists := list(filter(is_metadata, names))):
        yield from _labelled_by_folder(source, top, root, names)
        return

    def paths(names: list[str]) -> set[str]:
        return {os.path.normpath(os.path.join(top, it)) for it in names if is_audio(it)}

    unlisted = paths(names)
    of_others = paths(layout.data) - unlisted
    for name in lists:
        for entry in _listed(source, top, root, name):
            if isinstance(entry, Utterance):
                unlisted.discard(path := os.path.normpath(entry.audio.location))
                if path in of_others and name in layout.shared_metadata:
                    continue
            yield entry
    if unlisted:
        logger.warning(
            f"{source.path}: left out {len(unlisted):,} audio file(s) that no usable row of the "
            f"metadata names, such as {min(unlisted)}."
        )


def _labelled_by_folder(source: Source, top: str, root: str, names: list[str]) -> Iterator[Entry]:
    folders = [posixpath.dirname(name).split("/") for name in names]
    has_labels = len({it[-1] for it in folders}) > 1 and len(set(map(len, folders))) == 1
    for name, folder in zip(names, folders, strict=True):
        path = os.path.join(top, name)
        parts = split_suffix(name.removeprefix(root))[0].split("/")
        key, fields = derive_key(parts, source.options.speaker), {"label": folder[-1]}
        yield Utterance(
            key, AudioSource(path), None, None, path, fields=fields if has_labels else None
        )


def _listed(source: Source, top: str, root: str, name: str) -> Iterator[Entry]:
    """Paths are made to start at the dataset's root, so that keys differ between its folders."""
    path, given_root = os.path.join(top, name), source.options.audio_root
    folder = "" if given_root else posixpath.dirname(name.removeprefix(root))
    _, audio, records = open_metadata(source, path)

    def rooted() -> Records:
        for place, record in records:
            written = record.get(audio) if isinstance(record, dict) else None
            if isinstance(written, str) and written.strip() and "://" not in written:
                written = written.strip().replace("\\", "/")
                record[audio] = posixpath.normpath(posixpath.join(folder, written))
            yield place, record

    own = with_roles(source, {"audio": audio}, audio_root=given_root or os.path.join(top, root))
    return entries_of(source, own, path, rooted())


def open_metadata(source: Source, path: str) -> tuple[list[str], str, Records]:
    """Its columns, that of the audio, and each record or its fault with its place."""
    source.watch(path)
    options, wanted = source.options, source.options.named_columns.get("audio")
    if path.endswith(".parquet"):
        from arkwright.corpora.hub.tables import HubTable  # it imports pyarrow

        file = HubTable(path, wanted, {})
        rows = (
            it | {file.audio: label} if isinstance(it, dict) else it
            for it, label, _ in file.records()
        )
        records = ((f"{path}#{number}", row) for number, row in enumerate(rows, 1))
        return [file.audio, *file.names], file.audio, records
    if path.endswith(".csv"):
        table = open_table(path, options.encoding, options.columns, options.quoting)
        names = [name for name in table.names if name]
        audio = audio_column(names, file_name_columns(names), wanted, path) if names else None
        check_header(with_roles(source, {"audio": audio}), path, table)
        return names, str(audio), _rows(path, table)
    found = (it for _, it in line_records(source, path) if isinstance(it, dict))
    names = list(next(found, ["file_name"]))
    return (
        names,
        audio_column(names, file_name_columns(names), wanted, path),
        line_records(source, path),
    )


def _rows(path: str, table: Any) -> Records:
    for number, cells in table.rows():
        if len(cells) > len(table.names) and isinstance(table, DelimitedFile):
            yield f"{path}:{number}", ValueError(too_many_cells(table, cells))
        else:
            yield f"{path}:{number}", {k: v for k, v in zip(table.names, cells, strict=False) if k}
