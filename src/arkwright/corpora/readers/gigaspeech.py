"""GigaSpeech: one JSON file, whose transcripts spell punctuation and noise as tags."""

import re
from collections.abc import Iterator

from arkwright.corpora.proposal import Proposal, Tree
from arkwright.corpora.segmented_json import Dialect, read_segments, recognise_segments
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry
from arkwright.corpora.values import BadEntry
from arkwright.reasons import Reason

_MARKS = {"COMMA": ",", "PERIOD": ".", "QUESTIONMARK": "?", "EXCLAMATIONPOINT": "!"}
_TAG = re.compile(rf" ?<({'|'.join(_MARKS)}|SIL|MUSIC|NOISE|OTHER)>")


def _tidy(written: str) -> str:
    text = _TAG.sub(lambda tag: _MARKS.get(tag[1], ""), written).strip()
    if not text.strip(",.?! ") and "<" in written:
        raise BadEntry(f"the segment holds only {written!r:.80}", Reason.NO_SPEECH)
    return text


_DIALECT = Dialect(
    "gigaspeech", "GigaSpeech.json", "text_tn", ("XL", "L", "M", "S", "XS"), ("DEV", "TEST"), _tidy
)


def read(source: Source) -> Iterator[Entry]:
    return read_segments(source, _DIALECT)


def recognise(top: str, tree: Tree) -> list[Proposal]:
    return recognise_segments(tree, _DIALECT)
