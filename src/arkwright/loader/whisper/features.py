"""Whisper's 30 seconds of features, without computing the silence that fills most of them.

Until its batch is filled, an utterance's matrix holds the frames that are centred on its audio,
then two whose windows may still reach it, then one of silence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arkwright.audio.decode import read_clip
from arkwright.audio.source import AudioSource, Span
from arkwright.errors import ArkwrightError
from arkwright.features import whisper
from arkwright.loader.base import Batch
from arkwright.loader.speech.epoch.pipeline import Pipeline, Random
from arkwright.loader.speech.sample import MATRIX, Sample, blaming

FRAMES = 3000
_SHIFT, _TAIL_FRAMES = 160, 2
# Values are cut off this far below an utterance's peak, and those of silence are never lower.
_RANGE, _SILENCE = 2, -1.5
_COMPRESSION_ERROR, _ROUNDING_ERROR = 0.01, 1e-4
_RATE = 16000
# Windows reach this many frames to either side. So many more are made twice, to compare them.
_REACH, _OVERLAP = 2, 4


@dataclass(frozen=True)
class _EngineWithTail:
    """Ends as the features of audio do that zeros follow, where the plain ones mirror it."""

    bins: int

    def compute(self, samples: np.ndarray, key: str, first: int = 0) -> np.ndarray:
        """`first` is the frame of the utterance at which the samples begin."""
        frames = -(-len(samples) // _SHIFT) + _TAIL_FRAMES
        padded = np.pad(samples, (0, min(frames, FRAMES - first) * _SHIFT - len(samples)))
        feats = whisper(padded, num_mel_bins=self.bins)
        return np.pad(feats, ((0, frames - len(feats)), (0, 0)), "edge")


class WhisperPipeline(Pipeline):
    @cached_property
    def _engine(self) -> _EngineWithTail:  # type: ignore[override]  # Only `compute` is used.
        assert self.options.features and self.options.features.num_mel_bins
        return _EngineWithTail(self.options.features.num_mel_bins)

    def _features(self, feats: np.ndarray, sample: Sample, random: Random) -> np.ndarray:
        bins, lacks_tail = self._engine.bins, sample.kind == MATRIX and len(feats) > 0
        if lacks_tail and (feats.shape[1] != bins or np.ptp(feats) > _RANGE + _COMPRESSION_ERROR):
            raise ArkwrightError(
                f"The stored features of {sample.key} are not this model's. Load shards.list, or "
                f"run the workflow with `features: {{type: whisper, num_mel_bins: {bins}}}`."
            )
        if lacks_tail and (whole := self._with_tail(feats, sample)) is not None:
            feats, lacks_tail = whole, False
        augmented = super()._features(feats, sample, random)
        missing = 1 + _TAIL_FRAMES * lacks_tail
        silence = max(feats.max() - _RANGE, _SILENCE)
        return np.pad(augmented, ((0, missing), (0, 0)), constant_values=silence)

    def _with_tail(self, stored: np.ndarray, sample: Sample) -> np.ndarray | None:
        """What the audio would give; None unless the very audio of these features is at hand."""
        kept = max(len(stored) - _REACH, 0)
        first = max(kept - _OVERLAP - _REACH, 0)
        is_cropped = len(stored) != sample.length
        if is_cropped or (tail := self._from_audio(sample, first)) is None:
            return None
        joined = np.concatenate([stored[:kept], tail[kept - first :]])
        highest = max(stored.max(), tail.max())
        made, found = tail[_REACH : kept - first], stored[first + _REACH : kept]
        floor = highest - _RANGE
        if (abs(made.clip(floor) - found.clip(floor)) > _ROUNDING_ERROR).any():
            return None
        # A peak in a mirrored frame has cut off values that the true one leaves.
        return self._from_audio(sample, 0) if highest > joined.max() else joined.clip(floor)

    def _from_audio(self, sample: Sample, first: int) -> np.ndarray | None:
        if sample.audio is None:
            return None
        shard, offset, size, length = sample.audio
        with blaming(sample):
            clip = read_clip(AudioSource(shard, offset, size), Span(first * _SHIFT / _RATE))
        is_exact = clip.codec in ("wav", "flac") and clip.sample_rate == _RATE
        if not is_exact or len(clip.samples) != length - first * _SHIFT:
            return None
        return self._engine.compute(clip.samples, sample.key, first)


def thirty_seconds(batch: Batch) -> Batch:
    feats, lengths = batch["feats"], batch["feats_lengths"]
    filled = np.empty((len(feats), feats.shape[2], FRAMES), np.float32)
    for row, matrix, length in zip(filled, feats, np.minimum(lengths, FRAMES), strict=True):
        row[:, :length] = matrix[:length].T
        row[:, length:] = matrix[length - 1, 0]
    mask = np.arange(FRAMES) < lengths[:, None] - _TAIL_FRAMES - 1
    return {"input_features": filled, "attention_mask": mask.astype(np.int64)}
