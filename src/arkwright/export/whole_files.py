"""A whole audio file for each key: the user's own if it has exactly our samples, or else a copy.

An exporter that needs them takes `plan` and `copy` from here.
"""

import json
import os
from typing import TYPE_CHECKING, Any

from arkwright.export.base import Copying, ExportJob
from arkwright.settings import Settings
from arkwright.store.job import Job

if TYPE_CHECKING:
    from arkwright.export.chunk_audio import ChunkAudio
    from arkwright.export.copies import AllRows


def plan(rows: "AllRows", options: Settings) -> Copying:
    return Copying({}, [])


def copy(job: Job[Any], chunk: "ChunkAudio") -> None:
    in_place = list(map(_is_whole_source, chunk.rows))
    job.write(job.beside(".json"), json.dumps(in_place))
    if not all(in_place):
        for number, (_, data) in enumerate(chunk.encoded("wav")):
            if not in_place[number]:
                job.write(job.beside(".files") / f"{number}.wav", data)


def paths_by_key(job: ExportJob, split: str) -> dict[str, str]:
    from arkwright.export.copies import made_for, rows_of

    paths = {}
    for made in made_for(job)[1][split]:
        in_place = json.loads(made.file(".json").path.read_bytes())
        copies = os.path.abspath(made.file(".files").path)
        for number, row in enumerate(rows_of(made.table, ["key", "audio_path"])):
            paths[row["key"]] = row["audio_path"] if in_place[number] else f"{copies}/{number}.wav"
    return paths


def _is_whole_source(row: dict[str, Any]) -> bool:
    import soundfile

    from arkwright.export.in_place import first_sample_in_place

    return (
        first_sample_in_place(row) == 0
        and soundfile.info(row["audio_path"]).frames == row["num_samples"]
    )
