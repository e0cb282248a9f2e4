"""Matching audio files with transcripts that are kept apart from them."""

import os
from collections.abc import Container, Iterable, Iterator

from arkwright.corpora.names import AUDIO_SUFFIXES, RARER_SUFFIXES, split_suffix
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Reject
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason


def audio_files(folder: str, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The stem and path of each audio file among a folder's `names`."""
    prefix = os.path.join(folder, "")
    usual, rarer = list[tuple[str, str]](), list[tuple[str, str]]()
    for name in names:
        stem, suffix = split_suffix(name)
        if suffix in AUDIO_SUFFIXES:
            (rarer if suffix in RARER_SUFFIXES else usual).append((stem, prefix + name))
    yield from usual
    # A video beside the audio that was taken from it is no second utterance.
    taken = {stem for stem, _ in usual} if rarer else ()
    yield from (file for file in rarer if file[0] not in taken)


def without_audio(
    source: Source, table: str, keys: Container[str], detail: str
) -> Iterator[Reject]:
    """Rejects for these keys of a Kaldi-style table, which is read again for their lines."""
    if keys:
        for number, key, _ in source.keyed(table):
            if key in keys:
                yield Reject(key, Reason.NO_AUDIO, detail, f"{table}:{number}")


def nothing_found(source: Source, expected: str) -> ArkwrightError:
    return ArkwrightError(
        f"{source.path}: holds nothing of the {source.options.format} format, which has {expected}"
    )
