"""A split's manifest, Kaldi tables and WeNet lists."""

import json
import logging
from collections.abc import Callable
from itertools import pairwise

from arkwright.progress import progress
from arkwright.stages.job import Job
from arkwright.stages.speech.accepted import Row, chunk_record, sorted_batches
from arkwright.stages.speech.manifest import write_manifest
from arkwright.stages.speech.metadata import raw_list_fields, travelling_fields
from arkwright.stages.speech.plan_files import SplitPlan, read_plan
from arkwright.stages.speech.wav_scp import wav_scp_value

logger = logging.getLogger(__name__)
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def write_lists(job: Job, name: str) -> None:
    split, folder = read_plan(job.root)[name], job.root / name
    rate = job.settings["sample_rate"]
    tables: dict[str, Callable[[Row], object]] = {
        "wav.scp": lambda row: wav_scp_value(job, row),
        "text": lambda row: row.utterance.labels.text or "",
        "utt2spk": lambda row: row.speaker,
        "utt2dur": lambda row: round(row.copy.num_samples / rate, 7),
    }
    if split.speeds != [1]:
        tables["utt2uniq"] = lambda row: row.utterance.entry.key
    speakers: dict[str, list[str]] = {}
    with (
        job.create_all(folder, [*tables, "data.list"]) as files,
        write_manifest(job, folder / "manifest.parquet") as append_to_manifest,
    ):
        for rows in progress(sorted_batches(job, split), "batches of rows"):
            append_to_manifest(rows)
            for table, value in tables.items():
                files[table].write_lines(f"{row.key} {value(row)}".rstrip() for row in rows)
            files["data.list"].write_lines(
                _raw_line(job, row) for row in rows if row.stands_for_original
            )
            for row in rows:
                speakers.setdefault(row.speaker, []).append(row.key)
    by_speaker = sorted(speakers.items())
    job.write_lines(folder / "spk2utt", (" ".join([who, *keys]) for who, keys in by_speaker))
    _warn_of_speaker_order(name, by_speaker)
    if job.settings["codec"] is not None:
        job.write_lines(folder / "shards.list", _shards(job, split))


def _raw_line(job: Job, row: Row) -> str:
    entry, labels, _, measured, *_ = row.utterance
    path, times = row.utterance.raw_audio()
    line: dict[str, object] = {"key": entry.key, "wav": path}
    if labels.text is not None:
        line["txt"] = labels.text
    if times is not None:
        line["start"], line["end"] = times
    fields = raw_list_fields(
        travelling_fields(labels, job.settings["metadata"], measured.seconds, 1)
    )
    line |= {name: value for name, value in fields.items() if name not in line}
    return _JSON.encode(line)


def _shards(job: Job, split: SplitPlan) -> list[str]:
    records = [job.use(chunk_record(job, "decoded", chunk)) for chunk in split.chunks]
    tars = [name for record in records for name in sorted(record.files) if name.endswith(".tar")]
    return [f"{job.settings['absolute_root']}/{name}" for name in tars]


def _warn_of_speaker_order(split: str, by_speaker: list[tuple[str, list[str]]]) -> None:
    for (before, earlier), (after, later) in pairwise(by_speaker):
        if earlier[-1] > later[0]:
            logger.warning(
                f"In split {split}, keys and speakers sort differently ({later[0]} of {after} "
                f"comes before {earlier[-1]} of {before}), which Kaldi's scripts refuse. "
                "For them, set `speaker_prefix: true` on the source."
            )
            return
