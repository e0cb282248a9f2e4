"""The pictures of a sound."""

import numpy as np
from PIL import Image

from arkwright.audio.convert import to_float

_WINDOW_SECONDS = 0.02
_RANGE_DB = 70
# Quiet audio is not brightened beyond this, so that silence looks silent.
_QUIETEST_TOP_DB = -45
_SHADES = 48
_COLOURS = np.array(
    [(8, 10, 28), (44, 28, 98), (132, 42, 122), (216, 78, 92), (250, 160, 80), (253, 246, 196)]
)


def spectrogram(samples: np.ndarray, rate: int, width: int, height: int) -> Image.Image:
    """Time runs to the right, and frequency upwards on a linear scale to half the rate."""
    length = 2 * round(_WINDOW_SECONDS * rate / 2)
    centres = ((np.arange(width) + 0.5) * len(samples) / width).astype(np.int64)
    padded = np.pad(to_float(samples), length // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, length)[centres]
    window = np.hanning(length)
    spectra = np.fft.rfft(frames * (2 * window / window.sum()).astype(np.float32))
    decibels = 20 * np.log10(np.abs(spectra.T[::-1]) + np.float32(1e-10))
    top = max(float(decibels.max()), _QUIETEST_TOP_DB)
    shades = np.clip((decibels - top) / _RANGE_DB + 1, 0, 1) * (_SHADES - 1)
    image = Image.fromarray(np.ascontiguousarray(shades.round(), np.uint8))
    image = image.resize((width, height), Image.Resampling.BILINEAR)
    stops, places = np.linspace(0, 1, len(_COLOURS)), np.linspace(0, 1, _SHADES)
    palette = np.transpose([np.interp(places, stops, channel) for channel in _COLOURS.T])
    image.putpalette(palette.astype(np.uint8).tobytes())
    return image


def envelope(samples: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value, in [-1, 1], in each of `width` columns."""
    starts = np.arange(width) * len(samples) // width
    lows, highs = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    return to_float(lows), to_float(highs)
