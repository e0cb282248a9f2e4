"""The reference: the library calls that WeNet makes, one utterance at a time."""

import numpy as np
import torch
from torchaudio.compliance import kaldi
from torchaudio.functional import melscale_fbanks

from arkwright.features.base import Engine
from arkwright.features.gpu import choose_device
from arkwright.features.memory import needing_memory
from arkwright.features.options import FeatureOptions
from arkwright.features.precision import full_precision
from arkwright.features.recipe import FULL_SCALE, at_16_bit_scale, sample_gain


class TorchaudioEngine(Engine):
    def __init__(self, options: FeatureOptions, sample_rate: int, seed: int = 0) -> None:
        super().__init__(options, sample_rate, seed)
        self._device = torch.device(choose_device(options.device))
        # A subclass of the options may add fields. Dither is already in the signal.
        names = FeatureOptions.model_fields.keys() - {"type", "device", "engine", "dither"}
        self._arguments = options.model_dump(include=names - {"sample_scale"})

    def _compute(self, signal: np.ndarray, frames: int) -> np.ndarray:
        # The libraries refuse to mirror a signal that is shorter than the window, so we do it.
        mirrored = len(signal) < len(self.recipe.window)
        if mirrored:
            signal = self.recipe.covered(signal, frames)
        waveform = torch.from_numpy(at_16_bit_scale(signal).astype(np.float32))
        compute = self._whisper if self.options.type == "whisper" else self._kaldi
        with needing_memory(self._device, f"{frames:,} frames"), full_precision(self._device):
            return compute(waveform.to(self._device), mirrored).contiguous().cpu().numpy()

    def _kaldi(self, waveform: torch.Tensor, mirrored: bool) -> torch.Tensor:
        arguments = self._arguments | {"snip_edges": mirrored or self.options.snip_edges}
        compute = kaldi.mfcc if self.options.type == "mfcc" else kaldi.fbank
        waveform = waveform * sample_gain(self.options)
        return compute(waveform[None], sample_frequency=self.sample_rate, **arguments)

    def _whisper(self, waveform: torch.Tensor, mirrored: bool) -> torch.Tensor:
        size, rate, bins = self.recipe.fft_size, self.sample_rate, self.options.num_mel_bins
        spectrum = torch.stft(
            waveform / FULL_SCALE,
            size,
            self.recipe.shift,
            window=torch.hann_window(size, device=self._device),
            center=not mirrored,
            return_complex=True,
        ).T
        power = (spectrum if mirrored else spectrum[:-1]).abs().square()
        filters = melscale_fbanks(size // 2 + 1, 0, rate / 2, bins, rate, "slaney", "slaney")
        decades = (power @ filters.to(self._device)).clamp(min=1e-10).log10()
        return (torch.maximum(decades, decades.max() - 8) + 4) / 4
