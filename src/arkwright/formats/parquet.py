"""A user's Parquet table, as rows of the values that JSON has."""

import os
from collections.abc import Iterator
from typing import Any

from arkwright.errors import ArkwrightError

_BATCH_ROWS = 256


def begins_with(path: str, start: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(start)) == start


def is_parquet(path: str) -> bool:
    return begins_with(path, b"PAR1\x15")


def read_rows(path: str) -> Iterator[dict[str, Any]]:
    """NaN becomes None; dates and decimals become text; a binary column, `{"bytes": BASE64}`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with open(path, "rb") as file:
            table = pq.ParquetFile(file, pre_buffer=False)
            binary = [it.name for it in table.schema_arrow if str(it.type).endswith("binary")]
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                rows = batch.to_pylist()
                for name in binary:
                    for row in rows:
                        row[name] = from_binary(row[name])
                yield from as_json_values(rows)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ArkwrightError(f"{path}: the Parquet file cannot be read ({error})") from None


def as_json_values(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    import msgspec

    return msgspec.json.decode(msgspec.json.encode(rows, enc_hook=str))


def from_binary(value: bytes | None) -> Any:
    """Older writers store text as binary."""
    try:
        return None if value is None else value.decode()
    except UnicodeError:
        return {"bytes": value}
