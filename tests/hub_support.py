"""Tables with audio in them, as Hugging Face datasets have it."""

import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import soundfile


def encoded(samples, format="FLAC", rate=16000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=format)
    return file.getvalue()


def described(features):
    return {"huggingface": json.dumps({"info": {"features": features}})}


def write_table(path, rows, metadata=None, group=None):
    """An Arrow stream if it is named so, or else Parquet; `group` rows to a row group."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist(rows).replace_schema_metadata(metadata)
    if str(path).endswith(".arrow"):
        with pa.ipc.new_stream(str(path), table.schema) as stream:
            stream.write_table(table, group)
    else:
        pq.write_table(table, path, group)
