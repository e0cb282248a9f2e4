"""What the chunk jobs would leave for a plan of like utterances, without the hours of decoding.

Tars and arks are left out, and the sums are zeros that take no room on the disk.
"""

import json
from dataclasses import replace
from pathlib import Path

from arkwright.speech.chunk.feature_files import ROWS_SUFFIX, SUMS_SUFFIX
from arkwright.speech.chunk.index import INDEX_SUFFIX, ChunkIndex, read_index
from arkwright.speech.plan.files import read_keys, read_plan
from arkwright.store.names import beside
from arkwright.store.records import read_record


def make_up_chunks(results: Path, model: Path) -> None:
    """`model` holds the real results of a few such utterances, under the same settings."""
    packed, extracted = (next(model.glob(f"store/{it}/*.record")) for it in ("shards", "features"))
    measured, copies = read_index(packed).accepted[0]
    _, frames, offset = json.loads(beside(extracted, ROWS_SUFFIX).read_bytes())[0]
    sums_bytes = 16 * len(read_record(extracted).facts["sums"][0])

    def leave(like: Path, name: str, facts: dict, files: dict[str, str | int]) -> None:
        path = results / like.parent.relative_to(model) / f"{name}-{like.name.split('-')[-1]}"
        path.parent.mkdir(exist_ok=True)
        record = read_record(like)
        record = replace(record, files={}, facts={**record.facts, **facts}, seconds=0)
        for suffix, content in files.items():
            with beside(path, suffix).open("w") as file:
                size = file.write(content) if isinstance(content, str) else file.truncate(content)
            record.files[str(beside(path, suffix).relative_to(results))] = (size, "made up")
        path.write_text(record.to_json())

    for chunk in read_plan(results / "store/plan/splits/train.json").chunks:
        keys = read_keys(results, chunk.audio)
        accepted = [(measured._replace(position=at), copies) for at in range(len(keys))]
        index = ChunkIndex(accepted, [])
        leave(packed, f"{chunk.audio}-{chunk.labels}", index.facts, {INDEX_SUFFIX: index.to_json()})
        rows = json.dumps([(key, frames, offset) for key in keys])
        files = {ROWS_SUFFIX: rows, SUMS_SUFFIX: len(keys) * sums_bytes}
        leave(extracted, chunk.audio, index.facts, files)
