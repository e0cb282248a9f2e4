"""NeMo's manifests, and its tarred sets."""

import json
import logging
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import yaml
from pydantic import Field

from arkwright.config import Config
from arkwright.export.base import Copying, Export, ExportJob
from arkwright.formats.tar import escape_key
from arkwright.manifest.fields import CATEGORIES
from arkwright.settings import Settings
from arkwright.store.exported import claim
from arkwright.store.job import Job

if TYPE_CHECKING:
    from arkwright.export.chunk_audio import ChunkAudio
    from arkwright.export.copies import AllRows, Made

logger = logging.getLogger(__name__)
_WHERE_GIVEN = (*CATEGORIES, "text_origin")
_LABELS = [
    "key",
    "text",
    "num_samples",
    "sample_rate",
    "speaker",
    "original_speaker",
    *_WHERE_GIVEN,
]
_TARRED_MANIFEST = "tarred_audio_manifest.json"
# NeMo splits a path at commas, and takes the rest for braces.
_MISREAD = re.compile(r"[,()\[\]<>{}]|_OP_|_CL_")


class Options(Settings):
    tarred: bool = Field(default=True, description="Also write a tarred set of each split.")
    ranks: int = Field(
        default=8,
        ge=1,
        le=1024,
        description="A tarred set divides evenly among any number of ranks that divides this.",
    )
    codec: Literal["wav", "flac"] = Field(default="wav", description="Of the audio that is copied.")


def describe(config: Config, options: Options) -> Export:
    splits = sorted(config.splits)
    outputs = [f"{split}.jsonl" for split in splits]
    for split in splits if options.tarred else ():
        outputs += [
            f"tarred/{split}/{name}" for name in (_TARRED_MANIFEST, "classic.yaml", "lhotse.yaml")
        ]
    return Export([f"{split}/manifest.parquet" for split in splits], outputs, copies=True)


def plan(rows: "AllRows", options: Options) -> Copying:
    return Copying({"codec": options.codec, "tars": options.ranks * options.tarred}, [])


def copy(job: Job[Any], chunk: "ChunkAudio", codec: str, tars: int) -> None:
    """Deal the rows over `tars` tars, and write a file of each that NeMo cannot read in place."""
    from arkwright.export.in_place import first_sample_in_place
    from arkwright.formats.tar import archive_end, member_header, member_padding

    firsts = list(map(first_sample_in_place, chunk.rows))
    job.write(job.beside(".json"), json.dumps(firsts))
    if not tars and None not in firsts:
        return
    with job.create_all(*(job.beside(f".{number}.tar") for number in range(tars))) as files:
        for number, (row, data) in enumerate(chunk.encoded(codec)):
            if firsts[number] is None:
                job.write(job.beside(".files") / f"{number}.{codec}", data)
            if files:
                header = member_header(member_name(row["key"], codec), len(data))
                files[number % tars].write(header, data, member_padding(len(data)))
        for file in files:
            file.write(archive_end(file.size))


def export(job: ExportJob, folder: Path, options: Options) -> None:
    from arkwright.export.copies import made_for

    if misread := _MISREAD.search(os.path.abspath(folder)):
        logger.warning(
            f"NeMo misreads the '{misread[0]}' in the path of {os.path.abspath(folder)}. "
            "Give it the manifests and tars through a link whose path has none."
        )
    for split, copies in made_for(job)[1].items():
        lines = dict(line for made in copies for line in _plain_lines(made, options.codec))
        job.write_lines(folder / f"{split}.jsonl", (lines[key] for key in sorted(lines)))
        if options.tarred:
            _write_tarred(job, folder / "tarred" / split, copies, options)


def member_name(key: str, codec: str) -> str:
    """NeMo takes `a-sub2.wav` for a part of `a.wav`."""
    return f"{escape_key(key).replace('-sub', '%2Dsub')}.{codec}"


def seconds(samples: int, rate: int) -> float:
    """NeMo turns seconds into samples by rounding down, which can lose the last one."""
    plain = samples / rate
    return plain if int(plain * rate) == samples else math.nextafter(plain, math.inf)


def shard_numbers(sizes: list[int], ranks: int) -> list[list[int]]:
    """For each chunk of these sizes, the numbers of its `ranks` tars.

    NeMo gives each rank a run of consecutive numbers. Each run gets a tar of every chunk, and the
    longer tars take turns, so that no rank has more than one utterance over another.
    """
    spare = sum(sizes) % ranks
    turns = sorted(range(ranks), key=lambda it: (it + 1) * spare // ranks == it * spare // ranks)
    numbers, dealt = [], 0
    for chunk, size in enumerate(sizes):
        numbers.append([turns[(dealt + tar) % ranks] * len(sizes) + chunk for tar in range(ranks)])
        dealt += size
    return numbers


def _plain_lines(made: "Made", codec: str) -> Iterator[tuple[str, str]]:
    from arkwright.export.copies import rows_of

    firsts = json.loads(made.file(".json").path.read_bytes())
    files = os.path.abspath(made.file(".files").path)
    for number, row in enumerate(rows_of(made.table, [*_LABELS, "audio_path", "start"])):
        first = firsts[number]
        path = f"{files}/{number}.{codec}" if first is None else row["audio_path"]
        # Also an offset of 0: without one, the Lhotse loader takes the whole recording.
        is_part = first is not None and row["start"] is not None
        offset = {"offset": seconds(first, row["sample_rate"])} if is_part else {}
        yield row["key"], _line(row, path, offset)


def _write_tarred(job: ExportJob, folder: Path, copies: list["Made"], options: Options) -> None:
    from arkwright.export.copies import publish, rows_of

    sizes = [sum(1 for _ in rows_of(made.table, ["key"])) for made in copies]
    count, tars = len(copies) * options.ranks, {}
    manifests = [folder / f"sharded_manifests/manifest_{shard}.json" for shard in range(count)]
    claim(job.root, job.settings.name, map(job.relative, manifests))
    for made, shards in zip(copies, shard_numbers(sizes, options.ranks), strict=True):
        rows = list(rows_of(made.table, _LABELS))
        for tar, shard in enumerate(shards):
            tars[folder / f"audio_{shard}.tar"] = made.file(f".{tar}.tar")
            lines = (
                _line(row, member_name(row["key"], options.codec), {"shard_id": shard})
                for row in rows[tar :: options.ranks]
            )
            job.write_lines(manifests[shard], lines)
    publish(job, tars)
    with job.create(folder / _TARRED_MANIFEST) as whole:
        for manifest in manifests:
            whole.write(manifest.read_bytes())
    _write_configs(job, folder, count, rows[0]["sample_rate"])


def _write_configs(job: ExportJob, folder: Path, count: int, sample_rate: int) -> None:
    """The classic loader expands no manifest's name, and Lhotse's would hold one file in memory."""
    place, numbers = os.path.abspath(folder), f"_OP_0..{count - 1}_CL_"
    manifests = {
        "classic": _TARRED_MANIFEST,
        "lhotse": f"sharded_manifests/manifest_{numbers}.json",
    }
    for loader, manifest in manifests.items():
        config = {
            "use_lhotse": loader == "lhotse",
            "is_tarred": True,
            "manifest_filepath": f"{place}/{manifest}",
            "tarred_audio_filepaths": f"{place}/audio_{numbers}.tar",
            "sample_rate": sample_rate,
        }
        job.write(
            folder / f"{loader}.yaml", yaml.safe_dump(config, sort_keys=False, width=math.inf)
        )


def _line(row: dict[str, Any], path: str, more: dict[str, Any]) -> str:
    line = {
        "audio_filepath": path,
        "duration": seconds(row["num_samples"], row["sample_rate"]),
        **more,
        "text": row["text"] or "",
        "key": row["key"],
        **({} if row["original_speaker"] is None else {"speaker": row["speaker"]}),
        **{name: row[name] for name in _WHERE_GIVEN if row.get(name) is not None},
    }
    return json.dumps(line, ensure_ascii=False)
