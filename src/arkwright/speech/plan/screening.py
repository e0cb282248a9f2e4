"""Running a split's screens. Only the chunks that lose rows get new names."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.hashing import digest
from arkwright.manifest.rejects import Reject
from arkwright.reasons import Reason
from arkwright.speech.plan.files import Chunk, Plan, read_keys, read_labels, read_part, write_part
from arkwright.speech.plan.states import read_states, write_states
from arkwright.store.job import Job
from arkwright.store.names import PARTS

_GIVEN = pa.schema(dict.fromkeys(("key", "speaker", "text", "fields"), pa.string()))
_VERDICT = ["reject_reason", "reject_detail"]


def screen(job: Job[Any], plan: Plan, screens: list[tuple[str, dict[str, Any]]]) -> Plan:
    rows = pa.Table.from_batches([_rows(job.root, chunk) for chunk in plan.chunks], _GIVEN)
    numbers, dropped = np.arange(len(rows)), dict[int, tuple[str, Reason, str]]()
    for module, options in screens:
        keys, rows = rows["key"], import_module(module).screen(rows, options)
        if not rows["key"].equals(keys):
            raise AssertionError(f"{module} must return all its rows, in their order")
        if _VERDICT[0] in rows.column_names:
            is_in = rows[_VERDICT[0]].is_null().to_numpy()
            out = rows.filter(~is_in).select(["key", *_VERDICT]).to_pydict().values()
            for number, key, reason, detail in zip(numbers[~is_in].tolist(), *out, strict=True):
                dropped[number] = (key, Reason(reason), detail)
            rows, numbers = rows.filter(is_in).drop_columns(_VERDICT), numbers[is_in]
    added, chunks, rejects, start = rows.drop_columns(_GIVEN.names), [], [], 0
    for chunk in plan.chunks:
        first, last = np.searchsorted(numbers, [start, start + chunk.size])
        kept, sources = (numbers[first:last] - start).tolist(), read_part(job.root, chunk.sources)
        rejects += [Reject(*dropped[n], it) for n, it in enumerate(sources, start) if n in dropped]
        start += chunk.size
        if kept:
            chunk = chunk if len(kept) == chunk.size else _narrowed(job, chunk, kept)
            chunks.append(chunk._replace(columns=_write_columns(job, added[first:last])))
    return plan._replace(chunks=chunks, rejects=[*plan.rejects, write_part(job, rejects)])


def _rows(root: Path, chunk: Chunk) -> pa.RecordBatch:
    speakers, texts, fields = zip(*read_labels(root, chunk.labels), strict=True)
    as_json = [json.dumps(it) if it else None for it in fields]
    return pa.record_batch([read_keys(root, chunk.audio), speakers, texts, as_json], _GIVEN)


def _narrowed(job: Job[Any], chunk: Chunk, kept: list[int]) -> Chunk:
    (decoding, entries), labels, sources = (read_part(job.root, name) for name in chunk[:3])
    # The whole chunk's name stands for its files' states.
    audio = write_part(job, (decoding, [entries[at] for at in kept]), chunk.audio)
    states = read_states(job.root, chunk.audio)
    write_states(job, audio, [json.dumps(states[at]) for at in kept])
    return Chunk(
        audio,
        write_part(job, [labels[at] for at in kept]),
        write_part(job, [sources[at] for at in kept]),
        entries[kept[0]][0],
        len(kept),
    )


def _write_columns(job: Job[Any], columns: pa.Table) -> str | None:
    if not columns.num_columns:
        return None
    pq.write_table(columns, sink := pa.BufferOutputStream())
    content = sink.getvalue().to_pybytes()
    name = f"{digest(content.hex())}.parquet"
    job.write(job.root / PARTS / name, content)
    return name
