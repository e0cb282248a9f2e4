"""WeNet's lists, and references whose keys are spelt as WeNet reports them."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from arkwright.formats.tar import escape_key
from arkwright.speech.gather.consumer_faults import has_speaker
from arkwright.speech.gather.rows import read_originals, read_rows

logger = logging.getLogger(__name__)
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)
# With --char=1, compute-wer.py cuts the key as it cuts the words.
_CUT_BY_SCORER = re.compile(r"[^\x00-\x7f]|^[!,?<]")


def raw_list(manifest: Path, has_speakers: bool) -> Iterator[str]:
    """Only the fields that WeNet uses. Without a transcript, an entry can still be decoded."""
    columns = ("original_key", "audio_path", "text", "start", "end", "original_speaker")
    for key, path, text, start, end, speaker in read_originals(manifest, *columns):
        line = {"key": key, "wav": path, "txt": text or ""}
        if start is not None:
            line |= {"start": start, "end": end}
        if has_speakers:
            line["speaker"] = speaker or key
        yield _JSON.encode(line)


def raw_text(manifest: Path) -> Iterator[str]:
    rows = read_originals(manifest, "original_key", "text")
    return (f"{key} {text}" for key, text in rows if text is not None)


def shard_text(manifest: Path) -> Iterator[str]:
    rows = read_rows(manifest, "key", "text")
    return (f"{escape_key(key)} {text}" for key, text in rows if text is not None)


def shards_need_speakers(manifests: dict[str, Path], metadata: str) -> bool:
    """Whether WeNet reads the shards only with a speaker table. Warns if it cannot read them."""
    found = set[bool]()
    for split, manifest in manifests.items():
        rows = read_originals(manifest, "original_speaker", "text", "fields")
        kinds = {
            None if text is None else has_speaker(speaker, text, fields, metadata)
            for speaker, text, fields in rows
        }
        if None in kinds:
            logger.warning(
                f"Split {split} has utterances without a transcript, at which WeNet's reader of "
                "shards stops. Use its raw.list (`raw_lists: true`): WeNet decodes them, and skips "
                "them in training."
            )
        else:
            found.update(map(bool, kinds))
    if len(found) > 1:
        logger.warning(
            "Only some utterances have a speaker in the shards, so WeNet fails on them with or "
            "without a speaker table. Set `metadata: never`, or train from raw.list "
            "(`raw_lists: true`)."
        )
    return found == {True}


def warn_of_cut_keys(manifest: Path) -> None:
    rows = read_originals(manifest, "original_key", "text")
    if key := next((key for key, text in rows if text and _CUT_BY_SCORER.search(key)), None):
        logger.warning(
            f"In split {manifest.parent.name}, WeNet's `compute-wer.py --char=1` would cut keys "
            f"such as {key}, and score the wrong pairs. Number them first: see docs/exports.md."
        )
