"""Steps on one utterance's features, frames x bins. None changes its input."""

import numpy as np

from arkwright.loader.speech.options import (
    MaskOptions,
    SubstitutionOptions,
    TimeWarpOptions,
    TrimOptions,
)


def dither_features(feats: np.ndarray, amount: float, random: np.random.Generator) -> np.ndarray:
    """Draw a width up to `amount`, and add uniform noise of that width to each cell."""
    width = random.uniform(0, amount)
    return feats + (random.random(feats.shape, dtype=np.float32) - 0.5) * width


def substitute(
    feats: np.ndarray, options: SubstitutionOptions, random: np.random.Generator
) -> np.ndarray:
    """Replace spans by earlier ones, always copied from the untouched input."""
    result = feats.copy()
    for _ in range(options.count):
        span = _draw_span(len(feats), options.max_frames, random)
        distance = random.integers(span.start, endpoint=True)
        result[span] = feats[span.start - distance : span.stop - distance]
    return result


def warp_time(
    feats: np.ndarray, options: TimeWarpOptions, random: np.random.Generator
) -> np.ndarray:
    """Move a drawn centre, stretching one side of it and squeezing the other."""
    frames, reach = len(feats), options.max_frames
    if frames <= 2 * reach:
        return feats
    centre = int(random.integers(reach, frames - reach, endpoint=True))
    # Each side keeps at least one frame.
    low, high = max(centre - reach, 1), min(centre + reach, frames - 1)
    moved = int(random.integers(low, high, endpoint=True))
    return np.concatenate([_resize(feats[:centre], moved), _resize(feats[centre:], frames - moved)])


def mask(feats: np.ndarray, options: MaskOptions, random: np.random.Generator) -> np.ndarray:
    """Set spans of frames and bands of bins to 0."""
    result = feats.copy()
    for _ in range(options.time_masks):
        result[_draw_span(feats.shape[0], options.max_frames, random)] = 0
    for _ in range(options.frequency_masks):
        result[:, _draw_span(feats.shape[1], options.max_bins, random)] = 0
    return result


def trim_tail(feats: np.ndarray, options: TrimOptions, random: np.random.Generator) -> np.ndarray:
    """Remove a drawn number of frames from the end, if that is under half of them."""
    length = int(random.integers(1, options.max_frames, endpoint=True))
    return feats[:-length] if 2 * length < len(feats) else feats


def _draw_span(size: int, longest: int, random: np.random.Generator) -> slice:
    start = int(random.integers(size))
    return slice(start, min(size, start + int(random.integers(1, longest, endpoint=True))))


def _resize(feats: np.ndarray, frames: int) -> np.ndarray:
    """Bicubic resizing in time, as in Pillow: the kernel widens when frames are merged."""
    scale = len(feats) / frames
    width = max(scale, 1)
    centres = (np.arange(frames)[:, None] + 0.5) * scale - 0.5
    taps = np.ceil(centres - 2 * width).astype(int) + np.arange(int(4 * width) + 1)
    x = np.abs(taps - centres) / width
    weights = np.where(x < 1, (1.5 * x - 2.5) * x**2 + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights[(x >= 2) | (taps < 0) | (taps >= len(feats))] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    return np.einsum("ft,ftb->fb", weights.astype(feats.dtype), feats.take(taps, 0, mode="clip"))
