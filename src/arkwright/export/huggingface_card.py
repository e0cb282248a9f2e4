"""How a dataset's splits and types are told to Hugging Face: in its card, and in each file."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import yaml

from arkwright.export.columns import Column
from arkwright.export.copies import rows_of
from arkwright.speech.gather.rows import read_rows


class Split(NamedTuple):
    files: int
    rows: int
    hours: float
    speakers: int
    sample_rate: int
    model_labelled: int = 0


def summarize(manifest: Path, files: int) -> Split:
    rows, samples, speakers, rate = 0, 0, set(), 1
    for row in read_rows(manifest, "num_samples", "original_speaker", "sample_rate"):
        rows, samples, rate = rows + 1, samples + row[0], row[2]
        speakers.add(row[1])
    labelled = sum(row.get("text_origin") == "model" for row in rows_of(manifest, ["text_origin"]))
    return Split(files, rows, samples / rate / 3600, len(speakers - {None}), rate, labelled)


def arrow_schema(columns: list[Column], sample_rate: int) -> pa.Schema:
    types, features = {}, dict[str, Any]()
    for column in _with_audio(columns):
        name, kind = column.name, _element(column)
        if kind == "audio":
            types[name] = pa.struct({"bytes": pa.binary(), "path": pa.string()})
            features[name] = {"_type": "Audio", "sampling_rate": sample_rate}
            continue
        types[name], features[name] = pa.type_for_alias(kind), {"_type": "Value", "dtype": kind}
        if column.type.endswith("[]"):
            types[name] = pa.list_(types[name])
            features[name] = {"_type": "Sequence", "feature": features[name]}
    return pa.schema(types, metadata={"huggingface": json.dumps({"info": {"features": features}})})


def card(
    splits: dict[str, Split],
    columns: list[Column],
    checksum: str,
    codec: str,
    title: str,
    description: str,
    license: str | None,
) -> str:
    rate, columns = next(iter(splits.values())).sample_rate, _with_audio(columns)
    files = [
        {"split": name, "path": f"data/{name}-*-of-{split.files:05d}.parquet"}
        for name, split in splits.items()
    ]
    # datasets names its cache of a folder by this header alone, and would go on serving old rows.
    config = {"config_name": "default", "description": f"Checksum {checksum}", "data_files": files}
    header = {
        "pretty_name": title,
        **({"license": license} if license else {}),
        "configs": [config],
        "dataset_info": {"features": [_feature(column, rate) for column in columns]},
    }
    sizes = [
        f"| {_plain(name)} | {it.rows:,} | {it.hours:,.3f} | {it.speakers:,} |"
        for name, it in splits.items()
    ]
    types = [f"| {_plain(column.name)} | {_spoken_type(column)} |" for column in columns]
    blocks = [
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
        f"# {_plain(title)}",
        description.strip(),
        f"The audio is mono 16-bit {codec.upper()} at {rate:,} Hz.",
        _model_labelled(splits),
        "\n".join(["| Split | Rows | Hours | Known speakers |", "|---|--:|--:|--:|", *sizes]),
        "\n".join(["| Column | Type |", "|---|---|", *types]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _model_labelled(splits: dict[str, Split]) -> str:
    shares = ", ".join(
        f"{it.model_labelled:,} of {it.rows:,} rows in {_plain(name)}"
        for name, it in splits.items()
        if it.model_labelled
    )
    return shares and (
        f"Text is **model-labelled** where `text_origin` is `model`: {shares}. "
        "A speech recogniser wrote it, and it has that model's mistakes."
    )


def _with_audio(columns: list[Column]) -> list[Column]:
    return [columns[0], Column("audio", "audio"), *columns[1:]]


def _element(column: Column) -> str:
    return "string" if column.type == "json" else column.type.removesuffix("[]")


def _feature(column: Column, rate: int) -> dict[str, Any]:
    if column.type == "audio":
        return {"name": column.name, "dtype": {"audio": {"sampling_rate": rate}}}
    return {
        "name": column.name,
        "sequence" if column.type.endswith("[]") else "dtype": _element(column),
    }


def _spoken_type(column: Column) -> str:
    if column.type.endswith("[]"):
        return f"list of {_element(column)}"
    return "string, holding JSON" if column.type == "json" else column.type


def _plain(text: str) -> str:
    """Markdown that shows as `text`."""
    marks = r"[\\`*\[\]<>|&#~$\x00-\x1f]|\b_|_\b"
    return re.sub(marks, lambda match: f"&#{ord(match[0])};", text)
