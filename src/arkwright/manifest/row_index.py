"""The layout of a split's row index, from which a loader starts without reading the manifest.

The rows come in blocks: a record for each row, then each of `COLUMNS` for those rows. A JSON object
follows, with the `shards` and, for each of the `blocks`, where its columns start and how many rows
it has. Last is that object's size.
"""

import struct
from pathlib import Path

from arkwright.manifest.fields import NAMED_FIELDS

# A record is these columns of the manifest. Bytes that UTF-8 lacks lead each text and mark nulls.
NUMBERS = ("shard_offset", "shard_size", "audio_offset", "audio_size", "num_samples", "sample_rate")
PACKED_NUMBERS = struct.Struct(f"<{len(NUMBERS)}q")
TEXTS = ("key", "text", "extra", *NAMED_FIELDS)
SEPARATOR, NULL = b"\xff", b"\xfe"

COLUMNS = {
    "record_start": "<i8",
    "record_size": "<u4",
    "key_hash": "<u8",
    "speaker_hash": "<u8",
    # Rows of one kind share their task and rate, and whether their text is null, empty or neither.
    "kind": "<u8",
    "shard": "<i4",
    "shard_offset": "<i8",
    "shard_size": "<i8",
    "num_samples": "<i8",
    "tokens": "<i4",  # -1 without a transcript
    "repeats": "<i4",  # ids equal to the one before
    "last_token": "<i4",  # -1 without one
}
TOKEN_COUNTS = ("tokens", "repeats", "last_token")
FOOTER_SIZE = struct.Struct("<Q")


def index_path(root: Path, split: str) -> Path:
    return root / "store/tokens" / f"{split}.index"
