"""A plain audio file for each key, with wav.scp and metadata.csv."""

import csv
import json
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from arkwright.config import Config
from arkwright.export.base import Copying, Export, ExportJob
from arkwright.hashing import digest
from arkwright.settings import Settings
from arkwright.store.job import Job

if TYPE_CHECKING:
    from arkwright.export.chunk_audio import ChunkAudio
    from arkwright.export.copies import AllRows

# What some file system refuses, and the starts that hide a file or make it an option.
_UNSAFE = re.compile(r'[%~/\\:*?"<>|\x00-\x1f\x7f]|^[.-]')
# Of the 255 that a name may have, a temporary one needs some more.
_LONGEST_STEM_BYTES = 180


class Options(Settings):
    codec: Literal["wav", "flac"] = Field(default="wav", description="Of the files.")


def describe(config: Config, options: Options) -> Export:
    splits = sorted(config.splits)
    outputs = [f"{split}/{name}" for split in splits for name in ("wav.scp", "metadata.csv")]
    return Export([f"{split}/manifest.parquet" for split in splits], outputs, copies=True)


def plan(rows: "AllRows", options: Options) -> Copying:
    return Copying({"codec": options.codec}, [])


def copy(job: Job[Any], chunk: "ChunkAudio", codec: str) -> None:
    for number, (_, data) in enumerate(chunk.encoded(codec)):
        job.write(job.beside(".files") / f"{number}.{codec}", data)


def export(job: ExportJob, folder: Path, options: Options) -> None:
    from arkwright.export.columns import MANIFEST_COLUMNS, cells, find_columns
    from arkwright.export.copies import Stored, made_for, publish, rows_of

    _, made = made_for(job)
    manifests = {split: job.root / split / "manifest.parquet" for split in made}
    columns = find_columns(lambda of: (row for it in manifests.values() for row in rows_of(it, of)))
    for split, copies in made.items():
        stored = {
            row["key"]: Stored(files / f"{number}.{options.codec}", owner)
            for copied in copies
            for files, owner in [copied.file(".files")]
            for number, row in enumerate(rows_of(copied.table, ["key"]))
        }
        names = {key: f"{it}.{options.codec}" for key, it in file_stems(sorted(stored)).items()}
        publish(job, {folder / split / name: stored[key] for key, name in names.items()})
        place = os.path.abspath(folder / split)
        job.write_lines(
            folder / split / "wav.scp", (f"{key} {place}/{name}" for key, name in names.items())
        )
        with (
            job.create_by_name(folder / split / "metadata.csv") as partial,
            partial.open("w", encoding="utf-8", newline="") as file,
        ):
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["file_name", *(column.name for column in columns)])
            for row in rows_of(manifests[split], MANIFEST_COLUMNS):
                table.writerow([names[row["key"]], *map(_as_cell, cells(row, columns))])


def file_stems(keys: list[str]) -> dict[str, str]:
    """Names that differ even where the file system ignores case, as on macOS and Windows."""
    stems = {key: _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", key) for key in keys}
    uses = Counter(map(_folded, stems.values()))
    for key, stem in stems.items():
        if uses[_folded(stem)] > 1 or len(stem.encode()) > _LONGEST_STEM_BYTES:
            start = stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
            stems[key] = f"{start}~{digest(key)}"
    return stems


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _as_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
