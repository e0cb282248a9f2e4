"""Uncompressed samples, as found inside WAV and SPHERE files."""

import io

import numpy as np

from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Seekable, check_format
from arkwright.audio.window import Window

# Bytes per sample of each encoding, by libsndfile's name for it.
WIDTHS = {
    "PCM_U8": 1,
    "PCM_S8": 1,
    "PCM_16": 2,
    "PCM_24": 3,
    "PCM_32": 4,
    "FLOAT": 4,
    "DOUBLE": 8,
    "ALAW": 1,
    "ULAW": 1,
}


def open_pcm(
    data: Window,
    codec: str,
    sample_rate: int,
    channels: int,
    encoding: str,
    big_endian: bool,
    quirks: set[Quirk],
) -> Seekable:
    check_format(sample_rate, channels)
    frame_bytes = WIDTHS[encoding] * channels

    def read(start: int, stop: int) -> np.ndarray:
        raw = data.view(start * frame_bytes, (stop - start) * frame_bytes)
        if encoding == "PCM_16":
            samples = np.frombuffer(raw, ">i2" if big_endian else "<i2")
            return samples.astype(np.int16, copy=False).reshape(-1, channels)
        import soundfile

        return soundfile.read(
            io.BytesIO(raw),
            dtype="float32",
            always_2d=True,
            format="RAW",
            subtype=encoding,
            endian="BIG" if big_endian else "LITTLE",
            samplerate=sample_rate,
            channels=channels,
        )[0]

    return Seekable(codec, sample_rate, channels, data.size // frame_bytes, read, quirks)
