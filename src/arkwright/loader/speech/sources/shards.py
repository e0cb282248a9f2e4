"""Samples from a tar shard that is read once from start to end: WeNet's, OSUM's or ours."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from arkwright.corpora.names import AUDIO_SUFFIXES
from arkwright.corpora.shard_samples import OWN_SUFFIXES, ShardSample, read_sample
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.decompression import decompress
from arkwright.formats.tar import unescape_key
from arkwright.formats.tar_reader import Shard
from arkwright.formats.tar_samples import Group
from arkwright.loader.speech.options import ReadOptions
from arkwright.loader.speech.sample import STREAMED, Sample, SampleError
from arkwright.loader.speech.sources.storage import is_url, open_stream, unreadable, wait_to_retry
from arkwright.manifest.fields import NAMED_FIELDS


def read_shard(location: str, options: ReadOptions) -> Iterator[Sample | SampleError]:
    """Each sample, or what is wrong with it. A damaged shard ends with an error of its own."""
    done = failures = 0
    while True:
        try:
            with open_stream(location, options) as file, decompress(file) as stream:
                shard = Shard(stream, stream is file and not is_url(location) and file.seekable())
                for stem, group in islice(shard.groups(AUDIO_SUFFIXES), done, None):
                    done, failures = done + 1, 0
                    yield _sample(location, shard, stem, group)
            return
        except ArkwrightError:
            raise
        except Exception as error:  # Each decompressor has errors of its own.
            # Where a server states no length, a lost connection shows only here, as damage.
            failures += 1
            if not wait_to_retry(location, error, failures, options):
                yield unreadable(location, error, done)
                return


def _sample(location: str, shard: Shard, stem: str, group: Group) -> Sample | SampleError:
    sample = Sample(unescape_key(stem), location, STREAMED, location)
    try:
        found = read_sample(shard, group)
        fields = _fields(shard, group, found)
    except BadEntry as fault:
        return sample.error(fault.reason, str(fault))
    text = fields.pop("txt", None)
    return sample._replace(text=text, fields=fields, data=shard.content(found.audio))


def _fields(shard: Shard, group: Group, found: ShardSample) -> dict[str, Any]:
    """Our own members parsed and the others as bytes; then what those say under usual names."""
    fields: dict[str, Any] = {}
    for suffix, member in group.items():
        if (name := suffix.lower()) in OWN_SUFFIXES:
            fields[name] = (
                _seconds(found.values[name]) if name == "duration" else found.values[name]
            )
        elif member is not found.audio:
            fields[suffix] = shard.content(member)
    if not fields.keys() <= OWN_SUFFIXES:
        # Where two names fit one role, neither is taken, and both stay as bytes.
        with suppress(BadEntry):
            record, layout = found.record()
            for role, name in layout.roles.items():
                if role in ("text", *NAMED_FIELDS) and type(record[name]) in (str, int):
                    fields.setdefault("txt" if role == "text" else role, str(record[name]))
                elif role in ("extra", "speech_token"):
                    fields.setdefault(role, record[name])
    return {name: value for name, value in fields.items() if value is not None}


def _seconds(text: str) -> float | None:
    if text in ("", "none"):
        return None
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise BadEntry(f"the duration member holds {text!r:.60}, which is not a duration")
