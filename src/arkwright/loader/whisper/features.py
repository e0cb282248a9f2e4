"""Whisper's 30 seconds of features, without computing the silence that fills most of them.

Until its batch is filled, an utterance's matrix holds the frames that are centred on its audio,
then two whose windows may still reach it, then one of silence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.features import whisper
from arkwright.loader.base import Batch
from arkwright.loader.speech.epoch.pipeline import Pipeline, Random
from arkwright.loader.speech.sample import MATRIX, Sample

FRAMES = 3000
_SHIFT, _TAIL_FRAMES = 160, 2
# Values are cut off this far below an utterance's peak, and those of silence are never lower.
_RANGE, _SILENCE = 2, -1.5
_COMPRESSION_ERROR = 0.01


@dataclass(frozen=True)
class _EngineWithTail:
    """Ends as the features of audio do that zeros follow, where the plain ones mirror it."""

    bins: int

    def compute(self, samples: np.ndarray, key: str) -> np.ndarray:
        frames = -(-len(samples) // _SHIFT) + _TAIL_FRAMES
        padded = np.pad(samples, (0, min(frames, FRAMES) * _SHIFT - len(samples)))
        feats = whisper(padded, num_mel_bins=self.bins)
        return np.pad(feats, ((0, frames - len(feats)), (0, 0)), "edge")


class WhisperPipeline(Pipeline):
    @cached_property
    def _engine(self) -> _EngineWithTail:  # type: ignore[override]  # Only `compute` is used.
        assert self.options.features and self.options.features.num_mel_bins
        return _EngineWithTail(self.options.features.num_mel_bins)

    def _features(self, feats: np.ndarray, sample: Sample, random: Random) -> np.ndarray:
        augmented = super()._features(feats, sample, random)
        bins, peak, is_stored = self._engine.bins, feats.max(), sample.kind == MATRIX
        if is_stored and (feats.shape[1] != bins or np.ptp(feats) > _RANGE + _COMPRESSION_ERROR):
            raise ArkwrightError(
                f"The stored features of {sample.key} are not this model's. Load shards.list, or "
                f"run the workflow with `features: {{type: whisper, num_mel_bins: {bins}}}`."
            )
        missing = 1 + _TAIL_FRAMES * is_stored
        silence = max(peak - _RANGE, _SILENCE)
        return np.pad(augmented, ((0, missing), (0, 0)), constant_values=silence)


def thirty_seconds(batch: Batch) -> Batch:
    feats, lengths = batch["feats"], batch["feats_lengths"]
    filled = np.empty((len(feats), feats.shape[2], FRAMES), np.float32)
    for row, matrix, length in zip(filled, feats, np.minimum(lengths, FRAMES), strict=True):
        row[:, :length] = matrix[:length].T
        row[:, length:] = matrix[length - 1, 0]
    mask = np.arange(FRAMES) < lengths[:, None] - _TAIL_FRAMES - 1
    return {"input_features": filled, "attention_mask": mask.astype(np.int64)}
