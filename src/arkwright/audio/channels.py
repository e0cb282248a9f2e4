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


def mono(frames: np.ndarray, channel: Channel) -> np.ndarray:
    channels = frames.shape[1]
    if channel != "mix" or channels == 1:
        return np.ascontiguousarray(frames[:, 0 if channel == "mix" else channel])
    if channels == 2 and frames.dtype == np.int16:
        # The commonest case, twice as fast: each frame is the two halves of one number.
        pairs = np.ascontiguousarray(frames).view(np.int32)[:, 0]
        sums = pairs >> 16
        sums += pairs.astype(np.int16)
        mix = sums.astype(np.float32)
        mix *= 1 / 65536
        return mix
    # Column by column: NumPy's mean over a short last axis is many times slower.
    total = frames[:, 0].astype(np.float32)
    with np.errstate(all="ignore"):
        for column in range(1, channels):
            total += frames[:, column]
        total /= channels * (32768 if frames.dtype == np.int16 else 1)
    return total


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
