"""Changing the rate, speed and sample type of mono audio."""

from collections.abc import Iterable, Iterator

import numpy as np

FULL_SCALE = 32768


def convert(
    samples: np.ndarray, sample_rate: int, target_rate: int, speed: float = 1.0
) -> np.ndarray:
    """16-bit samples at `target_rate`, played `speed` times as fast (so the pitch moves too)."""
    return next(at_speeds(samples, sample_rate, target_rate, [speed]))


def at_speeds(
    samples: np.ndarray, sample_rate: int, target_rate: int, speeds: Iterable[float]
) -> Iterator[np.ndarray]:
    floats = None
    for speed in speeds:
        if sample_rate * speed == target_rate:
            yield to_int16(samples)
            continue
        import soxr

        # In floats, because soxr dithers 16-bit output with a seed taken from the clock.
        floats = to_float(samples) if floats is None else floats
        yield to_int16(soxr.resample(floats, sample_rate * speed, target_rate))


def to_int16(samples: np.ndarray) -> np.ndarray:
    """Round and saturate floats in [-1, 1]; int16 comes back untouched."""
    if samples.dtype == np.int16:
        return samples
    # From 256 to 512, floats lie 1 / FULL_SCALE apart: the sum rounds, and ends in the 16 bits.
    floats = to_float(samples).clip(np.float32(-1), np.float32(1 - 1 / FULL_SCALE))
    floats += np.float32(384)
    return floats.view(np.int32).astype(np.int16)


def to_float(samples: np.ndarray) -> np.ndarray:
    """Float32 in [-1, 1], from int16 or any float type."""
    if samples.dtype == np.int16:
        return np.multiply(samples, np.float32(1 / FULL_SCALE), dtype=np.float32)
    if samples.dtype.kind != "f":
        raise TypeError(f"samples must be int16 or float, not {samples.dtype}")
    return samples.astype(np.float32, copy=False)
