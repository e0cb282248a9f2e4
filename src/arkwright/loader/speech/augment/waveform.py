"""Steps on one utterance's samples, which are float32 in [-1, 1]. None changes its input."""

from collections.abc import Sequence

import numpy as np

from arkwright.loader.speech.options import NoiseOptions, RecordingOptions

Recordings = Sequence[np.ndarray]


def crop(values: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """At most `length` samples or frames, from a random place."""
    start = random.integers(max(len(values) - length, 0), endpoint=True)
    return values[start : start + length]


def reverberate(
    samples: np.ndarray,
    responses: Recordings,
    options: RecordingOptions,
    random: np.random.Generator,
) -> np.ndarray:
    """Convolve with a drawn impulse response, keeping the timing, the length and the power."""
    if random.random() >= options.probability:
        return samples
    response = responses[int(random.integers(len(responses)))]
    size = 1 << (len(samples) + len(response)).bit_length()
    wet = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size), size)
    direct_path = int(np.argmax(np.abs(response)))
    return _at_power(wet[direct_path : direct_path + len(samples)], _power(samples))


def add_noise(
    samples: np.ndarray, noises: Recordings, options: NoiseOptions, random: np.random.Generator
) -> np.ndarray:
    """Add a drawn stretch of a drawn recording, looped if short, at a drawn ratio."""
    if random.random() >= options.probability:
        return samples
    noise = noises[int(random.integers(len(noises)))]
    if len(noise) < len(samples):
        noise = np.resize(np.roll(noise, random.integers(len(noise))), len(samples))
    ratio = 10 ** (random.uniform(options.min_snr, options.max_snr) / 10)
    return samples + _at_power(crop(noise, len(samples), random), _power(samples) / ratio)


def dither(samples: np.ndarray, amount: float, random: np.random.Generator) -> np.ndarray:
    """Add Gaussian noise whose deviation is `amount` steps of 16-bit audio."""
    return samples + random.standard_normal(len(samples), dtype=np.float32) * (amount / 32768)


def _power(samples: np.ndarray) -> float:
    return float(np.mean(np.square(samples), dtype=np.float64))


def _at_power(samples: np.ndarray, power: float) -> np.ndarray:
    present = _power(samples)
    return samples * (power / present) ** 0.5 if present else samples
