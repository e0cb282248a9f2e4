"""The one way to read a source of any format."""

import logging
from collections.abc import Callable, Iterator
from importlib import import_module

from arkwright.corpora.advice import audio_only, misread_as, right_format
from arkwright.corpora.conform import settle_names, settle_transcripts
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.errors import ArkwrightError

logger = logging.getLogger(__name__)


def read_source(
    options: SourceOptions, watch: Callable[[str], None], plain_tar: Callable[[str], str] = str
) -> Iterator[Entry]:
    """One utterance or one reject for each entry of a source. Audio is seldom opened.

    `watch` is given each file that is read or looked for, and each folder that is listed, before
    that happens. While none of those changes, the result stays the same.
    """
    return _with_advice(Source(options, watch, plain_tar))


def read_entries(source: Source) -> Iterator[Entry]:
    """As the format gives them, before transcripts are required."""
    reader = import_module(f"arkwright.corpora.readers.{source.options.format}")
    return settle_names(lambda: reader.read(source), source.options)


def _with_advice(source: Source) -> Iterator[Entry]:
    sample = None
    try:
        entries = settle_transcripts(read_entries(source), source)
        for entry in entries:
            yield entry
            if isinstance(entry, Utterance):
                sample = entry
                break
    except ArkwrightError as error:
        if advice := right_format(source):
            raise ArkwrightError(f"{str(error).rstrip('.')}. {advice}") from None
        raise
    if sample is None:
        if advice := right_format(source):
            raise ArkwrightError(f"{source.path}: no entry could be read. {advice}")
        return
    if advice := misread_as(source, sample):
        raise ArkwrightError(f"{sample.source}: {sample.audio.location} is no file. {advice}")
    yield from entries
    has_none = source.wants_transcripts and not source.has_transcripts
    if has_none and not source.options.writes_own_text:
        logger.warning(audio_only(source, sample))
