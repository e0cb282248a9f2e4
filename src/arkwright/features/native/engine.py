"""Lays a recipe out in the tables that the kernel reads, and calls the kernel."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from arkwright.cores import shared_map
from arkwright.features.base import Engine, T
from arkwright.features.cmvn import BLOCK_ROWS
from arkwright.features.native.machine_code import load_kernel
from arkwright.features.native.plan import LANES, NO_COLUMN, PLAN
from arkwright.features.options import FeatureOptions
from arkwright.features.recipe import Recipe, normalise_utterance

_VECTOR_BYTES = 4 * LANES
_CACHE_LINE = 64


class NativeEngine(Engine):
    """Safe to share between threads; the kernel runs without the interpreter lock."""

    def __init__(self, options: FeatureOptions, sample_rate: int, seed: int = 0) -> None:
        super().__init__(options, sample_rate, seed)
        recipe = self.recipe
        # The plan holds bare addresses, so the tables must live as long as it does.
        self._tables = _tables(recipe)
        areas, self._scratch_bytes = _work_areas(recipe, options.dim, self._tables["radices"])
        addresses = {name: table.ctypes.data for name, table in self._tables.items()}
        fields = _settings(recipe, options.dim) | addresses | areas
        self._plan = np.array(tuple(fields[name] for name in PLAN.names or ()), PLAN)
        self._plan_address = self._plan.ctypes.data
        self._kernel = load_kernel()

    def map(
        self, finish: Callable[[str, np.ndarray], T], items: Iterable[tuple[str, np.ndarray]]
    ) -> Iterator[T]:
        def work(item: tuple[str, np.ndarray]) -> T:
            key, samples = item
            return finish(key, self.compute(samples, key))

        return shared_map(work, items, lambda item: item[1].nbytes)

    def statistics(self, matrix: np.ndarray) -> np.ndarray:
        frames, dim = matrix.shape
        if dim == 1:  # NumPy sums a single column in another order
            return super().statistics(matrix)
        matrix, sums = np.ascontiguousarray(matrix, np.float32), np.zeros((4, dim + 1))
        self._kernel.statistics(matrix.ctypes.data, frames, dim, BLOCK_ROWS, sums.ctypes.data)
        sums[0, -1] = frames
        return sums[:2]

    def _compute(self, signal: np.ndarray, frames: int) -> np.ndarray:
        output = np.empty((frames, self.options.dim), np.float32)
        scratch = np.empty(self._scratch_bytes + _CACHE_LINE, np.uint8)
        self._kernel.features(
            self._plan_address,
            signal.ctypes.data,
            len(signal),
            signal.dtype == np.float32,
            output.ctypes.data,
            frames,
            _round_up(scratch.ctypes.data, _CACHE_LINE),
        )
        return normalise_utterance(output, self.options)


def _settings(recipe: Recipe, dim: int) -> dict:
    """The recipe's own fields, and the numbers that stand for its arrays and its `None`s."""
    return vars(recipe) | {
        "length": len(recipe.window),
        "bins": len(recipe.filters),
        "use_log": recipe.log_floor is not None,
        "log_floor": recipe.log_floor or 0,
        "use_cepstra": recipe.cepstra is not None,
        "energy_column": NO_COLUMN if recipe.energy_column is None else recipe.energy_column,
        "dim": dim,
    }


def _tables(recipe: Recipe) -> dict[str, np.ndarray]:
    size = recipe.fft_size // 2
    radices = _radices(size)
    # Where the FFT leaves each frequency; frequency `size` is frequency 0 again.
    order = np.arange(size).reshape(radices).transpose().ravel()
    # A filter's non-zero points are adjacent.
    used = recipe.filters > 0
    starts = used.argmax(axis=1)
    # The kernel's spectrum is twice too large.
    weights = recipe.filters[used] / (4 if recipe.use_power else 2)
    return {
        "window": recipe.window.astype(np.float32),
        "radices": np.array(radices, np.int64),
        "roots": np.exp(-1j * np.pi / size * np.arange(2 * size)).astype(np.complex64),
        "order": np.append(order, 0).astype(np.int64),
        "spans": np.stack([starts, starts + used.sum(axis=1)], axis=1).astype(np.int64),
        "weights": weights.astype(np.float32),
        "cepstra": np.array([] if recipe.cepstra is None else recipe.cepstra, np.float32),
    }


def _radices(size: int) -> list[int]:
    """Factors of `size`, with the fours last because the kernel has a quick last pass for them."""
    factors = []
    for factor in (4, *range(2, size + 1)):
        while size % factor == 0:
            factors.append(factor)
            size //= factor
    return factors[::-1]


def _work_areas(recipe: Recipe, dim: int, radices: np.ndarray) -> tuple[dict[str, int], int]:
    """Where each area starts, and the size of them all. Each serves several steps in turn."""
    length = _round_up(len(recipe.window), LANES)
    staged = -(-((LANES - 1) * recipe.shift + length) // LANES)
    vectors = {
        "frames_at": max(length, recipe.fft_size, len(recipe.filters)),
        "spare_at": max(staged, 2 * int(radices.max(initial=0)), recipe.fft_size // 2 + 1),
        "columns_at": dim,
    }
    starts, end = {}, 0
    for name, count in vectors.items():
        starts[name] = end
        end += _round_up(count * _VECTOR_BYTES, _CACHE_LINE)
    return starts, end


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple
