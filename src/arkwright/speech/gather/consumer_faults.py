"""Warnings about what is right in a split's lists, and still trips a program that reads them."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from arkwright.manifest.reader import read_batches
from arkwright.speech.gather.rows import rows_of
from arkwright.speech.metadata import travelling_fields
from arkwright.speech.plan.files import Labels

logger = logging.getLogger(__name__)
_KALDI_SYMBOLS = ("<s>", "</s>", "#0")
# As `grep -w`, with which validate_data_dir.sh looks for them.
_KALDI_SYMBOL = re.compile(rf"(?<!\w)({'|'.join(_KALDI_SYMBOLS)})(?!\w)", re.ASCII)


def warn_of_consumer_faults(manifest: Path, metadata: str, has_shards: bool) -> None:
    suspects = _batches_with(manifest, "text", _KALDI_SYMBOLS, "key")
    for key, text in (row for batch in suspects for row in rows_of(batch, "key", "text")):
        if found := _KALDI_SYMBOL.search(text):
            logger.warning(
                f"In split {manifest.parent.name}, transcripts such as that of {key} hold "
                f"{found[0]}, which Kaldi's validate_data_dir.sh refuses. For Kaldi, rewrite it "
                "with a `regex` step of text.normalize."
            )
            break
    if metadata == "never":
        return
    if _speakers_trip_wenet(manifest, metadata):
        logger.warning(
            "data.list and any shards name speakers. WeNet fails on these unless it has a "
            "`speaker_conf`, and even then gives every speaker in shards the id 0. For WeNet, use "
            "`export: {wenet: {}}`, with `speakers: true` if you need the ids; or set "
            "`metadata: never`."
        )
    suspects = _batches_with(manifest, "extra", ['"speech_token"'])
    extras = (extra for batch in suspects for extra in batch["extra"].to_pylist())
    if has_shards and any("speech_token" in json.loads(extra) for extra in extras):
        logger.warning(
            "The shards hold speech tokens, which OSUM sees only in raw lists; give it data.list "
            "(`raw_lists: true`)."
        )


def has_speaker(speaker: str | None, text: str | None, fields: str | None, metadata: str) -> bool:
    """Whether the utterance with these columns has a speaker in `data.list` and in its shard."""
    return "speaker" in _travelling(speaker is not None, text is not None, fields, metadata)


def _speakers_trip_wenet(manifest: Path, metadata: str) -> bool:
    """Speech with a task is OSUM's, and speech without a transcript is not WeNet's."""
    # A speaker travels only if the fields state one, unless every utterance gets them all.
    mark = "" if metadata == "always" else '"speaker"'
    for batch in _batches_with(manifest, "fields", [mark], "original_speaker", "text"):
        is_labelled = pc.and_(batch["original_speaker"].is_valid(), batch["text"].is_valid())
        for fields in batch["fields"].filter(is_labelled).unique().to_pylist():
            names = _travelling(True, True, fields, metadata)
            if "speaker" in names and "task" not in names:
                return True
    return False


@lru_cache(maxsize=1 << 14)
def _travelling(is_known: bool, has_text: bool, fields: str | None, metadata: str) -> set[str]:
    parsed = json.loads(fields) if fields else None
    labels = Labels("speaker" if is_known else None, "text" if has_text else None, parsed)
    return set(travelling_fields(labels, metadata, 0, 1))


def _batches_with(
    manifest: Path, column: str, marks: Sequence[str], *others: str
) -> Iterator[pa.RecordBatch]:
    """The rows whose `column` holds one of the marks. Most splits have none, and read no others."""
    for batch in read_batches(manifest, [column]):
        data = batch[column].buffers()[2].to_pybytes()
        # One byte is found far sooner than several.
        if any(mark[:1].encode() in data and mark.encode() in data for mark in marks):
            break
    else:
        return
    pattern = "|".join(map(re.escape, marks))
    for batch in read_batches(manifest, [column, *others]):
        yield batch.filter(pc.match_substring_regex(batch[column].fill_null(""), pattern))
