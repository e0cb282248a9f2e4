"""WhisperLoader: a SpeechLoader whose batches are the arguments of a Whisper model."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from transformers import WhisperProcessor

from arkwright.errors import ConfigError
from arkwright.loader.base import Batch
from arkwright.loader.speech.counts import log
from arkwright.loader.speech.epoch.catalogue import Sources
from arkwright.loader.speech.loader import SpeechLoader
from arkwright.loader.speech.options import SpeechOptions
from arkwright.loader.whisper.features import FRAMES, WhisperPipeline, thirty_seconds
from arkwright.loader.whisper.tokens import WhisperTokens

_FIXED_BY_THE_MODEL = (
    *("features", "cmvn", "feature_dither", "trailing_zeros", "audio.sample_rate"),
    *("text.end_id", "text.prompts", "text.speech_tokens", "pad.target"),
    *("batch.max_frames", "batch.max_sequence", "former_filter"),
)
_REPLACED = ("feats", "feats_lengths", "target", "target_lengths", "output_type")
_TEXTS_TO_JUDGE = 1000
_FEWEST_TEXTS_TO_JUDGE = 10


class WhisperLoader(SpeechLoader):
    """Batches of `input_features`, `attention_mask`, `decoder_input_ids` and `labels`.

    `processor` is a WhisperProcessor, or a model's Hub name or folder. `language` and `task` serve
    the rows that have no `lang` or `task` of their own; `languages` renames values of `lang`.
    """

    _locates_audio = True

    def __init__(
        self,
        source: Sources,
        processor: Any,
        config: Mapping[str, Any] | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        seed: int = 0,
        *,
        language: str | None = None,
        task: str = "transcribe",
        languages: Mapping[str, str] | None = None,
    ) -> None:
        if isinstance(processor, str | os.PathLike):
            processor = WhisperProcessor.from_pretrained(processor)
        self.processor = processor
        bins = processor.feature_extractor.feature_size
        self._tokens = WhisperTokens(processor.tokenizer, language, task, languages or {})
        config = _for_whisper(config or {}, bins, self._tokens.most_tokens)
        super().__init__(source, self._tokens, config, rank, world_size, seed)
        self._pipeline = WhisperPipeline(self._pipeline.labeller, self.seed)
        self._check_rows()
        if not self.streams and self.dropped:
            log.warning(
                "The filter drops %s. Whisper takes at most 30 seconds and %d tokens.",
                *(dict(self.dropped), self._tokens.most_tokens),
            )

    def _work(self, worker: int, workers: int) -> Iterator[Batch]:
        for batch in super()._work(worker, workers):
            if "feats" in batch:
                batch |= thirty_seconds(batch)
            if "target" in batch:
                batch |= self._tokens.label(batch)
            yield {name: value for name, value in batch.items() if name not in _REPLACED}

    def _check_rows(self) -> None:
        """Meet a bad language or task now, rather than hours into training."""
        index = self._catalogue.index
        rows = np.flatnonzero((index.measures["target"] >= 0) & ~index.measures["lacks_field"])
        seen, texts = set(), []
        for number, row in enumerate(rows.tolist()):
            sample = index[row]
            fields = sample.field("lang"), sample.field("task")
            if (kind := repr(fields)) not in seen:
                seen.add(kind)
                self._tokens.row_prefix(sample.key, *fields)
            if number % (len(rows) // _TEXTS_TO_JUDGE + 1) == 0:
                texts.append(sample.text or "")
        if len(texts) >= _FEWEST_TEXTS_TO_JUDGE and (signs := _normalised("".join(texts))):
            log.warning(
                "The transcripts have %s, and Whisper will learn to write so. If text.normalize "
                "did that, prepare the data without those steps.",
                " and ".join(signs),
            )


def _normalised(text: str) -> list[str]:
    # An apostrophe is spelling, which normalised texts keep.
    marks = {it for it in set(text) if unicodedata.category(it).startswith("P")} - {"'"}
    signs = {
        "only capitals": text.isupper(),
        "no capitals": text.islower(),
        "no punctuation": not marks,
    }
    return [sign for sign, holds in signs.items() if holds]


def _for_whisper(config: Mapping[str, Any], bins: int, most_tokens: int) -> dict[str, Any]:
    given = SpeechOptions.parse(config, "Whisper loader configuration").model_dump(
        exclude_unset=True
    )
    for name in _FIXED_BY_THE_MODEL:
        section, _, key = name.partition(".")
        if section in given and (not key or key in given[section]):
            raise ConfigError(
                f"{name} cannot be given: Whisper fixes its features and tokens, and every row "
                "takes 30 seconds."
            )
    limits = {"max_frames": FRAMES, "max_tokens": most_tokens}
    chosen = limits | given.get("filter", {})
    for name, most in limits.items():
        if chosen[name] > most:
            raise ConfigError(f"filter.{name} is {chosen[name]}, but Whisper takes at most {most}.")
    return {
        **config,
        "features": {"type": "whisper", "num_mel_bins": bins},
        "filter": chosen,
        "text": given.get("text", {}) | {"speech_tokens": "ignore"},
    }
