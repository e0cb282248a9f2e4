"""WeNet's waveform distortions, on samples in [-1, 1]. Unlike WeNet's, all keep the sign."""

from collections.abc import Callable

import numpy as np

from arkwright.loader.speech.options import DistortionOptions

_LIMIT = 0.997
_POSITIVE_EDGES_DB = (-110, -95, -90, -80, -65, -60, -50, -30, -15, 0)
_NEGATIVE_EDGES_DB = (-50, 0)


def distort(
    samples: np.ndarray, options: DistortionOptions, random: np.random.Generator
) -> np.ndarray:
    """Draw at most one method and apply it to its share of the samples."""
    if random.random() >= options.probability:
        return samples
    draw = random.random()
    for method in options.methods:
        draw -= method.method_rate
        if draw < 0:
            chosen = random.random(len(samples), dtype=np.float32) < method.point_rate
            result = samples.copy()
            result[chosen] = _METHODS[method.name](samples[chosen], random, **method.params)
            return result
    return samples


def _amplitude(db: float) -> float:
    return 10 ** (db / 20)


def _level(max_db: float | None) -> float:
    return _amplitude(max_db) if max_db else _LIMIT


def _draw_edges(bands: int, random: np.random.Generator) -> np.ndarray:
    """Bands and the gaps between them fill -100 to 0 dB."""
    ends = np.cumsum(random.uniform(0.5, 1, 2 * bands - 1))
    return 100 * np.append(0, ends / ends[-1]) - 100


def _in_bands(samples: np.ndarray, mask_number: float, random: np.random.Generator) -> np.ndarray:
    inside = np.zeros(len(samples), dtype=bool)
    for sign, fixed in ((1, _POSITIVE_EDGES_DB), (-1, _NEGATIVE_EDGES_DB)):
        edges = _draw_edges(int(mask_number), random) if mask_number >= 1 else np.array(fixed)
        values = sign * samples
        for low, high in (10 ** (edges / 20)).astype(samples.dtype).reshape(-1, 2):
            inside |= (low <= values) & (values <= high)
    return inside


def _gain(samples: np.ndarray, _: np.random.Generator, db: float) -> np.ndarray:
    return np.clip(samples * _amplitude(db), -_LIMIT, _LIMIT)


def _maximum(samples: np.ndarray, _: np.random.Generator, max_db: float | None) -> np.ndarray:
    return np.sign(samples) * _level(max_db)


def _fence(
    samples: np.ndarray, random: np.random.Generator, mask_number: float, max_db: float | None
) -> np.ndarray:
    return np.sign(samples) * _level(max_db) * _in_bands(samples, mask_number, random)


def _jag(samples: np.ndarray, random: np.random.Generator, mask_number: float) -> np.ndarray:
    return samples * _in_bands(samples, mask_number, random)


def _polynomial(
    samples: np.ndarray, _: np.random.Generator, a: float = 1, m: float = 1, n: float = 1
) -> np.ndarray:
    magnitude = np.abs(samples)
    level = np.clip(1 + np.log10(np.maximum(magnitude, 1e-6)) / 5, 0, 1)
    level = np.minimum(1, level + a * level**m * (1 - level) ** n)
    bent = np.sign(samples) * np.minimum(0.9997, 10 ** (5 * (level - 1)))
    return np.where(magnitude < 1e-6, samples, bent)


_METHODS: dict[str, Callable[..., np.ndarray]] = {
    "gain_db": _gain,
    "max_distortion": _maximum,
    "fence_distortion": _fence,
    "jag_distortion": _jag,
    "poly_distortion": _polynomial,
    "quad_distortion": _polynomial,
    "none_distortion": lambda samples, _: samples,
}
