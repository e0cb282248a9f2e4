"""Existing shards: our own, WeNet's, OSUM's and WebDataset's. Their audio stays where it is."""

import logging
import os
from collections.abc import Callable, Iterator

from arkwright.audio.source import AudioSource
from arkwright.corpora.locate import AudioLocator
from arkwright.corpora.names import AUDIO_SUFFIXES, TAR_SUFFIXES
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.shard_samples import ARRAY_SUFFIXES, read_sample
from arkwright.corpora.source import Source
from arkwright.corpora.tars import open_tar, place_in
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.corpora.values import BadEntry, as_text
from arkwright.errors import ArkwrightError
from arkwright.formats.tar import unescape_key
from arkwright.formats.tar_reader import Shard

logger = logging.getLogger(__name__)


def read(source: Source) -> Iterator[Utterance | Reject]:
    assumed = set[str]()
    for path in tars(source):
        with open_tar(source, path) as (shard, plain):
            yield from _read_tar(source, shard, path, plain, assumed)
    if assumed:
        logger.warning(
            f"{source.path}: the {', '.join(sorted(assumed)[:5])} members were taken as "
            "transcripts, as their samples have no other. If they are not, set "
            "`transcripts: false`."
        )


def tars(source: Source) -> list[str]:
    """`path` is a tar, a folder of them, or a list with one on each line."""
    path = source.path
    if os.path.isdir(path):
        files = (os.path.join(top, name) for top, _, names in source.walk(path) for name in names)
        found = [file for file in files if file.endswith(TAR_SUFFIXES)]
    elif path.endswith(TAR_SUFFIXES):
        found = [path]
    else:
        locator, found = AudioLocator(source, path), []
        for number, line in source.lines(path):
            try:
                found.append(locator.path(line.strip(), f"{path}:{number}"))
            except BadEntry as fault:
                raise ArkwrightError(f"{path}:{number}: {fault}") from None
    if not found:
        raise nothing_found(source, "tar files, or a list of them")
    return found


def files_needed(
    options: SourceOptions, names: list[str], read: Callable[[str], bytes]
) -> list[str]:
    return [name for name in names if name.endswith(TAR_SUFFIXES)]


def _read_tar(
    source: Source, shard: Shard, path: str, plain: str, assumed: set[str]
) -> Iterator[Utterance | Reject]:
    left_out = set[str]()
    for stem, group in shard.groups(AUDIO_SUFFIXES):
        key, place = unescape_key(stem), place_in(path, stem)
        try:
            sample = read_sample(shard, group, source.options.encoding, source.wants_transcripts)
            record, layout = sample.record()
            text = as_text(record.get(layout.roles.get("text", "txt")), "transcript")
            fields = layout.fields(record)
        except BadEntry as fault:
            yield fault.reject(key, place)
            continue
        left_out.update(sample.opaque)
        if sample.assumed:
            assumed.add(sample.assumed)
        clip = AudioSource(plain, sample.audio.offset, sample.audio.size)
        yield Utterance(key, clip, text, (fields or {}).get("speaker"), place, fields=fields)
    expected = ARRAY_SUFFIXES | AUDIO_SUFFIXES
    names = {name.lower() for name in left_out}
    if unread := sorted(name for name in names if name.rpartition(".")[2] not in expected):
        logger.warning(
            f"{path}: some {', '.join(unread)} members were left out, as they are not text or not "
            "a JSON object. If they are text in another encoding, state the source's `encoding`."
        )
