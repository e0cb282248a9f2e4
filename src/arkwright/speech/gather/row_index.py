"""Writing a split's row index, whose layout is in `manifest/row_index.py`."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from arkwright.manifest.reader import numbers, read_batches
from arkwright.manifest.row_index import (
    COLUMNS,
    FOOTER_SIZE,
    NULL,
    NUMBERS,
    PACKED_NUMBERS,
    SEPARATOR,
    TEXTS,
    TOKEN_COUNTS,
    index_path,
)
from arkwright.store.job import Job

# A task or speech tokens in `extra` make a row a kind of its own.
_LABELS_IN_EXTRA = '"(task|speech_token)"'


def write_row_index(job: Job[Any], manifest: Path, tokens: Path) -> None:
    """`tokens` has the `TOKEN_COUNTS` of each original. A split without shards gets no index."""
    if next(read_batches(manifest, ["shard"]))["shard"].null_count:
        return
    parts = read_batches(tokens, [*TOKEN_COUNTS])
    counts = np.hstack([[numbers(part, name) for name in TOKEN_COUNTS] for part in parts])
    shards, done, blocks, end = dict[str, int](), dict[float, int](), [], 0
    with job.create(index_path(job.root, job.wildcards.split)) as output:
        for batch in read_batches(manifest, [*NUMBERS, *TEXTS, "shard", "speed"]):
            records, sizes = _records(batch)
            own_counts = counts[:, _originals(numbers(batch, "speed"), done)]
            own_counts[0, _flags(batch["text"].is_null())] = -1
            columns = _describe(batch, shards) | dict(zip(TOKEN_COUNTS, own_counts, strict=True))
            columns |= {"record_start": end + np.cumsum(sizes) - sizes, "record_size": sizes}
            packed = b"".join(columns[name].astype(kind).data for name, kind in COLUMNS.items())
            output.write(records)
            output.write(packed)
            blocks.append((end + len(records), len(batch)))
            end += len(records) + len(packed)
        footer = json.dumps({"blocks": blocks, "shards": list(shards)}).encode()
        output.write(footer + FOOTER_SIZE.pack(len(footer)))


def _originals(speeds: np.ndarray, done: dict[float, int]) -> np.ndarray:
    """Each row's place in the table of tokens. A speed's keys sort as the originals do."""
    places = np.empty(len(speeds), np.int64)
    for speed in np.unique(speeds).tolist():
        rows, first = np.flatnonzero(speeds == speed), done.get(speed, 0)
        places[rows] = first + np.arange(len(rows))
        done[speed] = first + len(rows)
    return places


def _records(batch: pa.RecordBatch) -> tuple[memoryview, np.ndarray]:
    """All of them end to end, and the size of each."""
    table = np.stack([numbers(batch, name) for name in NUMBERS], axis=1, dtype="<i8")
    kind = pa.binary(PACKED_NUMBERS.size)
    packed = pa.Array.from_buffers(kind, len(batch), [None, pa.py_buffer(table)])
    records = _joined(packed, *(batch[name] for name in TEXTS))
    sizes = np.from_dlpack(pc.binary_length(records))
    return memoryview(records.buffers()[2])[: sizes.sum()], sizes


def _describe(batch: pa.RecordBatch, shards: dict[str, int]) -> dict[str, np.ndarray]:
    coded = batch["shard"].dictionary_encode()
    known = [shards.setdefault(name, len(shards)) for name in coded.dictionary.to_pylist()]
    keys = _hashes(batch["key"])
    has_text = pc.sign(pc.binary_length(batch["text"])).fill_null(-1)
    kinds = _repeated_hashes(batch["task"].fill_null(""))
    kinds += (3 * numbers(batch, "sample_rate") + np.from_dlpack(has_text)).astype(np.uint64)
    is_alone = pc.match_substring_regex(batch["extra"], _LABELS_IN_EXTRA).fill_null(False)
    return {name: numbers(batch, name) for name in NUMBERS} | {
        "shard": np.array(known)[np.from_dlpack(coded.indices).astype(int)],
        "key_hash": keys,
        "speaker_hash": _repeated_hashes(batch["speaker"]),
        "kind": np.where(_flags(is_alone), keys, kinds),
    }


def _flags(column: pa.Array) -> np.ndarray:
    return np.from_dlpack(column.cast(pa.int8())) != 0


def _joined(*columns: pa.Array) -> pa.Array:
    parts = (column.cast(pa.binary()) for column in columns)
    return pc.binary_join_element_wise(
        *parts, SEPARATOR, null_handling="replace", null_replacement=NULL
    )


def _hashes(column: pa.Array) -> np.ndarray:
    """The `stable_hash` of each value."""
    values = column.cast(pa.binary()).to_pylist()
    return np.fromiter(map(xxh3_64_intdigest, values), np.uint64, len(values))


def _repeated_hashes(column: pa.Array) -> np.ndarray:
    coded = column.dictionary_encode()
    return _hashes(coded.dictionary)[np.from_dlpack(coded.indices).astype(int)]
