"""Text as units that can be compared with what was heard: no case, punctuation or spacing."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from arkwright.recognition.words import UNSPACED
from arkwright.text.characters import IGNORABLE, by_property

_LETTER = rf"[\p{{L}}\p{{Nl}}--{UNSPACED}]"
_SPOKEN_SIGN = r"[\p{Sc}%％‰٪&@+=×°§]"
_TAIL = rf"(?:{_LETTER}|[\p{{M}}{IGNORABLE}]|['’](?={_LETTER}))*"
_UNIT = (
    rf"{UNSPACED}\p{{M}}*|{_LETTER}{_TAIL}|{_SPOKEN_SIGN}"
    rf"|[\p{{Nd}}\p{{No}}]+(?:[.,:٫٬]\p{{Nd}}+)*{_TAIL}"
)
# Marks that writers may leave out: Arabic and Hebrew vowels, stress in Cyrillic, the dot of İ.
_UNHEARD = (
    rf"[\p{{P}}{IGNORABLE}ʼـ[\p{{Mn}}&&[\p{{Block=Arabic}}\p{{Hebrew}}]]]"
    r"|(?<=\p{Cyrillic})[\u0300\u0301]|(?<=i)\u0307"
)
_ROMAN = r"(?=..)(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
# The most letters that a digit or sign is spoken with: Finnish takes 26 for 88.
_LETTERS_PER_DIGIT = 13


def find_units(text: str) -> Iterator[Any]:
    """A regular expression's match for each word, numeral, spoken sign or unspaced character."""
    return by_property(_UNIT).finditer(text)


@lru_cache(maxsize=1 << 16)
def fold(unit: str) -> str:
    if len(unit) == 1 and is_sign(unit):
        return unicodedata.normalize("NFKC", unit)
    folded = unicodedata.normalize("NFKC", unit).casefold().replace("ı", "i")
    if folded.isascii() and folded.isalnum():
        return folded
    folded = by_property(_UNHEARD).sub("", folded)
    return "".join([str(unicodedata.decimal(character, character)) for character in folded]) or unit


def is_sign(unit: str) -> bool:
    return by_property(_SPOKEN_SIGN).fullmatch(unit) is not None


def is_unspaced(character: str) -> bool:
    return not character.isascii() and by_property(UNSPACED).match(character) is not None


@lru_cache(maxsize=1 << 16)
def weight(folded: str) -> int:
    """Length in letters, where a character that spells a syllable counts as two."""
    return len(folded) + sum(character >= "\u3005" for character in folded)


@lru_cache(maxsize=1 << 16)
def spoken_length(unit: str) -> int:
    """The most letters that a numeral or sign may be spoken with, and 0 for any other unit."""
    if is_sign(unit):
        return _LETTERS_PER_DIGIT
    if by_property(_ROMAN).fullmatch(folded := unicodedata.normalize("NFKC", unit)):
        return 2 * _LETTERS_PER_DIGIT
    if not folded[0].isdigit():
        return 0
    # A run of zeros is one word at most, and a suffix may be short for a word, as in 5km.
    return _LETTERS_PER_DIGIT * len(by_property(r"0+|\d|\D+").findall(folded))
