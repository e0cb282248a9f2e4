"""What the CTC and Whisper recognisers share: loading by transformers, and running on a device."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
import soxr
import torch
import transformers
from transformers.convert_slow_tokenizer import bytes_to_unicode

from arkwright.errors import ArkwrightError
from arkwright.features.gpu import choose_device
from arkwright.recognition.models.base import Recogniser
from arkwright.recognition.models.failures import first_line
from arkwright.recognition.models.options import RecogniserOptions
from arkwright.recognition.models.pauses import fit_to_pauses
from arkwright.recognition.words import SAMPLE_RATE, Word

# Used in training alone, and absent from many checkpoints.
_OPTIONAL_WEIGHTS = "masked_spec_embed"
_BYTE_TOKEN = regex.compile(r"<0x([0-9A-F]{2})>")


class PretrainedRecogniser(Recogniser):
    slack = 0.0  # Seconds of a pause that the model may count to a word.

    def __init__(self, options: RecogniserOptions, commit: str | None) -> None:
        self.options, self._commit = options, commit
        self.device = choose_device(options.device, "recogniser.device")
        # On a CPU, a batch only takes more memory.
        self.batch_seconds = 0 if self.device == "cpu" else options.batch_seconds
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Or transformers asks the Hub, in the background, to convert older checkpoints.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        self._extractor = self.load(transformers.AutoFeatureExtractor, "preprocessor")
        self.tokenizer = self.load(transformers.AutoTokenizer, "tokenizer")

    def load(self, kind: Any, part: str, **settings: Any) -> Any:
        try:
            return kind.from_pretrained(
                self.options.model, revision=self._commit, trust_remote_code=False, **settings
            )
        except Exception as error:  # The library has no common class for a damaged file.
            raise self.unusable(f"cannot load its {part}: {first_line(error)}") from None

    def load_weights(self, kind: Any, **settings: Any) -> Any:
        model, report = self.load(
            kind, "weights", dtype=torch.float32, output_loading_info=True, **settings
        )
        # transformers fills these with random numbers, and the model would write nonsense.
        if missing := sorted(key for key in report["missing_keys"] if _OPTIONAL_WEIGHTS not in key):
            raise self.unusable(f"it has no weights for {missing[0]}")
        return model.to(self.device).eval()

    def unusable(self, why: str) -> ArkwrightError:
        return ArkwrightError(
            f"recogniser.model: {self.options.model}: {why}\nIt must be a CTC or Whisper model "
            "that was trained to write text, saved with its processor, and with no code of its own."
        )

    def spellings(self, count: int) -> list[bytes]:
        """What each of the model's outputs writes, as UTF-8 with a space between words."""
        tokenizer = self.tokenizer
        decoder = getattr(getattr(tokenizer, "backend_tokenizer", None), "decoder", None)
        byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
        in_bytes = "ByteLevel" in repr(decoder)
        delimiter = getattr(tokenizer, "word_delimiter_token", None)
        special = {*tokenizer.all_special_tokens, "<s>", "</s>", "<pad>", "<unk>"}

        def spell(token: str) -> bytes:
            if token == delimiter:
                return b" "
            if token in special:
                return b""
            if byte := _BYTE_TOKEN.fullmatch(token):
                return bytes.fromhex(byte[1])
            if in_bytes and byte_of.keys() >= set(token):
                return bytes(map(byte_of.__getitem__, token))
            return token.replace("▁", " ").encode()

        return [spell(token or "") for token in tokenizer.convert_ids_to_tokens(list(range(count)))]

    def inputs(self, samples: np.ndarray) -> Any:
        rate = self._extractor.sampling_rate
        rows = [
            row if rate == SAMPLE_RATE else soxr.resample(row, SAMPLE_RATE, rate) for row in samples
        ]
        return self._extractor(rows, sampling_rate=rate, return_tensors="pt").to(self.device)

    def hear(self, clips: Sequence[np.ndarray]) -> list[list[Word]]:
        heard = zip(super().hear(clips), clips, strict=True)
        return [fit_to_pauses(words, clip, self.slack) for words, clip in heard]

    def hear_batch(self, samples: np.ndarray, seconds: list[float]) -> list[list[Word]]:
        try:
            with torch.inference_mode():
                return self.run(samples, seconds)
        except torch.OutOfMemoryError:
            raise ArkwrightError(
                f"The GPU's memory ran out on {samples.size / SAMPLE_RATE:.0f} s of audio. "
                "Lower recogniser.batch_seconds, or choose a smaller model."
            ) from None

    @abstractmethod
    def run(self, samples: np.ndarray, seconds: list[float]) -> list[list[Word]]:
        """`hear_batch`, in torch's inference mode."""
