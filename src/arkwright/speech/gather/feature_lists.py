"""A split's tables of stored features."""

from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.errors import ArkwrightError
from arkwright.speech.chunk.feature_files import ARK_SUFFIX, read_feature_rows
from arkwright.speech.gather.rows import read_rows
from arkwright.speech.plan.files import Plan, chunk_records
from arkwright.store.job import Job
from arkwright.store.names import beside

# A row for each of the manifest's, in its order. `place` is `ARK:OFFSET`, from the results folder.
_PLACES = pa.schema({"key": pa.large_string(), "place": pa.large_string()})


@dataclass(frozen=True)
class FeatureListSettings:
    computed: str
    absolute_root: str
    frame_shift: float


def write_places(job: Job[FeatureListSettings], plan: Plan, manifest: Path, places: Path) -> None:
    batches = []
    for record in chunk_records(job.root, job.settings.computed, plan):
        job.use(record)
        ark, rows = job.relative(beside(record, ARK_SUFFIX)), read_feature_rows(record)
        columns = [[row.key for row in rows], [f"{ark}:{row.offset}" for row in rows]]
        batches.append(pa.record_batch(columns, _PLACES))
    with job.create_by_name(places) as partial:
        pq.write_table(pa.Table.from_batches(batches).sort_by("key"), partial, 100_000)
    for computed, accepted in zip_longest(read_rows(places, "key"), read_rows(manifest, "key")):
        if computed != accepted:
            raise out_of_step(manifest, *min(filter(None, (computed, accepted))))


def write_feats_scp(job: Job[FeatureListSettings], places: Path, path: Path) -> None:
    rows = read_rows(places, "key", "place")
    job.write_lines(path, (f"{key} {job.settings.absolute_root}/{place}" for key, place in rows))


def out_of_step(manifest: Path, key: str) -> ArkwrightError:
    return ArkwrightError(
        f"In split {manifest.parent.name}, {key} could be decoded for only one of shards and "
        "features. Decode again: -R shards features"
    )
