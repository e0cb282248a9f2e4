"""Reducing frames to one channel."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

Channel = int | Literal["mix"]
# How much power a mix must keep, of what it would have if its channels were unrelated.
_LEAST_SHARE = 0.1
_PROBED_FRAMES = 1024
# In fewer frames, channels may be opposed by chance.
_FEWEST_FRAMES = 64
_FRAMES_IN_CACHE = 1 << 15


def mono(frames: np.ndarray, channel: Channel) -> np.ndarray:
    channels = frames.shape[1]
    if channel != "mix" or channels == 1:
        return np.ascontiguousarray(frames[:, 0 if channel == "mix" else channel])
    if channels == 2 and frames.dtype == np.int16:
        return _mix_pairs(frames)
    # Column by column: NumPy's mean over a short last axis is many times slower.
    total = frames[:, 0].astype(np.float32)
    with np.errstate(all="ignore"):
        for column in range(1, channels):
            total += frames[:, column]
        total /= channels * (32768 if frames.dtype == np.int16 else 1)
    return total


def _mix_pairs(frames: np.ndarray) -> np.ndarray:
    """The commonest case, faster: a frame of 16-bit stereo is the two halves of one number."""
    pairs = np.ascontiguousarray(frames).view(np.int32)[:, 0]
    mix = np.empty(len(pairs), np.float32)
    for start in range(0, len(pairs), _FRAMES_IN_CACHE):
        part = slice(start, start + _FRAMES_IN_CACHE)
        sums = pairs[part] >> 16
        sums += pairs[part].astype(np.int16)
        mix[part] = sums
    mix *= 1 / 65536
    return mix


def instead_of_mix(blocks: Sequence[np.ndarray]) -> int | None:
    """The loudest channel, if the channels of these frames cancel each other."""
    length = sum(map(len, blocks))
    if length < _FEWEST_FRAMES:
        return None
    # An odd step is unlikely to be the period of a tone.
    step = length // _PROBED_FRAMES | 1
    probe = np.concatenate([block[::step].T for block in blocks], axis=1).astype(float, order="C")
    with np.errstate(all="ignore"):
        probe -= probe.sum(axis=1, keepdims=True) / probe.shape[1]
        covariance = np.einsum("it,jt->ij", probe, probe)
        cancels = covariance.sum() < _LEAST_SHARE * covariance.trace()
    return int(covariance.diagonal().argmax()) if cancels else None
