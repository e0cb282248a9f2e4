"""The one way to read a source of any format."""

from collections.abc import Callable, Iterator
from importlib import import_module

from arkwright.corpora.conform import settle_names, settle_transcripts
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry


def read_source(options: SourceOptions, watch: Callable[[str], None]) -> Iterator[Entry]:
    """One utterance or one reject for each entry of a source. Audio is seldom opened.

    `watch` is given each file that is read or looked for, and each folder that is listed, before
    that happens. While none of those changes, the result stays the same.
    """
    source = Source(options, watch)
    reader = import_module(f"arkwright.corpora.readers.{options.format}")
    return settle_transcripts(settle_names(reader.read(source), options), source)
