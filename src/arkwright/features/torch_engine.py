"""Features of many utterances at once, on a GPU or the CPU."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch

from arkwright.features.base import Engine
from arkwright.features.gpu import choose_device
from arkwright.features.memory import is_out_of_memory, needing_memory, no_memory, release_caches
from arkwright.features.options import FeatureOptions
from arkwright.features.precision import full_precision
from arkwright.features.recipe import at_16_bit_scale, normalise_utterance

# A GPU needs long batches to be busy; a CPU needs short ones to stay in its cache.
_BATCH_SAMPLES = {"cuda": 1 << 24, "cpu": 1 << 18}

_log = logging.getLogger(__name__)


class _Utterance(NamedTuple):
    key: str
    signal: np.ndarray
    frames: int


class _Batch(NamedTuple):
    """Utterances end to end, each from a multiple of the shift, so one stride frames them all."""

    samples: torch.Tensor
    places: list[tuple[str, int, int]]  # Key, first frame, frames.


class TorchEngine(Engine):
    def __init__(self, options: FeatureOptions, sample_rate: int, seed: int = 0) -> None:
        super().__init__(options, sample_rate, seed)
        self.batch_samples = _BATCH_SAMPLES[options.device]
        self._device = torch.device(choose_device(options.device))
        self._pinned = options.device == "cuda"
        self._window = self._table(self.recipe.window)
        self._filters = self._table(self.recipe.filters.T)
        self._cepstra = None if self.recipe.cepstra is None else self._table(self.recipe.cepstra.T)

    def stream(self, items: Iterable[tuple[str, np.ndarray]]) -> Iterator[tuple[str, np.ndarray]]:
        """A thread draws the next batch from `items` while this one is computed and used."""
        batches = self._batches(items)
        with ThreadPoolExecutor(1, "arkwright-features") as reader:
            coming = reader.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = reader.submit(next, batches, None)
                yield from self._run(batch)

    def _compute(self, signal: np.ndarray, frames: int) -> np.ndarray:
        return self._run(self._pack([_Utterance("", signal, frames)]))[0][1]

    def _table(self, values: np.ndarray) -> torch.Tensor:
        with needing_memory(self._device, "the window and the filters"):
            return torch.from_numpy(np.array(values, np.float32, order="C")).to(self._device)

    def _host_tensor(self, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        if self._pinned:
            try:
                # The current device is per thread; pinning would otherwise open a context on GPU 0.
                with torch.cuda.device(self._device):
                    return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=True)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self._pinned = False
                _log.warning("Out of pinned memory; copies to %s will be slower", self._device)
        return torch.empty(shape, dtype=dtype, device="cpu")

    def _batches(self, items: Iterable[tuple[str, np.ndarray]]) -> Iterator[_Batch]:
        waiting, total = [], 0
        for key, samples in items:
            signal, frames = self._prepare(samples, key)
            # The source may reuse its buffer for the next utterance.
            waiting.append(_Utterance(key, signal.copy(), frames))
            total += len(signal) + len(self.recipe.window)
            if total >= self.batch_samples:
                yield self._pack(waiting)
                waiting, total = [], 0
        if waiting:
            yield self._pack(waiting)

    def _pack(self, utterances: list[_Utterance]) -> _Batch:
        shift, length = self.recipe.shift, len(self.recipe.window)
        places, first = [], 0
        for key, _, frames in utterances:
            places.append((key, first, frames))
            first += frames + (length - 1) // shift if frames else 0
        # 16-bit audio crosses the bus as it is, at half the size.
        integers = all(utterance.signal.dtype == np.int16 for utterance in utterances)
        samples = self._host_tensor((first * shift,), torch.int16 if integers else torch.float32)
        target = samples.numpy()
        target.fill(0)
        for (_, signal, frames), (_, first, _) in zip(utterances, places, strict=True):
            if frames:
                covered = at_16_bit_scale(self.recipe.covered(signal, frames))
                target[first * shift : first * shift + len(covered)] = covered
        return _Batch(samples, places)

    def _run(self, batch: _Batch) -> list[tuple[str, np.ndarray]]:
        total = max(first + frames if frames else 0 for _, first, frames in batch.places)
        output = self._host_tensor((total, self.options.dim), torch.float32)
        done = 0
        while done < total:
            done += self._fill(output, done, batch.samples)
        if self._device.type == "cuda":
            torch.cuda.current_stream(self._device).synchronize()
        rows = output.numpy()
        return [
            (key, normalise_utterance(rows[first : first + frames].copy(), self.options))
            if frames
            else (key, self._no_frames())
            for key, first, frames in batch.places
        ]

    def _fill(self, output: torch.Tensor, first: int, samples: torch.Tensor) -> int:
        """Compute rows from `first` on and return how many: none if memory ran out.

        Cutting between frames rather than utterances lets a recording of any length through.
        """
        shift, length = self.recipe.shift, len(self.recipe.window)
        count = min(len(output) - first, max(1, self.batch_samples // shift))
        piece = samples[first * shift : (first + count - 1) * shift + length]
        try:
            with full_precision(self._device):
                rows = self._features(piece.to(self._device, non_blocking=True))
            output[first : first + count].copy_(rows, non_blocking=True)
            return count
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if count == 1:
                raise no_memory(self._device, "even one frame", error) from error
        # Only here, past the handler, have the failed attempt's tensors been released.
        release_caches(self._device)
        self.batch_samples = count // 2 * shift
        _log.warning(
            "Out of memory on %s; now %d samples a batch", self._device, self.batch_samples
        )
        return 0

    def _features(self, samples: torch.Tensor) -> torch.Tensor:
        recipe, column = self.recipe, self.recipe.energy_column
        frames = samples.float().unfold(0, len(recipe.window), recipe.shift)
        if recipe.remove_dc:
            frames = frames - frames.mean(1, keepdim=True)
        raw = frames
        if recipe.preemphasis:
            previous = torch.cat([frames[:, :1], frames[:, :-1]], 1)
            frames = torch.add(frames, previous, alpha=-recipe.preemphasis)
        frames = frames * self._window
        spectrum = torch.fft.rfft(frames, recipe.fft_size)
        spectrum = spectrum.real.square().addcmul_(spectrum.imag, spectrum.imag)
        rows = (spectrum if recipe.use_power else spectrum.sqrt_()) @ self._filters
        if recipe.log_floor is not None:
            rows = rows.clamp_(min=recipe.log_floor).log_()
        if self._cepstra is not None:
            rows = rows @ self._cepstra
        if column is None:
            return rows
        energy = (raw if recipe.raw_energy else frames).square().sum(1, keepdim=True)
        energy = energy.clamp_(min=recipe.energy_floor).log_()
        return torch.cat([rows[:, :column], energy, rows[:, column:]], 1)
