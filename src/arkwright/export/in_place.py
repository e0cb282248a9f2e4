"""Whether a consumer that reads with libsndfile needs a copy of a row's audio."""

import math
import os

import soundfile
import xxhash

from arkwright.manifest.reader import Row


def first_sample_in_place(row: Row) -> int | None:
    """Where in `audio_path` libsndfile finds exactly our samples, or None if it does not."""
    path, rate, length = row["audio_path"], row["sample_rate"], row["num_samples"]
    # Consumers choose a decoder by the suffix.
    if row["speed"] != 1 or not path or os.path.splitext(path)[1] not in (".wav", ".flac"):
        return None
    first = math.floor((row["start"] or 0) * rate + 0.5)
    try:
        with soundfile.SoundFile(path) as file:
            if (file.samplerate, file.channels, file.subtype) != (rate, 1, "PCM_16"):
                return None
            file.seek(first)
            samples = file.read(length, "int16")
    except soundfile.SoundFileError:
        return None
    is_ours = len(samples) == length and xxhash.xxh3_64_hexdigest(samples) == row["audio_hash"]
    return first if is_ours else None
