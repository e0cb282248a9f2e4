"""Whisper's 30 seconds of features, without computing the silence that fills most of them."""

from dataclasses import dataclass

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.features import whisper
from arkwright.loader.base import Batch

FRAMES = 3000
_SHIFT = 160
# Enough zeros for every frame whose window still reaches the audio.
_TAIL = 3 * _SHIFT - 1
# Values are cut off this far below an utterance's peak, and those of silence are never lower.
_RANGE, _SILENCE = np.float32(2), np.float32(-1.5)
_COMPRESSION_ERROR = 0.01


@dataclass(frozen=True)
class EngineWithTail:
    """Ends as the features of audio do that zeros follow, where the plain ones mirror it."""

    bins: int

    def compute(self, samples: np.ndarray, key: str) -> np.ndarray:
        return whisper(np.pad(samples, (0, _TAIL))[: FRAMES * _SHIFT], num_mel_bins=self.bins)


def thirty_seconds(batch: Batch, bins: int) -> Batch:
    feats, lengths = batch["feats"], batch["feats_lengths"]
    filled = np.empty((len(feats), bins, FRAMES), np.float32)
    for key, row, padded, length in zip(batch["keys"], filled, feats, lengths, strict=True):
        matrix = padded[:length]
        peak = matrix.max()
        if matrix.shape[1] != bins or peak - matrix.min() > _RANGE + _COMPRESSION_ERROR:
            raise ArkwrightError(
                f"The stored features of {key} are not this model's. Load shards.list, or run the "
                f"workflow with `features: {{type: whisper, num_mel_bins: {bins}}}`."
            )
        row[:, :length] = matrix.T
        row[:, length:] = max(peak - _RANGE, _SILENCE)
    mask = np.arange(FRAMES) < lengths[:, None]
    return {"input_features": filled, "attention_mask": mask.astype(np.int64)}
