"""PaddleSpeech's and ESPnet's preprocess files, applied as for evaluation.

The model of each step holds its parameters and builds its transform.
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from arkwright.audio.convert import FULL_SCALE
from arkwright.cmvn_tools.lookup import open_statistics
from arkwright.cmvn_tools.streams import Streams
from arkwright.cmvn_tools.table_reader import Signal
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.features import cmvn
from arkwright.features.engines import make_engine
from arkwright.features.mel import slaney_filters
from arkwright.features.options import FeatureOptions
from arkwright.features.postprocess import add_deltas
from arkwright.formats.binary import located
from arkwright.formats.yamlfile import read_yaml
from arkwright.settings import Settings

Transform = Callable[[str, Signal], Signal]

_WINDOWS: dict[str, Callable[[int], np.ndarray]] = {
    "hann": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
    "bartlett": np.bartlett,
    "boxcar": np.ones,
}
_FRAMES_AT_ONCE = 256
_LONGEST_WINDOW = 1 << 16


class PreprocessStep(Settings):
    def build(self, streams: Streams) -> Transform:
        """An augmentation leaves this as it is: in evaluation it changes nothing."""
        return lambda key, signal: signal


class FbankKaldi(PreprocessStep):
    fs: int = Field(16000, gt=0)
    n_mels: int = Field(80, gt=0)
    n_shift: int = Field(160, gt=0)
    win_length: int = Field(400, gt=0)
    energy_floor: float = Field(0.0, ge=0)
    dither: float = Field(0.1, ge=0, description="Training only.")

    def build(self, streams: Streams) -> Transform:
        # The extra quarter of a sample survives the trip to milliseconds and is then cut off.
        settings = {
            "num_mel_bins": self.n_mels,
            "frame_length": (self.win_length + 0.25) * 1000 / self.fs,
            "frame_shift": (self.n_shift + 0.25) * 1000 / self.fs,
            "energy_floor": self.energy_floor,
        }
        engine = make_engine(FeatureOptions.parse(settings, "fbank settings"), self.fs)

        def transform(key: str, signal: Signal) -> Signal:
            samples = _waveform(signal, self.fs)
            if len(samples) < self.win_length:
                raise ArkwrightError(f"{len(samples)} samples do not fill one window")
            scaled = samples if samples.dtype == np.int16 else samples / FULL_SCALE
            return Signal(engine.compute(scaled, key))

        return transform


class Fbank(PreprocessStep):
    """librosa's way: a centred STFT, magnitudes, Slaney's filters and log10."""

    fs: int = Field(gt=0)
    n_mels: int = Field(gt=0, le=4096)
    n_fft: int = Field(ge=2, le=_LONGEST_WINDOW)
    n_shift: int = Field(gt=0)
    win_length: int | None = Field(None, ge=2)
    window: Literal["hann", "hamming", "blackman", "bartlett", "boxcar"] = "hann"
    fmin: float | None = Field(None, ge=0)
    fmax: float | None = None
    eps: float = Field(1e-10, gt=0)

    def build(self, streams: Streams) -> Transform:
        length, fmin = self.win_length or self.n_fft, self.fmin or 0.0
        fmax = self.fs / 2 if self.fmax is None else self.fmax
        if length > self.n_fft:
            raise ConfigError(f"win_length ({length}) is more than n_fft ({self.n_fft})")
        if not fmin < fmax <= self.fs / 2:
            raise ConfigError("fmin must be under fmax, and fmax at most half of fs")
        filters = slaney_filters(self.fs, self.n_fft, self.n_mels, fmin, fmax).T
        window, start = np.zeros(self.n_fft), (self.n_fft - length) // 2
        window[start : start + length] = _WINDOWS[self.window](length + 1)[:-1]

        def transform(key: str, signal: Signal) -> Signal:
            padded = np.pad(_waveform(signal, self.fs), self.n_fft // 2, mode="reflect")
            frames = sliding_window_view(padded, self.n_fft)[:: self.n_shift]
            mels = np.empty((len(frames), self.n_mels), np.float32)
            for first in range(0, len(frames), _FRAMES_AT_ONCE):
                block = slice(first, first + _FRAMES_AT_ONCE)
                sums = np.abs(np.fft.rfft(frames[block] * window)) @ filters
                mels[block] = np.log10(np.maximum(sums, self.eps))
            return Signal(mels)

        return transform


class Delta(PreprocessStep):
    window: int = Field(2, ge=1, le=1000)
    order: int = Field(2, ge=0, le=1000)

    def build(self, streams: Streams) -> Transform:
        return lambda key, signal: Signal(add_deltas(signal.matrix, self.window, self.order))


class UtteranceCmvn(PreprocessStep):
    norm_means: bool = True
    norm_vars: bool = False
    std_floor: float = Field(1e-20, ge=0, le=1e20)

    def build(self, streams: Streams) -> Transform:
        return lambda key, signal: self.normalise(signal, cmvn.statistics(signal.matrix))

    def normalise(self, signal: Signal, stats: np.ndarray, reverse: bool = False) -> Signal:
        options = (self.norm_means, self.norm_vars, reverse, self.std_floor)
        return Signal(cmvn.apply(signal.matrix, stats, *options))


class CmvnJson(UtteranceCmvn):
    cmvn_path: str
    norm_vars: bool = True

    def build(self, streams: Streams) -> Transform:
        stats = open_statistics(self.cmvn_path, None, streams)
        return lambda key, signal: self.normalise(signal, stats(key))


class Cmvn(UtteranceCmvn):
    stats: str
    filetype: Literal["mat", "npy", "ark", "hdf5"] = "mat"
    utt2spk: str | None = None
    spk2utt: str | None = None
    reverse: bool = False

    def build(self, streams: Streams) -> Transform:
        table_type = {"ark": "mat", "hdf5": "hdf5"}.get(self.filetype)
        name = f"ark:{self.stats}" if table_type else self.stats
        stats = open_statistics(name, table_type, streams, self.utt2spk, self.spk2utt)
        return lambda key, signal: self.normalise(signal, stats(key), self.reverse)


class TimeWarp(PreprocessStep):
    inplace: bool = False
    max_time_warp: int = Field(80, ge=0)
    mode: Literal["PIL", "sparse_image_warp"] = "PIL"


class Mask(PreprocessStep):
    inplace: bool = False
    n_mask: int = Field(2, ge=0)
    replace_with_zero: bool = True


class FreqMask(Mask):
    F: int = Field(30, ge=0)


class TimeMask(Mask):
    T: int = Field(40, ge=0)


STEPS: dict[str, type[PreprocessStep]] = {
    "fbank_kaldi": FbankKaldi,
    "fbank": Fbank,
    "cmvn_json": CmvnJson,
    "cmvn": Cmvn,
    "utterance_cmvn": UtteranceCmvn,
    "delta": Delta,
    "identity": PreprocessStep,
    "time_warp": TimeWarp,
    "freq_mask": FreqMask,
    "time_mask": TimeMask,
}


class _File(Settings):
    process: list[dict[str, Any]] = Field(description="The steps, in order.")
    mode: Literal["sequential"] = "sequential"


def load_transforms(path: str, streams: Streams) -> list[Transform]:
    content = read_yaml(streams.protect(path))
    transforms = []
    for number, step in enumerate(_File.parse(content, f"preprocess file {path}").process, 1):
        kind = step.pop("type", None)
        if not isinstance(kind, str) or kind not in STEPS:
            fault = "has no type" if kind is None else f"has the unsupported type {kind!r:.80}"
            raise ConfigError(f"{path}: step {number} {fault}; the types are {', '.join(STEPS)}")
        place = f"step {number} ({kind}) of {path}"
        parsed = STEPS[kind].parse(step, place)
        with located(f"In {place}", ArkwrightError):
            transforms.append(parsed.build(streams))
    return transforms


def _waveform(signal: Signal, sample_rate: int) -> np.ndarray:
    if signal.sample_rate not in (None, sample_rate):
        raise ArkwrightError(f"the audio is at {signal.sample_rate} Hz, but fs is {sample_rate}")
    if signal.values.shape[1:] not in ((), (1,)):
        raise ArkwrightError(f"fbank needs mono audio, not the shape {signal.values.shape}")
    return signal.values.reshape(-1)
