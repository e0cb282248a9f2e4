"""Warnings about what is right in a split's lists, and still trips a program that reads them."""

import json
import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from arkwright.manifest.reader import read_batches
from arkwright.speech.metadata import travelling_fields
from arkwright.speech.plan.files import Labels

logger = logging.getLogger(__name__)
_KALDI_SYMBOLS = ("<s>", "</s>", "#0")
# As `grep -w`, with which validate_data_dir.sh looks for them.
_KALDI_SYMBOL = re.compile(rf"(?<!\w)({'|'.join(_KALDI_SYMBOLS)})(?!\w)", re.ASCII)


def warn_of_consumer_faults(manifest: Path, metadata: str, has_shards: bool) -> None:
    for key, text in _rows_with(manifest, "text", _KALDI_SYMBOLS, "key"):
        if found := _KALDI_SYMBOL.search(text):
            logger.warning(
                f"In split {manifest.parent.name}, transcripts such as that of {key} hold "
                f"{found[0]}, which Kaldi's validate_data_dir.sh refuses. For Kaldi, rewrite it "
                "with a `regex` step of text.normalize."
            )
            break
    if metadata == "never":
        return
    # A speaker travels only if the fields state one, unless every utterance gets them all.
    marks = ("",) if metadata == "always" else ('"speaker"',)
    rows = _rows_with(manifest, "fields", marks, "original_speaker", "text")
    if any(_trips_wenet(speaker, text, fields, metadata) for speaker, text, fields in rows):
        logger.warning(
            "data.list and any shards name speakers. WeNet fails on these unless it has a "
            "`speaker_conf`, and even then gives every speaker in shards the id 0. For WeNet, use "
            "`export: {wenet: {}}`, with `speakers: true` if you need the ids; or set "
            "`metadata: never`."
        )
    rows = _rows_with(manifest, "extra", ('"speech_token"',))
    if has_shards and any("speech_token" in json.loads(extra) for (extra,) in rows):
        logger.warning(
            "The shards hold speech tokens, which OSUM sees only in raw lists; give it data.list."
        )


def has_speaker(speaker: str | None, text: str | None, fields: str | None, metadata: str) -> bool:
    """Whether the utterance with these columns has a speaker in `data.list` and in its shard."""
    return "speaker" in _travelling(speaker is not None, text is not None, fields, metadata)


def _trips_wenet(speaker: str | None, text: str | None, fields: str | None, metadata: str) -> bool:
    """Speech with a task is OSUM's, and speech without a transcript is not WeNet's."""
    names = _travelling(speaker is not None, text is not None, fields, metadata)
    return text is not None and "speaker" in names and "task" not in names


@lru_cache(maxsize=1 << 14)
def _travelling(is_known: bool, has_text: bool, fields: str | None, metadata: str) -> set[str]:
    parsed = json.loads(fields) if fields else None
    labels = Labels("speaker" if is_known else None, "text" if has_text else None, parsed)
    return set(travelling_fields(labels, metadata, 0, 1))


def _rows_with(
    manifest: Path, column: str, marks: tuple[str, ...], *others: str
) -> Iterator[tuple[str, ...]]:
    """The `others` and then `column`, from the batches whose bytes of it hold one of the marks."""
    for batch in read_batches(manifest, [column]):
        data = batch[column].buffers()[2].to_pybytes()
        if any(mark.encode() in data for mark in marks):
            break
    else:
        return
    for batch in read_batches(manifest, [*others, column]):
        rows = zip(*(batch[name].to_pylist() for name in (*others, column)), strict=True)
        yield from (row for row in rows if any(mark in (row[-1] or "") for mark in marks))
