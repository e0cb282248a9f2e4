"""A split's tables of stored features."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import read_batches
from arkwright.speech.chunk.feature_files import ARK_SUFFIX, read_feature_rows
from arkwright.speech.gather.lines import TEXT, Lines, joined
from arkwright.speech.gather.rows import BATCH_ROWS, read_column
from arkwright.speech.plan.files import Plan, chunk_records
from arkwright.store.job import Job
from arkwright.store.names import beside

# A row for each of the manifest's, in its order. `place` is `ARK:OFFSET`, from the results folder.
_PLACES = pa.schema({"key": TEXT, "place": TEXT})


@dataclass(frozen=True)
class FeatureListSettings:
    computed: str
    absolute_root: str
    frame_shift: float


def write_places(job: Job[FeatureListSettings], plan: Plan, manifest: Path, places: Path) -> None:
    records = chunk_records(job.root, job.settings.computed, plan)
    arks = pa.array([job.relative(beside(record, ARK_SUFFIX)) for record in records], TEXT)
    keys, offsets = [], []
    for record in records:
        job.use(record)
        rows = read_feature_rows(record)
        keys.append(pa.array([key for key, _, _ in rows], TEXT))
        offsets.append(np.array([offset for _, _, offset in rows], np.int64))
    ark_of, offset_of = np.arange(len(arks)).repeat(list(map(len, keys))), np.concatenate(offsets)
    computed, accepted = pa.concat_arrays(keys), read_column(manifest, "key")
    order = pc.sort_indices(computed).to_numpy()
    if not computed.take(order).equals(accepted):
        raise out_of_step(manifest, computed.to_pylist(), accepted.to_pylist())
    with (
        job.create_by_name(places) as partial,
        pq.ParquetWriter(partial, _PLACES, use_dictionary=False, write_statistics=False) as file,
    ):
        for at in range(0, len(order), BATCH_ROWS):
            part = order[at : at + BATCH_ROWS]
            place = joined(arks.take(ark_of[part]), ":", pa.array(offset_of[part]))
            file.write_batch(pa.record_batch([accepted[at : at + BATCH_ROWS], place], _PLACES))


def feats_scp(settings: FeatureListSettings, places: Path) -> Lines:
    for rows in read_batches(places):
        yield joined(rows["key"], f" {settings.absolute_root}/", rows["place"], "\n")


def out_of_step(manifest: Path, computed: list[str], accepted: list[str]) -> ArkwrightError:
    key = min({*computed} ^ {*accepted})
    return ArkwrightError(
        f"In split {manifest.parent.name}, {key} could be decoded for only one of shards and "
        "features. Decode again: -R shards features"
    )
