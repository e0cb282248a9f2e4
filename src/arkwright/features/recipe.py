"""Every feature type as the same steps with different numbers, which the engines carry out."""

from dataclasses import dataclass

import numpy as np

from arkwright.audio.convert import FULL_SCALE
from arkwright.features.mel import kaldi_filters, slaney_filters
from arkwright.features.options import FeatureOptions

_KALDI_FLOOR = float(np.finfo(np.float32).eps)
_WHISPER_FLOOR = 1e-10


@dataclass(frozen=True)
class Recipe:
    """The fields are in the order of the steps. Samples are at 16-bit scale."""

    first_sample: int  # Where frame 0 starts; samples outside the signal are mirrored.
    mirror_repeats_edge: bool
    shift: int
    remove_dc: bool
    preemphasis: float
    window: np.ndarray
    fft_size: int
    use_power: bool
    filters: np.ndarray
    log_floor: float | None  # None: no logarithm.
    cepstra: np.ndarray | None = None  # Columns x filters.
    energy_column: int | None = None  # Inserted among the other columns.
    raw_energy: bool = True
    energy_floor: float = _KALDI_FLOOR

    def covered(self, samples: np.ndarray, frames: int) -> np.ndarray:
        """The samples from the start of the first frame to the end of the last."""
        end = self.first_sample + (frames - 1) * self.shift + len(self.window)
        before, after = max(0, -self.first_sample), max(0, end - len(samples))
        if before or after:
            mode = "symmetric" if self.mirror_repeats_edge else "reflect"
            samples = np.pad(samples, (before, after), mode)  # type: ignore[call-overload]
        return samples[self.first_sample + before : end + before]


def make_recipe(options: FeatureOptions, sample_rate: int) -> Recipe:
    length, shift = options.window_samples(sample_rate), options.shift_samples(sample_rate)
    if options.type == "whisper":
        return Recipe(
            first_sample=-(length // 2),
            mirror_repeats_edge=False,
            shift=shift,
            remove_dc=False,
            preemphasis=0.0,
            window=np.hanning(length + 1)[:-1] / FULL_SCALE,
            fft_size=length,
            use_power=True,
            filters=slaney_filters(sample_rate, length, options.num_mel_bins),
            log_floor=_WHISPER_FLOOR,
        )
    energy_column = options.dim - 1 if options.htk_compat else 0
    return Recipe(
        first_sample=0 if options.snip_edges else shift // 2 - length // 2,
        mirror_repeats_edge=True,
        shift=shift,
        remove_dc=options.remove_dc_offset,
        preemphasis=options.preemphasis_coefficient,
        window=_kaldi_window(options, length) * sample_gain(options),
        fft_size=options.fft_size(sample_rate),
        use_power=options.use_power,
        filters=kaldi_filters(options, sample_rate),
        log_floor=_KALDI_FLOOR if options.use_log_fbank else None,
        cepstra=_cepstra(options) if options.type == "mfcc" else None,
        energy_column=energy_column if options.use_energy else None,
        raw_energy=options.raw_energy,
        energy_floor=max(options.energy_floor, _KALDI_FLOOR),
    )


def sample_gain(options: FeatureOptions) -> float:
    """What takes samples from 16-bit scale to `sample_scale`."""
    return 1 / FULL_SCALE if options.sample_scale == "unit" else 1.0


def at_16_bit_scale(signal: np.ndarray) -> np.ndarray:
    return signal if signal.dtype == np.int16 else signal * np.float32(FULL_SCALE)


def normalise_utterance(matrix: np.ndarray, options: FeatureOptions) -> np.ndarray:
    """Take, in place, the steps that need the whole utterance."""
    if options.type == "whisper":
        # From natural logarithms: keep 8 decades below the peak, then (decades + 4) / 4.
        matrix *= np.float32(0.25 / np.log(10))
        matrix += np.float32(1)
        peak = matrix.max()
        matrix.clip(peak - np.float32(2), peak, out=matrix)
    elif options.subtract_mean:
        matrix -= matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    return matrix


def _kaldi_window(options: FeatureOptions, length: int) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, length)
    match options.window_type:
        case "povey":
            return np.hanning(length) ** 0.85
        case "hanning":
            return np.hanning(length)
        case "hamming":
            return np.hamming(length)
        case "blackman":
            constant = options.blackman_coeff
            return constant - 0.5 * np.cos(angle) + (0.5 - constant) * np.cos(2 * angle)
        case "rectangular":
            return np.ones(length)


def _cepstra(options: FeatureOptions) -> np.ndarray:
    """The liftered orthonormal DCT, in output order, without C0 if energy takes its place."""
    bins, order = options.num_mel_bins, np.arange(options.num_ceps)[:, None]
    matrix = np.sqrt(2 / bins) * np.cos(np.pi / bins * (np.arange(bins) + 0.5) * order)
    if lifter := options.cepstral_lifter:
        matrix *= 1 + lifter / 2 * np.sin(np.pi * order / lifter)
    if options.use_energy:
        return matrix[1:]
    if options.htk_compat:
        # HTK's C0 keeps the scale of the other rows.
        return np.roll(matrix, -1, axis=0)
    matrix[0] /= np.sqrt(2)
    return matrix
