"""The settings of feature extraction, and the frame arithmetic that follows from them."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from arkwright.errors import ConfigError
from arkwright.features.scales import hertz_to_mel, mel_to_hertz, vtln_warp
from arkwright.settings import Settings

WHISPER_RATE = 16000
_WHISPER_WINDOW, _WHISPER_SHIFT = 400, 160

_FBANK_ONLY = ("use_log_fbank", "use_power")
_MFCC_ONLY = ("num_ceps", "cepstral_lifter")
_KALDI_ONLY = (
    *("frame_length", "frame_shift", "snip_edges", "round_to_power_of_two", "remove_dc_offset"),
    *("preemphasis_coefficient", "window_type", "blackman_coeff", "low_freq", "high_freq"),
    *("vtln_warp", "vtln_low", "vtln_high", "use_energy", "raw_energy", "energy_floor"),
    *("htk_compat", "subtract_mean", "sample_scale"),
)
_FOREIGN = {
    "fbank": _MFCC_ONLY,
    "mfcc": _FBANK_ONLY,
    "whisper": _FBANK_ONLY + _MFCC_ONLY + _KALDI_ONLY,
}
_MFCC_BINS = 23
# Published models use 128 bins at 16 kHz, where one filter falls between two FFT points.
_EMPTY_FILTER_SHARE = 0.02


class FeatureOptions(Settings):
    """Names and defaults are those of `torchaudio.compliance.kaldi`, but fbank has 80 bins."""

    type: Literal["fbank", "mfcc", "whisper"] = Field(
        default="fbank", description="Kind of feature."
    )
    device: Literal["cpu", "cuda"] = Field(
        default="cpu", description="Where features are computed."
    )
    engine: Literal["auto", "native", "torch", "torchaudio"] = Field(
        default="auto", description="`auto` is `native` on the CPU and `torch` on a GPU."
    )
    num_mel_bins: int = Field(
        default=80,
        ge=4,
        le=1024,
        description="Mel filters; 23 by default for mfcc, 80 or 128 for whisper.",
    )
    dither: float = Field(
        default=0.0,
        ge=0,
        le=32768,
        description="Standard deviation of added noise, at 16-bit scale.",
    )
    sample_scale: Literal["int16", "unit"] = Field(
        default="int16",
        description="Take samples at 16-bit scale, as Kaldi does, or in [-1, 1], as Lhotse does.",
    )
    frame_length: float = Field(default=25.0, gt=0, le=1000, description="Window in milliseconds.")
    frame_shift: float = Field(default=10.0, gt=0, le=1000, description="Step in milliseconds.")
    snip_edges: bool = Field(
        default=True,
        description="Keep only frames that fit in the signal; otherwise mirror its ends.",
    )
    round_to_power_of_two: bool = Field(
        default=True, description="Pad each frame with zeros to a power of two before the FFT."
    )
    remove_dc_offset: bool = Field(default=True, description="Subtract each frame's mean.")
    preemphasis_coefficient: float = Field(
        default=0.97,
        ge=0,
        le=1,
        description="Share of the previous sample subtracted from each one.",
    )
    window_type: Literal["povey", "hamming", "hanning", "blackman", "rectangular"] = Field(
        default="povey", description="Window function."
    )
    blackman_coeff: float = Field(
        default=0.42, ge=0, le=1, description="Constant term of the Blackman window."
    )
    low_freq: float = Field(default=20.0, ge=0, description="Lower edge of the filters in Hz.")
    high_freq: float = Field(
        default=0.0,
        description="Upper edge of the filters in Hz; 0 or less counts from the Nyquist limit.",
    )
    vtln_warp: float = Field(default=1.0, gt=0, description="Vocal tract length warp factor.")
    vtln_low: float = Field(default=100.0, description="Lower bend of the warp in Hz.")
    vtln_high: float = Field(
        default=-500.0,
        description="Upper bend of the warp in Hz; negative counts from the Nyquist limit.",
    )
    use_energy: bool = Field(
        default=False, description="Log energy: an extra column for fbank, in place of C0 for mfcc."
    )
    raw_energy: bool = Field(
        default=True, description="Measure energy before pre-emphasis and window."
    )
    energy_floor: float = Field(
        default=1.0, ge=0, le=1e30, description="Least energy, before the log."
    )
    htk_compat: bool = Field(default=False, description="Put energy or C0 last, as HTK does.")
    subtract_mean: bool = Field(
        default=False, description="Subtract each column's mean per utterance."
    )
    use_log_fbank: bool = Field(
        default=True, description="fbank: take the logarithm of the filter sums."
    )
    use_power: bool = Field(
        default=True, description="fbank: filter the power rather than the magnitude."
    )
    num_ceps: int = Field(default=13, ge=1, description="mfcc: cepstra to keep, C0 included.")
    cepstral_lifter: float = Field(
        default=22.0, ge=0, description="mfcc: lifter constant; 0 for none."
    )

    @model_validator(mode="before")
    @classmethod
    def _default_bins(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and value.get("type") == "mfcc":
            return {"num_mel_bins": _MFCC_BINS, **value}
        return value

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        for name in _FOREIGN[self.type]:
            if name in self.model_fields_set:
                owners = " and ".join(kind for kind in _FOREIGN if name not in _FOREIGN[kind])
                raise ValueError(f"{name} is an option of {owners}, but the type is {self.type}")
        if self.type == "mfcc" and self.num_ceps > self.num_mel_bins:
            raise ValueError(
                f"num_ceps ({self.num_ceps}) cannot exceed num_mel_bins ({self.num_mel_bins})"
            )
        if self.type == "whisper" and self.num_mel_bins not in (80, 128):
            raise ValueError(f"num_mel_bins is 80 or 128 for whisper, not {self.num_mel_bins}")
        if self.sample_scale == "unit" and self.use_energy:
            raise ValueError("use_energy measures at 16-bit scale, so sample_scale must be int16")
        if self.engine == "native" and self.device != "cpu":
            raise ValueError("engine native runs on the CPU only; use engine auto with device cuda")
        return self

    @model_serializer(mode="wrap")
    def _drop_foreign(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out the options of other types, so that a dump can be read back."""
        dump = {
            name: value
            for name, value in serialize(self).items()
            if name not in _FOREIGN[self.type]
        }
        # A dump names stored features, and those at 16-bit scale are named without this option.
        if self.sample_scale == "int16":
            dump.pop("sample_scale", None)
        return dump

    @property
    def resolved_engine(self) -> str:
        if self.engine != "auto":
            return self.engine
        return "native" if self.device == "cpu" else "torch"

    @property
    def dim(self) -> int:
        return self.num_ceps if self.type == "mfcc" else self.num_mel_bins + self.use_energy

    def window_samples(self, sample_rate: int) -> int:
        if self.type == "whisper":
            return _WHISPER_WINDOW
        return int(sample_rate * self.frame_length * 0.001)

    def shift_samples(self, sample_rate: int) -> int:
        if self.type == "whisper":
            return _WHISPER_SHIFT
        return int(sample_rate * self.frame_shift * 0.001)

    def fft_size(self, sample_rate: int) -> int:
        window = self.window_samples(sample_rate)
        if self.type == "whisper" or not self.round_to_power_of_two:
            return window
        return 1 << (window - 1).bit_length()

    def frame_shift_seconds(self, sample_rate: int) -> float:
        """The true step, which is a whole number of samples."""
        return self.shift_samples(sample_rate) / sample_rate

    def min_samples(self, sample_rate: int) -> int:
        """The fewest samples that give a frame."""
        shift = self.shift_samples(sample_rate)
        if self.type == "whisper":
            return shift
        return self.window_samples(sample_rate) if self.snip_edges else shift - shift // 2

    def num_frames(self, num_samples: int, sample_rate: int) -> int:
        spare = num_samples - self.min_samples(sample_rate)
        return max(0, 1 + spare // self.shift_samples(sample_rate))

    def filter_edges(self, sample_rate: int) -> list[float]:
        """In mels: Kaldi's filter i rises from edge i to edge i + 1 and falls to edge i + 2."""
        low, high = self._band(sample_rate)
        first, last, steps = hertz_to_mel(low), hertz_to_mel(high), self.num_mel_bins + 1
        edges = [first + (last - first) * step / steps for step in range(steps + 1)]
        if self.vtln_warp == 1:
            return edges
        knots = (low, *self._bends(sample_rate), high)
        return [hertz_to_mel(vtln_warp(mel_to_hertz(e), self.vtln_warp, knots)) for e in edges]

    def check(self, sample_rate: int) -> None:
        """Raise a ConfigError, which is a ValueError, if the settings fail at this rate."""
        if sample_rate <= 0:
            raise ConfigError(f"the sample rate must be positive, not {sample_rate}")
        if self.type != "whisper":
            self._check_frames(sample_rate)
            self._check_band(sample_rate)
            self._check_filters(sample_rate)
        elif sample_rate != WHISPER_RATE:
            raise ConfigError(f"whisper needs a sample rate of {WHISPER_RATE}, not {sample_rate}")

    def _band(self, sample_rate: int) -> tuple[float, float]:
        return self.low_freq, self.high_freq + (sample_rate / 2 if self.high_freq <= 0 else 0)

    def _bends(self, sample_rate: int) -> tuple[float, float]:
        high = self.vtln_high + (sample_rate / 2 if self.vtln_high < 0 else 0)
        return self.vtln_low * max(1, self.vtln_warp), high * min(1, self.vtln_warp)

    def _check_frames(self, rate: int) -> None:
        if self.window_samples(rate) < 2:
            raise ConfigError(
                f"frame_length {self.frame_length} ms is under 2 samples at {rate} Hz"
            )
        if self.shift_samples(rate) < 1:
            raise ConfigError(f"frame_shift {self.frame_shift} ms is under 1 sample at {rate} Hz")
        if self.fft_size(rate) % 2:
            raise ConfigError(
                f"frame_length {self.frame_length} ms is {self.fft_size(rate)} samples at {rate} "
                "Hz, but the FFT needs an even number; change it or set round_to_power_of_two"
            )

    def _check_band(self, rate: int) -> None:
        low, high = self._band(rate)
        if not low < high <= rate / 2:
            raise ConfigError(
                f"low_freq and high_freq give the band {low:g} to {high:g} Hz, "
                f"which must rise and end by {rate / 2:g} Hz, half the sample rate"
            )
        if self.vtln_warp == 1:
            return
        bends = self._bends(rate)
        for points in (bends, [bend / self.vtln_warp for bend in bends]):
            if any(left >= right for left, right in pairwise((low, *points, high))):
                raise ConfigError(
                    f"with vtln_warp {self.vtln_warp:g}, vtln_low and vtln_high must lie in that "
                    f"order inside the band {low:g} to {high:g} Hz, before and after warping"
                )

    def _check_filters(self, rate: int) -> None:
        size = self.fft_size(rate)
        edges = [mel_to_hertz(edge) * size / rate for edge in self.filter_edges(rate)]
        empty = sum(
            math.floor(left) + 1 >= min(right, size // 2)
            for left, right in zip(edges, edges[2:], strict=False)
        )
        if empty > _EMPTY_FILTER_SHARE * self.num_mel_bins:
            raise ConfigError(
                f"num_mel_bins {self.num_mel_bins} is too many for a {size}-point FFT at {rate} "
                f"Hz: {empty} of the filters would be empty; lower it or raise frame_length"
            )
