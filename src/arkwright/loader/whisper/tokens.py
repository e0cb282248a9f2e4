"""Whisper's tokens: start, language, task, the text and the end."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader.base import Batch

_POSITIONS = 448
_IGNORED = -100
_TASKS = ("transcribe", "translate")
# English-only models list the language tokens too, but keep GPT-2's end token.
_ENGLISH_ONLY_END = 50256
# OSUM's name for Chinese, and today's codes for two languages that Whisper knows by others.
_ALIASES = {"cn": "zh", "jv": "jw", "nb": "no"}


class WhisperTokens:
    def __init__(
        self, tokenizer: Any, language: str | None, task: str, languages: Mapping[str, str]
    ) -> None:
        self._tokenizer, self._ids = tokenizer, tokenizer.get_added_vocab()
        self._end = tokenizer.eos_token_id
        self._english_only = self._end == _ENGLISH_ONLY_END
        self._language = language or ("en" if self._english_only else None)
        self._task, self._renamed = task, dict(languages)
        try:
            # The start token takes no place among the labels, and the end token takes one.
            self.most_tokens = _POSITIONS - len(self.prefix(self._language or "en", task))
        except ValueError as error:
            raise ConfigError(f"WhisperLoader: {error}.") from None

    def encode(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        if max(ids, default=0) >= self._end:
            token = self._tokenizer.convert_ids_to_tokens(max(ids))
            raise ArkwrightError(f"the text holds {token}, which is a mark of Whisper's")
        return ids

    def decode(self, ids: Any) -> str:
        kept = [int(each) for each in ids if each != _IGNORED]
        return self._tokenizer.decode(
            kept, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    def prefix(self, language: Any, task: Any) -> list[int]:
        """What comes before the text of a row with these fields. Raises ValueError."""
        task = _bare(task) or _bare(self._task)
        if task not in _TASKS:
            raise ValueError(f"the task is {task!r}, and Whisper has only transcribe and translate")
        code = self._code(language if _bare(language) else self._language)
        if self._english_only and (code, task) != ("en", "transcribe"):
            raise ValueError(f"an English-only model cannot {task} {LANGUAGES[code].title()}")
        chosen = () if self._english_only else (code, task)
        return [self._ids[f"<|{name}|>"] for name in ("startoftranscript", *chosen, "notimestamps")]

    def row_prefix(self, key: str, language: Any, task: Any) -> list[int]:
        try:
            return self.prefix(language, task)
        except ValueError as error:
            raise ArkwrightError(f"Key {key}: {error}.") from None

    def label(self, batch: Batch) -> Batch:
        prefixes = map(self.row_prefix, batch["keys"], _field(batch, "lang"), _field(batch, "task"))
        rows = [
            [*prefix, *ids[:length], self._end]
            for prefix, ids, length in zip(
                prefixes, batch["target"], batch["target_lengths"], strict=True
            )
        ]
        shape = (len(rows), max(map(len, rows)) - 1)
        given, labels = np.full(shape, self._end, np.int64), np.full(shape, _IGNORED, np.int64)
        for number, row in enumerate(rows):
            given[number, : len(row) - 1], labels[number, : len(row) - 1] = row[:-1], row[1:]
        return {"decoder_input_ids": given, "labels": labels}

    def _code(self, language: Any) -> str:
        if language is None:
            raise ValueError("it has no `lang`; give the loader a `language` for such rows")
        name = _bare(self._renamed.get(str(language), language))
        code = TO_LANGUAGE_CODE.get(name) or re.split("[-_]", name)[0]
        code = _ALIASES.get(code, code)
        if code not in LANGUAGES or f"<|{code}|>" not in self._ids:
            raise ValueError(
                f"this model has no language {language!r}; to train it under another's token, "
                f"pass languages={{{str(language)!r}: CODE}}"
            )
        return code


def _field(batch: Batch, name: str) -> Iterator[Any]:
    """Each row's value, at the top or else in `extra`, as `Sample.field` finds it."""
    for row in range(len(batch["keys"])):
        value = batch[name][row] if name in batch else None
        extra = batch["metadata"][row].get("extra") if "metadata" in batch else None
        yield extra.get(name) if value is None and isinstance(extra, dict) else value


def _bare(value: Any) -> str:
    """`<EN>` and `<|en|>` are `en`, and OSUM's filler `none` is nothing."""
    name = "" if value is None else str(value).strip("<|> ").lower()
    return "" if name == "none" else name
