"""The manifest's columns. docs/outputs.md says what each means."""

import pyarrow as pa

from arkwright import FORMAT_VERSION
from arkwright.manifest.fields import CATEGORIES

_TEXT, _LARGE, _SMALL, _REAL = pa.string(), pa.int64(), pa.int32(), pa.float64()
SCHEMA = pa.schema(
    {
        "key": _TEXT,
        "speaker": _TEXT,
        "text": _TEXT,
        "duration": _REAL,
        "num_samples": _LARGE,
        "sample_rate": _SMALL,
        "num_frames": _SMALL,
        "speed": _REAL,
        "original_key": _TEXT,
        "shard": _TEXT,
        "shard_offset": _LARGE,
        "shard_size": _LARGE,
        "audio_offset": _LARGE,
        "audio_size": _LARGE,
        **dict.fromkeys(CATEGORIES, _TEXT),
        "extra": _TEXT,
        "source": _TEXT,
        "audio_path": _TEXT,
        "start": _REAL,
        "end": _REAL,
        "channel": _SMALL,
        "source_codec": _TEXT,
        "source_rate": _SMALL,
        "source_channels": _SMALL,
        "peak": _REAL,
        "clipped": _LARGE,
        "audio_hash": _TEXT,
        "recording": _TEXT,
        "recording_start": _REAL,
        "recording_end": _REAL,
        "recording_channel": _SMALL,
        "original_speaker": _TEXT,
        "original_duration": _REAL,
        "fields": _TEXT,
        "wav_entry": _TEXT,
    },
    metadata={"arkwright_format_version": str(FORMAT_VERSION)},
)
