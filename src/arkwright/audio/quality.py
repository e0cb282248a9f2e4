"""Level, silence, noise and bandwidth of an utterance. docs/select.md gives the definitions."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from arkwright.audio.convert import FULL_SCALE

_FRAME_SECONDS = 0.02
# So that a click does not end a silence.
_SOUND_FRAMES = 3
_QUIET_PERCENTILE, _LOUD_PERCENTILE = 5, 95
_SOUND_OVER_NOISE_DB, _SOUND_UNDER_LOUD_DB = 6, 40
_LOWEST_DB, _SNR_RANGE_DB = -120.0, (-20.0, 100.0)
_BAND_UNDER_PEAK_DB = 65
# In squared steps of 16-bit audio. Rounding adds a twelfth, and plain dither makes it a quarter.
_OVER_ROUNDING = 1.0
_MOST_SPECTRA = 200


class Quality(NamedTuple):
    rms_db: float
    leading_silence: float
    trailing_silence: float
    snr_db: float | None
    bandwidth: float


def measure_quality(samples: np.ndarray, rate: int) -> Quality:
    """`samples` are int16."""
    seconds, size = len(samples) / rate, min(max(round(_FRAME_SECONDS * rate), 1), len(samples))
    frames = samples[: len(samples) // size * size].reshape(-1, size).astype(np.float32)
    square = np.einsum("i,i", samples, samples, dtype=np.int64) / len(samples)
    level = round(max(_decibels(square / FULL_SCALE**2), _LOWEST_DB), 2)
    frames -= frames.mean(axis=1, keepdims=True)
    power = np.einsum("ij,ij->i", frames, frames).astype(np.float64) / size
    if not (alive := np.flatnonzero(power)).size:
        return Quality(level, round(seconds, 3), round(seconds, 3), None, 0.0)
    # Zeros that an editor put around a recording say nothing of its noise.
    inner = power[alive[0] : alive[-1] + 1]
    noise, loud = np.percentile(inner, [_QUIET_PERCENTILE, _LOUD_PERCENTILE])
    first, last = _sounding(power, noise, loud)
    speech = max(power[first:last].mean() - noise, 0)
    snr = float(np.clip(_decibels(speech) - _decibels(noise), *_SNR_RANGE_DB))
    after = 0 if last == len(power) else seconds - last * size / rate
    return Quality(
        level,
        round(first * size / rate, 3),
        round(float(after), 3),
        round(snr, 2),
        _bandwidth(frames[first:last], rate),
    )


def _sounding(power: np.ndarray, noise: float, loud: float) -> tuple[int, int]:
    """The frames from the start of the first sound to the end of the last."""
    margin = _ratio(_SOUND_OVER_NOISE_DB)
    least = min(max(noise * margin, loud / _ratio(_SOUND_UNDER_LOUD_DB)), loud / margin)
    runs = np.convolve(power > least, np.ones(_SOUND_FRAMES, int))
    ends = np.flatnonzero(runs == _SOUND_FRAMES)
    if not ends.size:
        sounds = np.flatnonzero(power > least)
        return int(sounds[0]), int(sounds[-1]) + 1
    return int(ends[0]) + 1 - _SOUND_FRAMES, int(ends[-1]) + 1


def _bandwidth(frames: np.ndarray, rate: int) -> float:
    size = frames.shape[1]
    spectra = np.fft.rfft(frames[:: math.ceil(len(frames) / _MOST_SPECTRA)] * _window(size))
    density = (spectra.real**2 + spectra.imag**2).mean(axis=0)
    least = max(density.max() / _ratio(_BAND_UNDER_PEAK_DB), _OVER_ROUNDING)
    return float(round(np.flatnonzero(density > least).max(initial=0) * rate / size))


@cache
def _window(size: int) -> np.ndarray:
    """Its leakage is under the depth that is looked at, and white noise keeps its power."""
    window = np.kaiser(size, 10)
    return (window / np.linalg.norm(window)).astype(np.float32)


def _decibels(power: float) -> float:
    return 10 * math.log10(max(power, 1e-30))


def _ratio(decibels: float) -> float:
    return 10 ** (decibels / 10)
