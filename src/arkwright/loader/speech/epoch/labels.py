"""A sample's target, prompt, speech tokens and speaker id, checked before any audio is read."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader.speech import tasks
from arkwright.loader.speech.options import SpeechOptions
from arkwright.loader.speech.sample import Sample
from arkwright.loader.speech.sources.lists import read_integer_table
from arkwright.loader.speech.sources.published import on_disk


class Encoder(Protocol):
    def encode(self, text: str, /) -> Sequence[int]: ...


class Supervision(NamedTuple):
    text: str | None
    target: list[int] | None
    """With the end id, if there is one."""
    output_type: str
    speech_tokens: list[int] | None
    prompt_list: int
    """A position in `Labeller.prompts`."""
    speaker: Any
    """The id if there is a table, else the name."""


def task_of(sample: Sample) -> str:
    return str(sample.field("task") or tasks.DEFAULT_TASK)


class Labeller:
    def __init__(self, options: SpeechOptions, tokenizer: Encoder | None) -> None:
        self.options, self.tokenizer = options, tokenizer
        self._speakers = None
        if options.speakers:
            with on_disk(options.speakers) as path:
                self._speakers = read_integer_table(path)
        self._prompt_lists: dict[str, int] = {}
        self.prompts: list[list[list[int]]] = [[[]]]
        """The ids of each prompt of each list. List 0 serves when there are no prompts."""
        if options.text.prompts:
            if tokenizer is None:
                raise ConfigError("text.prompts needs a tokenizer.")
            for task, texts in tasks.read_prompts(options.text.prompts).items():
                self._prompt_lists[task] = len(self.prompts)
                self.prompts.append([list(tokenizer.encode(t)) if t else [] for t in texts])
        self.prompt_counts = np.array([len(prompts) for prompts in self.prompts])
        self.prompt_lengths = np.zeros((len(self.prompts), self.prompt_counts.max()), np.int64)
        for lengths, prompts in zip(self.prompt_lengths, self.prompts, strict=True):
            lengths[: len(prompts)] = [len(prompt) for prompt in prompts]

    @property
    def tokenises(self) -> bool:
        return self.tokenizer is not None

    def gives_target(self, sample: Sample) -> bool:
        return sample.ids is not None or (self.tokenises and sample.text is not None)

    def label(self, sample: Sample) -> Supervision:
        task, options = task_of(sample), self.options.text
        text, tokens = sample.text, sample.field("speech_token")
        if text is not None and options.osum_cleanup:
            text = tasks.clean_up(text, task)
        rules, marker = options.speech_tokens, options.speech_token_marker
        try:
            kind, prompt_task = tasks.output_type(task, tokens not in (None, []), rules)
            marked = None if kind == tasks.TEXT else tasks.mark_speech_tokens(tokens, marker, rules)
        except ValueError as error:
            raise sample.error("bad_speech_tokens", str(error)) from None
        if self._prompt_lists and prompt_task not in self._prompt_lists:
            raise sample.error("unknown_task", f"{options.prompts} has no task {prompt_task}")
        prompt_list = self._prompt_lists.get(prompt_task, 0)
        target = self._target(sample, text)
        return Supervision(text, target, kind, marked, prompt_list, self._speaker(sample))

    def _target(self, sample: Sample, text: str | None) -> list[int] | None:
        ids: Sequence[int] | None = sample.ids
        if self.tokenizer is not None and text is not None:
            try:
                ids = self.tokenizer.encode(text)
            except ArkwrightError as error:
                raise sample.error("unknown_token", str(error)) from None
        if ids is None:
            return None
        return list(ids) if (end := self.options.text.end_id) is None else [*ids, end]

    def _speaker(self, sample: Sample) -> Any:
        name = sample.fields.get("speaker")
        if self._speakers is None:
            return name
        if name is None or str(name) not in self._speakers:
            problem = "it has no speaker" if name is None else f"the speaker table lacks {name}"
            raise sample.error("unknown_speaker", problem)
        return self._speakers[str(name)]
