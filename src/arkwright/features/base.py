"""What all engines share: checked input, dither, and the case of no frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, TypeVar

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.features import cmvn
from arkwright.features.options import FeatureOptions
from arkwright.features.recipe import FULL_SCALE, at_16_bit_scale, make_recipe

T = TypeVar("T")
_FLOAT_LIMIT = 256


class SamplesError(ArkwrightError, ValueError):
    """An array that is not mono audio."""


class Engine(ABC):
    """Turns mono samples (int16, or float in [-1, 1]) into float32 frames x `options.dim`."""

    def __init__(self, options: FeatureOptions, sample_rate: int, seed: int = 0) -> None:
        options.check(sample_rate)
        self.options, self.sample_rate, self.seed = options, sample_rate, seed
        self.recipe = make_recipe(options, sample_rate)

    def __reduce__(self) -> tuple[Any, ...]:
        # Addresses and devices mean nothing in another process.
        return type(self), (self.options, self.sample_rate, self.seed)

    def compute(self, samples: np.ndarray, key: str = "") -> np.ndarray:
        signal, frames = self._prepare(samples, key)
        return self._compute(signal, frames) if frames else self._no_frames()

    def stream(self, items: Iterable[tuple[str, np.ndarray]]) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each key with its features, in the order given."""
        for key, samples in items:
            yield key, self.compute(samples, key)

    def map(
        self, finish: Callable[[str, np.ndarray], T], items: Iterable[tuple[str, np.ndarray]]
    ) -> Iterator[T]:
        """`finish` each key with its features, in the order given."""
        return starmap(finish, self.stream(items))

    def statistics(self, matrix: np.ndarray) -> np.ndarray:
        """CMVN sums of features that this engine made."""
        return cmvn.statistics(matrix)

    @abstractmethod
    def _compute(self, signal: np.ndarray, frames: int) -> np.ndarray:
        """Features of a prepared signal that has at least one frame."""

    def _no_frames(self) -> np.ndarray:
        return np.empty((0, self.options.dim), np.float32)

    def _prepare(self, samples: np.ndarray, key: str) -> tuple[np.ndarray, int]:
        """The dithered signal, as contiguous int16 or float32 in [-1, 1], and its frame count."""
        signal = _checked(np.asarray(samples), key)
        if self.options.dither:
            signal = self._dithered(signal, key)
        return signal, self.options.num_frames(len(signal), self.sample_rate)

    def _dithered(self, signal: np.ndarray, key: str) -> np.ndarray:
        from arkwright.features.dither import gaussian_noise

        noisy = gaussian_noise(len(signal), self.seed, key)
        noisy *= np.float32(self.options.dither)
        noisy += at_16_bit_scale(signal)
        noisy *= np.float32(1 / FULL_SCALE)
        return noisy


def _checked(samples: np.ndarray, key: str) -> np.ndarray:
    subject = f"The samples of {key}" if key else "The samples"
    if samples.ndim != 1:
        raise SamplesError(f"{subject} must be one channel, not an array of shape {samples.shape}")
    if samples.dtype.kind == "i" and samples.itemsize == 2:
        return np.ascontiguousarray(samples, np.int16)
    if samples.dtype.kind != "f":
        raise SamplesError(f"{subject} must be int16 or float in [-1, 1], not {samples.dtype}")
    # A little overshoot is normal after resampling; this much is audio at another scale, or NaN.
    if len(samples) and not -_FLOAT_LIMIT <= samples.min() <= samples.max() <= _FLOAT_LIMIT:
        raise SamplesError(
            f"{subject} are floats, so they must be finite and scaled to [-1, 1], "
            f"but they run from {samples.min():g} to {samples.max():g}"
        )
    return np.ascontiguousarray(samples, np.float32)
