"""A split's Kaldi tables and WeNet lists: projections of its manifest."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arkwright.manifest.reader import read_batches
from arkwright.speech.gather.lines import (
    Lines,
    bytes_of,
    joined,
    patched,
    printed,
    spaced,
    table_lines,
)
from arkwright.speech.gather.rows import (
    BATCH_ROWS,
    chunk_tables,
    original_batches,
    read_column,
    rows_of,
)
from arkwright.speech.metadata import raw_list_fields, travelling_fields
from arkwright.speech.plan.files import Labels

logger = logging.getLogger(__name__)
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_ESCAPED_IN_JSON = r'["\\\x00-\x1f]'
_RAW_LIST_COLUMNS = (
    *("original_key", "audio_path", "text", "start", "end"),
    *("original_speaker", "fields", "original_duration"),
)


@dataclass(frozen=True)
class ListSettings:
    metadata: str


def wav_scp(manifest: Path) -> Lines:
    for rows in read_batches(manifest, ["key", "wav_entry", "shard", "audio_offset"]):
        in_shard = joined(rows["shard"], ":", rows["audio_offset"])
        yield joined(rows["key"], " ", pc.coalesce(rows["wav_entry"], in_shard), "\n")


def keyed(manifest: Path, column: str) -> Lines:
    return (table_lines(it["key"], it[column]) for it in read_batches(manifest, ["key", column]))


def utt2dur(manifest: Path) -> Lines:
    for rows in read_batches(manifest, ["key", "duration"]):
        yield table_lines(rows["key"], printed_seconds(rows["duration"]))


def printed_seconds(column: pa.Array) -> pa.Array:
    return printed(column, lambda seconds: str(round(seconds, 7)))


def spk2utt(manifest: Path, split: str) -> Lines:
    coded = read_column(manifest, "speaker").dictionary_encode()
    by_name = pc.sort_indices(coded.dictionary).to_numpy()
    speakers, ranks = coded.dictionary.take(by_name), np.argsort(by_name)[coded.indices.to_numpy()]
    rows, bounds = np.argsort(ranks, kind="stable"), np.append(0, np.bincount(ranks).cumsum())
    keys = read_column(manifest, "key")
    lasts, firsts = rows[bounds[1:-1] - 1], rows[bounds[1:-1]]
    for at in np.flatnonzero(lasts > firsts)[:1]:
        logger.warning(
            f"In split {split}, keys and speakers sort differently ({keys[firsts[at]]} of "
            f"{speakers[at + 1]} comes before {keys[lasts[at]]} of {speakers[at]}), which Kaldi's "
            "scripts refuse. For them, set `speaker_prefix: true` on the source."
        )
    for at in range(0, len(speakers), BATCH_ROWS):
        start, ends = bounds[at], bounds[at + 1 : at + 1 + BATCH_ROWS]
        theirs = spaced(keys.take(rows[start : ends[-1]]), ends - start)
        yield table_lines(speakers[at : at + BATCH_ROWS], theirs)


def data_list(manifest: Path, metadata: str) -> Lines:
    for rows in original_batches(manifest, *_RAW_LIST_COLUMNS):
        key, path, text, start, end = (rows[name] for name in _RAW_LIST_COLUMNS[:5])
        times = joined(', "start": ', printed(start), ', "end": ', printed(end)).fill_null("")
        head = ('{"key": "', key, '", "wav": "', path)
        lines = joined(*head, '", "txt": "', text, '"', times, "}\n")
        is_odd = _needs_escapes(joined(key, path, text))
        is_odd = pc.or_(is_odd, _has_travelling_fields(rows["fields"], metadata))
        yield patched(lines, is_odd, list(_raw_lines(rows.filter(is_odd), metadata)))


def _needs_escapes(texts: pa.Array) -> pa.Array:
    """True for a null. Most batches have nothing to escape, which their bytes show sooner."""
    data = np.frombuffer(bytes_of(texts), np.uint8)
    if ((data < ord(" ")) | (data == ord('"')) | (data == ord("\\"))).any():
        return pc.match_substring_regex(texts, _ESCAPED_IN_JSON).fill_null(True)
    return texts.is_null()


def _has_travelling_fields(fields: pa.Array, metadata: str) -> pa.Array:
    """Of rows with a transcript."""
    coded = fields.fill_null("{}").dictionary_encode()
    labels = (Labels("", "", json.loads(it)) for it in coded.dictionary.to_pylist())
    return pa.array([bool(travelling_fields(it, metadata, 0, 1)) for it in labels]).take(
        coded.indices
    )


def _raw_lines(rows: pa.RecordBatch, metadata: str) -> Iterator[str]:
    for key, path, text, start, end, speaker, fields, seconds in rows_of(rows, *_RAW_LIST_COLUMNS):
        line: dict[str, object] = {"key": key, "wav": path}
        if text is not None:
            line["txt"] = text
        if start is not None:
            line["start"], line["end"] = start, end
        labels = Labels(speaker, text, fields and json.loads(fields))
        others = raw_list_fields(travelling_fields(labels, metadata, seconds, 1))
        line |= {name: value for name, value in others.items() if name not in line}
        yield _JSON.encode(line) + "\n"


def shards_list(root: Path, tables: Path) -> Lines:
    for table in chunk_tables(root, tables):
        yield joined(read_column(table, "shard").unique().sort(), "\n")
