"""From a list's shards and a manifest's rows to samples that are members of those shards."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from arkwright.corpora.fetch.urls import shown
from arkwright.errors import ArkwrightError
from arkwright.loader.speech.sample import MEMBER, Sample
from arkwright.loader.speech.sources.storage import is_url
from arkwright.manifest.fields import NAMED_FIELDS


def match_shards(
    shards: Sequence[tuple[str, str]], names: list[str], manifest: Path | str
) -> dict[str, str]:
    """The manifest's name for each listed shard, which may have been moved or uploaded."""
    by_name = defaultdict(list)
    for known in names:
        by_name[os.path.basename(known)].append(known)
    listed: dict[str, str] = {}
    for origin, location in shards:
        path = unquote(urlsplit(location).path) if is_url(location) else location
        shared = {k: _shared_ending(k, path) for k in by_name[os.path.basename(path)]}
        most = max(shared.values(), default=0)
        best = [known for known, count in shared.items() if count == most]
        if len(best) != 1:
            raise ArkwrightError(
                f"{origin}: {manifest} does not describe the shard {shown(location)}. Run "
                "the workflow again, or move the list to another folder to stream its shards."
            )
        if best[0] in listed:
            raise ArkwrightError(
                f"{origin}: {shown(location)} is listed twice; "
                "to repeat data, give a list a weight."
            )
        listed[best[0]] = location
    return listed


def _shared_ending(first: str, second: str) -> int:
    same = map(str.__eq__, reversed(first.split("/")), reversed(second.split("/")))
    return sum(takewhile(bool, same))


def member(
    row: Mapping[str, Any],
    shard: str,
    text: str | None,
    ids: list[int] | None,
    fields: dict[str, Any],
) -> Sample:
    place = row["shard_offset"], row["shard_size"], (row["audio_offset"], row["audio_size"])
    length = row["num_samples"], row["sample_rate"]
    return Sample(row["key"], shard, MEMBER, shard, *place, *length, text, ids, fields)


def fields_of(row: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: row[name] for name in NAMED_FIELDS if row[name] is not None}
    if row["extra"]:
        fields["extra"] = json.loads(row["extra"])
    return fields
