"""The frames that examples are cut from: the stored ones, less their sliding mean and silence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.features.postprocess import detect_voice, remove_sliding_mean

# The fields of `VadOptions`, and `column`: where the log energy is.
VadSettings = Mapping[str, Any]


def voiced_frames(matrix: np.ndarray, vad: VadSettings | None) -> np.ndarray:
    """The numbers of the frames to keep."""
    if vad is None:
        return np.arange(len(matrix))
    options = dict(vad)
    return np.flatnonzero(detect_voice(matrix[:, options.pop("column")], **options))


def cut_chunk(
    matrix: np.ndarray, start: int, length: int, window: int | None, vad: VadSettings | None
) -> np.ndarray:
    """`start` counts voiced frames; the mean is over all frames, as in Kaldi's recipes."""
    frames = voiced_frames(matrix, vad)[start : start + length]
    if len(frames) < length:
        raise ArkwrightError("the features are shorter than planned; redo them with -R features")
    return matrix[frames] if window is None else remove_sliding_mean(matrix, window, frames)
