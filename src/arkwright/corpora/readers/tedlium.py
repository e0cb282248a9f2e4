"""TED-LIUM: `stm` beside `sph`, with a spelling of its own."""

import re
from collections.abc import Iterator

from arkwright.corpora.readers.timed import TimedCorpus
from arkwright.corpora.source import Source
from arkwright.corpora.timed.cues import Cue, no_speech
from arkwright.corpora.utterance import Entry

# `<unk>` and `{NOISE}`; in release 1, a pronunciation's number and the segment's id.
_TOKEN = re.compile(r"<[^<>\s]*>|\{[^{}\s]*\}|(?<=\S)\(\d+\)|\([^()\s]*\)$")
_BEFORE_CLITIC = re.compile(r" (?='(?:s|t|d|m|re|ve|ll|clock|am|all)\b|n't\b)", re.IGNORECASE)


def read(source: Source) -> Iterator[Entry]:
    return TimedCorpus(source, ("stm",), _tidy, keys_have_folders=False).entries()


def _tidy(cue: Cue) -> None:
    written = cue.text or ""
    cue.text = _BEFORE_CLITIC.sub("", " ".join(_TOKEN.sub(" ", written).split()))
    if not cue.text:
        cue.dropped = no_speech(written)
