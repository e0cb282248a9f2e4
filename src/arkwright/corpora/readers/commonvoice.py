"""Common Voice: a TSV without quoting, and a folder `clips` beside it."""

import os
from collections.abc import Iterator

from arkwright.corpora.readers.table import read_table
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Reject, Utterance

_PARTS = ("train", "dev", "test", "validated", "invalidated", "other")


def read(source: Source) -> Iterator[Utterance | Reject]:
    path = source.find(lambda name: name.removesuffix(".tsv") in _PARTS, "Common Voice TSV")
    # The corpus is never quoted, but a copy saved from a spreadsheet or by R may be.
    first_line = next(source.lines(path), (0, ""))[1]
    is_original = "\t" in first_line and '"' not in first_line
    quoting = False if is_original and source.options.quoting is None else source.options.quoting
    for entry in read_table(source, path, quoting, os.path.join(os.path.dirname(path), "clips")):
        if isinstance(entry, Utterance):
            # The client id names a speaker, but is not a label to train on.
            if entry.fields:
                entry.fields.pop("speaker", None)
                entry.fields = entry.fields or None
            # The first release lists its clips without a suffix.
            if "." not in entry.audio.location.rpartition("/")[2]:
                entry.audio = entry.audio._replace(location=entry.audio.location + ".mp3")
        yield entry
