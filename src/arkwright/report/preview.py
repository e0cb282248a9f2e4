"""The start of an utterance, as the page embeds it."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arkwright.audio.encode import encode
from arkwright.errors import ArkwrightError
from arkwright.manifest.audio import read_samples
from arkwright.manifest.reader import Row
from arkwright.report.sound import envelope, spectrogram
from arkwright.report.survey.manifest import PREVIEW_SECONDS

_MOST_SAMPLES = 240_000
_PICTURE_SIZE = (400, 128)
_WAVE_COLUMNS = 200


class Preview(NamedTuple):
    seconds: float
    error: str = ""
    outline: str = ""
    """The waveform's points, on a square of 100."""
    png_base64: str = ""
    flac_base64: str = ""


def preview(root: Path, row: Row) -> Preview:
    rate = row["sample_rate"]
    seconds = min(PREVIEW_SECONDS, _MOST_SAMPLES / rate)
    try:
        samples = read_samples(root, row, seconds)
    except (ArkwrightError, OSError) as error:
        # Without shards the sources are read, and they need not be there any more.
        return Preview(min(seconds, row["duration"]), str(error))
    lows, highs = envelope(samples, _WAVE_COLUMNS)
    across = np.linspace(0, 100, _WAVE_COLUMNS).tolist()
    points = zip(across + across[::-1], highs.tolist() + lows.tolist()[::-1], strict=True)
    outline = " ".join(f"{x:.1f},{50 - 50 * y:.0f}" for x, y in points)
    picture = io.BytesIO()
    spectrogram(samples, rate, *_PICTURE_SIZE).save(picture, "PNG", compress_level=1)
    files = picture.getvalue(), b"".join(encode(samples, rate, "flac"))
    png, flac = (base64.b64encode(file).decode() for file in files)
    return Preview(min(seconds, row["duration"]), "", outline, png, flac)
