"""CTC models, such as wav2vec 2.0, HuBERT, MMS and Parakeet: the likeliest token of each frame."""

from collections.abc import Iterator

import numpy as np
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CTC_MAPPING_NAMES

from arkwright.errors import ArkwrightError
from arkwright.recognition.models.options import RecogniserOptions
from arkwright.recognition.models.pretrained import PretrainedRecogniser
from arkwright.recognition.models.spelling import Token, words_of
from arkwright.recognition.words import SAMPLE_RATE, Word
from arkwright.settings import suggestion

# A pause this long, in seconds, ends a word even if the model writes no space.
_LONGEST_PAUSE_IN_WORD = 0.7


class CtcRecogniser(PretrainedRecogniser):
    def __init__(self, options: RecogniserOptions, commit: str | None, kind: str) -> None:
        if kind not in MODEL_FOR_CTC_MAPPING_NAMES:
            raise ArkwrightError(
                f"recogniser.model: {options.model} is a {kind} model. It must be whisper, or a "
                f"CTC model: {', '.join(MODEL_FOR_CTC_MAPPING_NAMES)}."
            )
        super().__init__(options, commit)
        self._model = self.load_weights(transformers.AutoModelForCTC, **self._adapter())
        config = self._model.config
        self._spellings = self.spellings(config.vocab_size)
        if config.pad_token_id == self.tokenizer.pad_token_id is not None:
            self._spellings[config.pad_token_id] = b""
        try:
            letters = "".join(spelling.decode() for spelling in self._spellings)
            self.alphabet = frozenset(letters) - {" "}
        except UnicodeDecodeError:
            self.alphabet = None  # It has tokens for single bytes.

    def _adapter(self) -> dict[str, object]:
        """The settings that choose `language`, if the model has an adapter for each."""
        language = self.options.language
        if not language or not getattr(self.tokenizer, "target_lang", None):
            return {}
        if language not in (known := self.tokenizer.vocab):
            raise ArkwrightError(
                f"recogniser.language: {self.options.model} has no adapter for "
                f"{language!r}{suggestion(language, known)}. Its codes are like "
                f"{self.tokenizer.target_lang!r}."
            )
        self.tokenizer.set_target_lang(language)
        return {"target_lang": language, "ignore_mismatched_sizes": True}

    def run(self, samples: np.ndarray, seconds: list[float]) -> list[list[Word]]:
        scores, ids = self._model(**self.inputs(samples)).logits.softmax(-1).max(-1)
        frame = samples.shape[1] / SAMPLE_RATE / ids.shape[1]
        return [
            words_of(timed_tokens(*row, self._spellings, frame))
            for row in zip(ids.cpu().numpy(), scores.cpu().numpy(), strict=True)
        ]


def timed_tokens(
    ids: np.ndarray, scores: np.ndarray, spellings: list[bytes], frame: float
) -> Iterator[Token]:
    """A token for each run of frames with one id, but for blanks, which are spelt as nothing."""
    firsts = np.flatnonzero(np.diff(ids, prepend=-1)).tolist()
    previous = 0
    for first, last in zip(firsts, [*firsts[1:], len(ids)], strict=True):
        if spelling := spellings[ids[first]]:
            if (first - previous) * frame > _LONGEST_PAUSE_IN_WORD:
                spelling = b" " + spelling
            yield Token(spelling, first * frame, last * frame, float(scores[first:last].max()))
            previous = last
