"""Examples, and the padded batch that they make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.loader.base import Batch
from arkwright.loader.speech.epoch.labels import Supervision
from arkwright.loader.speech.options import SpeechOptions
from arkwright.manifest.fields import CATEGORIES, NAMED_FIELDS

_PROMPT_PADDING, _SPEECH_TOKEN_PADDING = -1, -100


class Processed(NamedTuple):
    key: str
    fields: dict[str, Any]
    labels: Supervision
    prompt: list[int]
    feats: np.ndarray | None
    pcm: np.ndarray | None


def pad_batch(examples: Sequence[Processed], options: SpeechOptions) -> Batch:
    """Longest first. Every value is taken from its own example, so none can shift."""
    examples = sorted(examples, key=_length if options.gives_pcm else _frames, reverse=True)
    labels = [example.labels for example in examples]
    batch: Batch = {"keys": [example.key for example in examples]}

    def pad(name: str, lengths_name: str, rows: list[Any], dtype: type, value: int) -> None:
        if all(row is not None for row in rows):
            batch[name], batch[lengths_name] = _padded(rows, dtype, value)

    def gather(name: str, values: list[Any]) -> None:
        if any(value is not None for value in values):
            batch[name] = values

    _check_dimensions(examples)
    pad("feats", "feats_lengths", [example.feats for example in examples], np.float32, 0)
    pad("pcm", "pcm_length", [example.pcm for example in examples], np.float32, 0)
    pad("target", "target_lengths", [each.target for each in labels], np.int64, options.pad.target)
    tokens = [each.speech_tokens for each in labels]
    pad("speech_tokens", "speech_tokens_length", tokens, np.int64, _SPEECH_TOKEN_PADDING)
    if options.text.prompts:
        prompts = [example.prompt for example in examples]
        pad("prompt", "prompt_lengths", prompts, np.int64, _PROMPT_PADDING)
    gather("text", [each.text for each in labels])
    gather("speaker", [each.speaker for each in labels])
    if options.speakers:
        batch["speaker"] = np.array(batch["speaker"], np.int64)
    for name in CATEGORIES:
        gather(name, [example.fields.get(name) for example in examples])
    if wenet := options.pad.wenet:
        batch["langs"] = [wenet.lang or example.fields.get("lang") for example in examples]
        batch["tasks"] = ["transcribe"] * len(examples)
    if batch.keys() & {"task", "prompt", "speech_tokens"}:
        batch["output_type"] = labels[0].output_type
    others = [
        {k: v for k, v in example.fields.items() if k not in NAMED_FIELDS} for example in examples
    ]
    if any(others):
        batch["metadata"] = others
    return batch


def _frames(example: Processed) -> int:
    return 0 if example.feats is None else len(example.feats)


def _length(example: Processed) -> tuple[int, int]:
    return _frames(example), 0 if example.pcm is None else len(example.pcm)


def _check_dimensions(examples: Sequence[Processed]) -> None:
    keys = {each.feats.shape[1]: each.key for each in examples if each.feats is not None}
    if len(keys) > 1:
        found = " and ".join(f"{key} has {dim}" for dim, key in keys.items())
        raise ArkwrightError(f"The features differ in their dimensions: {found}.")


def _padded(rows: list[Any], dtype: type, value: int) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.array([len(row) for row in rows], np.int32)
    padded = np.empty((len(rows), lengths.max(), *np.shape(rows[0])[1:]), dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
        target[len(row) :] = value
    return padded, lengths
