"""The rows that reach a split's `where`, from results that were made. Nothing here writes."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from arkwright.audio.convert import to_int16
from arkwright.audio.quality import Quality, measure_quality
from arkwright.errors import ArkwrightError
from arkwright.manifest.audio import AUDIO_COLUMNS, read_original
from arkwright.manifest.measures import MEASURES, clipped_share, letters_per_second
from arkwright.manifest.reader import read_table
from arkwright.manifest.typed import fields_of
from arkwright.progress import progress
from arkwright.speech.gather.rows import original_batches
from arkwright.speech.plan.files import perturbed
from arkwright.speech.select.condition import Names
from arkwright.speech.select.rows import NEED_AUDIO, OF_PACKING
from arkwright.store.facts import Selected
from arkwright.store.names import candidates_path, gathering_record_path
from arkwright.store.records import record_if_any

_SHOWN = ("key", "speaker", "text", "duration")
# More is work for the workflow, which shares it out and keeps the result.
_MOST_HOURS_TO_MEASURE = 10
_BEFORE_WHERE = ("include", "exclude", "decoding")


class Unmeasured(ArkwrightError):
    pass


class Population:
    """The split's candidates, where they hold what is asked for, and else its manifest."""

    def __init__(self, root: Path, split: str) -> None:
        self._root, self._manifest = root, root / split / "manifest.parquet"
        self._candidates = candidates_path(root, split)
        self._has_candidates = self._candidates.exists()
        path = self._candidates if self._has_candidates else self._manifest
        if not path.exists():
            raise Unmeasured("it has no manifest yet; run `snakemake lists`")
        record = record_if_any(gathering_record_path(root, "plan_split", split))
        steps = record.found(Selected).get("steps", []) if record else []
        self._is_measured = any(it["step"] == "decoding" for it in steps)
        self._steps = [it for it in steps if it["step"] not in _BEFORE_WHERE]
        fields = fields_of(read_table(path, [], ["fields"])["fields"])
        own = (it for it in pq.read_schema(path).names if it not in OF_PACKING)
        self.names = Names(list(dict.fromkeys([*own, *MEASURES])), fields.column_names)
        self.notes: list[str] = []

    def read(self, wanted: Names) -> tuple[pa.Table, pa.Table]:
        """The wanted columns with those that examples show, and the wanted fields."""
        names = list(dict.fromkeys([*_SHOWN, *wanted.manifest, "fields"]))
        if self._has_candidates and (self._is_measured or NEED_AUDIO.isdisjoint(wanted.manifest)):
            rows = self._with_lengths(read_table(self._candidates, [], names))
            if later := [it["step"] for it in self._steps if it["step"] != "where"]:
                self.notes.append(f"That is before these steps: {', '.join(later)}.")
        elif not self._manifest.exists():
            raise Unmeasured("its audio was not measured; set `measure: true` in its `select`")
        else:
            rows = self._accepted(names)
            if lost := sum(it["utterances_in"] - it["utterances_out"] for it in self._steps):
                self.notes.append(
                    f"That is without the {lost:,} that `select` drops unopened; "
                    "with `measure: true` they would count."
                )
        fields = fields_of(rows["fields"])
        found = dict(zip(map(str.lower, fields.column_names), fields.columns, strict=True))
        gap = pa.nulls(len(rows))
        return rows, pa.table({name: found.get(name.lower(), gap) for name in wanted.field})

    def _with_lengths(self, rows: pa.Table) -> pa.Table:
        if self._is_measured or not self._manifest.exists():
            return rows
        known = self._accepted(["key", "duration"])
        seconds = known["duration"].take(pc.index_in(rows["key"], known["key"].combine_chunks()))
        return rows.set_column(rows.column_names.index("duration"), "duration", seconds)

    def _accepted(self, names: list[str]) -> pa.Table:
        """The manifest's rows as `where` would see them: a row for each original."""
        needed = {"original_key", "original_duration", "text", "clipped", "source_rate", *names}
        if not set(Quality._fields).isdisjoint(names):
            needed |= {*AUDIO_COLUMNS, "wav_entry"}
        stored = [it for it in pq.read_schema(self._manifest).names if it in needed - {"speed"}]
        batches = original_batches(self._manifest, *stored, nearest_to=1)
        rows = pa.Table.from_batches(batches).combine_chunks()
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        speed = rows["speed"][0].as_py()
        # Manifests of release 0.1.0 lack these two columns.
        seconds = np.asarray(columns.get("original_duration", rows["duration"].to_numpy() * speed))
        columns.setdefault("fields", pa.nulls(len(rows), pa.string()))
        columns["key"] = rows["original_key"]
        if speed != 1:
            columns["duration"] = seconds
            columns["speaker"] = pc.utf8_slice_codeunits(rows["speaker"], len(perturbed("", speed)))
        columns["letters_per_second"] = letters_per_second(rows["text"].combine_chunks(), seconds)
        columns["clipped_share"] = clipped_share(rows["clipped"], seconds, rows["source_rate"])
        if not columns.keys() >= set(names):
            columns |= self._measure(rows, seconds.sum() / 3600)
        return pa.table({name: columns[name] for name in names})

    def _measure(self, rows: pa.Table, hours: float) -> dict[str, pa.Array]:
        remedy = "set `measure: true` in its `select`, and run snakemake"
        if hours > _MOST_HOURS_TO_MEASURE:
            raise Unmeasured(f"its {hours:,.0f} hours were not measured; {remedy}")
        found, each = [], (row for batch in rows.to_batches(1000) for row in batch.to_pylist())
        for row in progress(each, "utterances", len(rows)):
            try:
                clip = read_original(self._root, row)
            except (ArkwrightError, OSError) as error:
                raise Unmeasured(f"{row['key']} cannot be measured ({error}); {remedy}") from None
            found.append(measure_quality(to_int16(clip.samples), clip.sample_rate))
        self.notes.append("It was measured just now; `measure: true` would keep the measurements.")
        return {
            name: pa.array([it[at] for it in found], pa.float64())
            for at, name in enumerate(Quality._fields)
        }
