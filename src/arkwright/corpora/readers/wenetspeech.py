"""WenetSpeech: one JSON file, shaped like GigaSpeech's."""

from collections.abc import Iterator

from arkwright.corpora.proposal import Proposal, Tree
from arkwright.corpora.segmented_json import Dialect, read_segments, recognise_segments
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry

_DIALECT = Dialect(
    "wenetspeech", "WenetSpeech.json", "text", ("L", "M", "S"), ("DEV", "TEST_NET", "TEST_MEETING")
)


def read(source: Source) -> Iterator[Entry]:
    return read_segments(source, _DIALECT)


def recognise(top: str, tree: Tree) -> list[Proposal]:
    return recognise_segments(tree, _DIALECT)
