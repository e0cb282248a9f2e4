"""What a recogniser heard, and how a recording is cut. Times are in seconds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arkwright.reasons import Reason
from arkwright.text.characters import by_property

# Every model here listens at this rate.
SAMPLE_RATE = 16000
# Scripts that put no space between words. Recognisers give each of their characters as a word.
UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Yi}\p{Line_Break=Complex_Context}]&&[\p{L}\p{Nl}]]"
)
_NEEDLESS_SPACE = (
    rf"(?<={UNSPACED}\p{{M}}*[^\w\s]*) (?=[^\w\s]*(?:{UNSPACED}|\d))|(?<=\d) (?={UNSPACED})"
)


class Word(NamedTuple):
    text: str
    start: float
    end: float
    score: float = 1.0  # The model's confidence, from 0 to 1.


class Piece(NamedTuple):
    """A stretch of a recording that becomes an utterance. Its words have the recording's times."""

    start: float
    end: float
    text: str = ""
    words: Sequence[Word] = ()


class LeftOut(NamedTuple):
    """A stretch that becomes a reject or, without times, text that was never spoken."""

    start: float | None
    end: float | None
    reason: Reason
    detail: str = ""
    text: str = ""


class Cutting(NamedTuple):
    """The pieces and the timed stretches left out cover the recording, with no gap or overlap."""

    pieces: list[Piece]
    left_out: list[LeftOut]


def text_of(words: Iterable[Word]) -> str:
    """The words as running text, with spaces where the script has them."""
    return by_property(_NEEDLESS_SPACE).sub("", " ".join(word.text for word in words))
