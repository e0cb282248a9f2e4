"""From a model's timed tokens to words."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

from arkwright.recognition.words import UNSPACED, Word
from arkwright.text.characters import by_property

_WORD = by_property(
    rf"[\p{{Ps}}\p{{Pi}}]*(?:{UNSPACED}\p{{M}}*(?:(?![\p{{Ps}}\p{{Pi}}])\p{{P}})*"
    rf"|(?:(?!{UNSPACED})\S)+)"
)
_SPOKEN = by_property(r"[\p{L}\p{M}\p{N}%]")


class Token(NamedTuple):
    spelling: bytes  # UTF-8, with a space between words. A character may take several tokens.
    start: float
    end: float
    score: float


def words_of(tokens: Iterable[Token]) -> list[Word]:
    """Punctuation stays with its word, but adds nothing to that word's time or score."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    text = ""
    sources: list[Token] = []  # For each character.
    begun = None
    for token in tokens:
        characters = decoder.decode(token.spelling)
        for _ in characters:
            sources.append(token if begun is None else token._replace(start=begun))
            begun = None
        if begun is None and decoder.getstate()[0]:
            begun = token.start
        text += characters

    words = []
    for found in _WORD.finditer(text):
        spoken = [sources[at] for at in range(*found.span()) if _SPOKEN.match(text[at])]
        if spoken:
            score = sum(token.score for token in spoken) / len(spoken)
            words.append(Word(found[0], spoken[0].start, spoken[-1].end, round(score, 3)))
    return words
