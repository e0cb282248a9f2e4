"""A folder of Parquet files and a card, which Hugging Face's `load_dataset` takes."""

import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from arkwright.config import Config
from arkwright.errors import ConfigError
from arkwright.export.base import Copying, Export, ExportJob
from arkwright.hashing import digest
from arkwright.settings import Settings
from arkwright.store.job import Job

if TYPE_CHECKING:
    from arkwright.export.chunk_audio import ChunkAudio
    from arkwright.export.copies import AllRows

# A reader takes in a whole group to get at one row.
_ROW_GROUP = 100


class Options(Settings):
    codec: Literal["wav", "flac"] = Field(default="flac", description="Of the audio in the files.")
    numbers: list[str] = Field(
        default=[], description="Fields to store as numbers, where a table gave them as text."
    )
    title: str = Field(default="Speech corpus", min_length=1, description="Of the card.")
    description: str = Field(default="", description="Markdown for the top of the card.")
    license: str | None = Field(default=None, description="For the card, such as `cc-by-4.0`.")


def describe(config: Config, options: Options) -> Export:
    names: dict[str, str] = {}
    for split in sorted(config.splits):
        name = re.sub(r"\W", "_", split)
        if name.lower() == "all":
            raise ConfigError(f"Hugging Face keeps the name '{split}' for itself; rename the split")
        if name in names:
            raise ConfigError(f"{names[name]} and {split} would both be called {name}; rename one")
        names[name] = split
    inputs = [f"{split}/manifest.parquet" for split in names.values()]
    return Export(inputs, ["README.md"], {"names": names}, copies=True)


def plan(rows: "AllRows", options: Options) -> Copying:
    from arkwright.export.columns import MANIFEST_COLUMNS, find_columns

    columns = find_columns(rows, options.numbers)
    return Copying({"codec": options.codec, "columns": columns}, MANIFEST_COLUMNS)


def copy(job: Job[Any], chunk: "ChunkAudio", codec: str, columns: list[Any]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from arkwright.export.columns import Column, cells
    from arkwright.export.huggingface_card import arrow_schema
    from arkwright.formats.tar import escape_key

    columns = [Column(*it) for it in columns]
    schema, names = arrow_schema(columns, chunk.rows[0]["sample_rate"]), [it.name for it in columns]
    rows = (
        dict(zip(names, cells(row, columns), strict=True))
        | {"audio": {"bytes": data, "path": f"{escape_key(row['key'])}.{codec}"}}
        for row, data in chunk.encoded(codec)
    )
    with (
        job.create_by_name(job.beside(".parquet")) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=False, write_statistics=False) as file,
    ):
        while group := list(islice(rows, _ROW_GROUP)):
            file.write_table(pa.Table.from_pylist(group, schema))


def export(job: ExportJob, folder: Path, options: Options, names: dict[str, str]) -> None:
    from arkwright.export.columns import Column
    from arkwright.export.copies import made_for, publish
    from arkwright.export.huggingface_card import card, summarize

    planned, made = made_for(job)
    splits = {}
    for name, split in names.items():
        files = {
            f"data/{name}-{number:05d}-of-{len(made[split]):05d}.parquet": it.file(".parquet")
            for number, it in enumerate(made[split])
        }
        publish(job, {folder / file: stored for file, stored in files.items()})
        splits[name] = summarize(job.root / split / "manifest.parquet", len(files))
    columns = [Column(*it) for it in planned.settings["columns"]]
    checksum, told = digest(job.record.files), options.model_dump(exclude={"numbers"})
    job.write(folder / "README.md", card(splits, columns, checksum, **told))
