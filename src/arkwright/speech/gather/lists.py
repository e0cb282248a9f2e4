"""A split's Kaldi tables and WeNet lists: projections of its manifest."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from arkwright.speech.gather.rows import chunk_tables, read_originals, read_rows
from arkwright.speech.metadata import raw_list_fields, travelling_fields
from arkwright.speech.plan.files import Labels

logger = logging.getLogger(__name__)
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)


@dataclass(frozen=True)
class ListSettings:
    metadata: str


def wav_scp(manifest: Path) -> Iterator[str]:
    for key, entry, shard, at in read_rows(manifest, "key", "wav_entry", "shard", "audio_offset"):
        yield f"{key} {entry}".rstrip() if entry else f"{key} {shard}:{at}"


def keyed(manifest: Path, column: str) -> Iterator[str]:
    rows = read_rows(manifest, "key", column)
    return (key if value is None else f"{key} {value}".rstrip() for key, value in rows)


def utt2dur(manifest: Path) -> Iterator[str]:
    return (f"{key} {round(it, 7)}" for key, it in read_rows(manifest, "key", "duration"))


def spk2utt(manifest: Path, split: str) -> Iterator[str]:
    speakers: dict[str, list[str]] = {}
    for key, speaker in read_rows(manifest, "key", "speaker"):
        speakers.setdefault(speaker, []).append(key)
    by_speaker = sorted(speakers.items())
    for (before, earlier), (after, later) in pairwise(by_speaker):
        if earlier[-1] > later[0]:
            logger.warning(
                f"In split {split}, keys and speakers sort differently ({later[0]} of {after} "
                f"comes before {earlier[-1]} of {before}), which Kaldi's scripts refuse. "
                "For them, set `speaker_prefix: true` on the source."
            )
            break
    return (" ".join([speaker, *keys]) for speaker, keys in by_speaker)


def data_list(manifest: Path, metadata: str) -> Iterator[str]:
    for key, path, start, end, text, speaker, fields, seconds in read_originals(
        manifest,
        *("original_key", "audio_path", "start", "end"),
        *("text", "original_speaker", "fields", "original_duration"),
    ):
        line: dict[str, object] = {"key": key, "wav": path}
        if text is not None:
            line["txt"] = text
        if start is not None:
            line["start"], line["end"] = start, end
        labels = Labels(speaker, text, fields and json.loads(fields))
        others = raw_list_fields(travelling_fields(labels, metadata, seconds, 1))
        line |= {name: value for name, value in others.items() if name not in line}
        yield _JSON.encode(line)


def shards_list(root: Path, tables: Path) -> Iterator[str]:
    for table in chunk_tables(root, tables):
        yield from sorted({shard for (shard,) in read_rows(table, "shard")})
