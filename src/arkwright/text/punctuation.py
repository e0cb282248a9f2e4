"""Removing punctuation, but not the marks that words are spelt with."""

import re
import unicodedata
from functools import cache

from arkwright.text.characters import CJK, by_property

# Not written with `+`: a pattern that starts with a plain set is searched for faster.
_MARKS = re.compile(r"[^\w ][^\w ]*")
_SPOKEN_MARKS = "#%&@"
_APOSTROPHES = "'’‘‛＇՚"
_MAY_END_WORD = "'’‘׳"
_LONGEST_QUOTE = 500
_OPENING_QUOTE = re.compile(r"(?<!\w)['‘’‚]")
# Unicode's rules for word boundaries say what is a letter, and which marks break no word.
_LETTER = r"[\p{Word_Break=ALetter}\p{Word_Break=Hebrew_Letter}--\p{P}]"
_ATTACHED = r"\p{Word_Break=Extend}\p{Word_Break=ZWJ}"
_IN_WORD = r"[\p{Word_Break=ALetter}\p{Word_Break=MidLetter}--:︓﹕：]"
_IN_NUMBER = ".,:٫٬"
# Burmese writes four of its words with what Unicode calls punctuation.
_WORD = r"[\p{Myanmar}&&\p{Line_Break=Alphabetic}]"
# Armenian puts its marks of stress, exclamation and question over a vowel of the word.
_ARMENIAN_TONES = "՛՜՞"
_TSHEGS = "་༌"


def remove_punctuation(text: str) -> str:
    return _MARKS.sub(_without_punctuation, text.replace("_", " "))


def _without_punctuation(match: re.Match[str]) -> str:
    """The run of marks may hold vowel signs and joiners, which `re` does not count as letters."""
    marks, text = match[0], match.string
    start, end = match.span()
    before, after = _kind(text[start - 1 : start]), _kind(text[end : end + 1])
    if len(marks) == 1 and marks not in _MAY_END_WORD:
        return _between(before, marks, after)
    if before == after == "cjk":
        return "".join([mark for mark in marks if not _is_punctuation(mark)])
    return "".join([_replacement(mark, text, at) for at, mark in enumerate(marks, start)])


def _replacement(mark: str, text: str, at: int) -> str:
    if not _is_punctuation(mark):
        return mark
    if mark in _MAY_END_WORD and at and _is_part_of_letter(text, at):
        return "'" if mark in _APOSTROPHES else mark
    return _between(_kind(text[at - 1 : at]), mark, _kind(text[at + 1 : at + 2]))


def _is_part_of_letter(text: str, at: int) -> bool:
    """Hebrew's geresh and Uzbek's o‘ and g‘, unless the mark closes a quotation."""
    before, mark = text[at - 1], text[at]
    if mark == "‘":
        return before in "oOgG" and text.find("‚", max(at - _LONGEST_QUOTE, 0), at) < 0
    if _kind(before) == "hebrew":
        return mark == "׳" or not _OPENING_QUOTE.search(text, max(at - _LONGEST_QUOTE, 0), at)
    return mark == "’" and text[at - 2 : at] in ("o‘", "O‘")


@cache
def _between(before: str, mark: str, after: str) -> str:
    if not _is_punctuation(mark):
        return mark
    if before == after == "cjk" or mark in _ARMENIAN_TONES:
        return ""
    if before == after == "digit" and mark in _IN_NUMBER:
        return mark
    if before == after == "tibetan" and mark in _TSHEGS:
        return mark
    if before in ("cjk", "other") or after in ("cjk", "other", "digit"):
        return " "
    if after == "hangul" and (mark in "'\"" or unicodedata.category(mark) in ("Pe", "Pf")):
        return ""  # a Korean particle follows the closing mark
    if mark in _APOSTROPHES:
        return "'"
    if before == after == "hebrew" and mark in '"“”':
        return '"'  # typed for gershayim
    return mark if before != "digit" and not mark.isascii() and _is(_IN_WORD, mark) else " "


@cache
def _kind(character: str) -> str:
    """Of what is beside a mark; "" stands for either end of the text."""
    if character.isdigit():
        return "digit"
    if character.isascii():
        return "letter" if character.isalpha() else "other"
    if re.match(CJK, character):
        return "cjk"
    # The vowel signs of scripts without spaces are no more in a word than their letters are.
    if not _is(rf"[{_LETTER}{_ATTACHED}--\p{{Line_Break=Complex_Context}}]", character):
        return "other"
    scripts = ("hangul", "hebrew", "tibetan")
    return next((it for it in scripts if _is(rf"\p{{Script={it}}}", character)), "letter")


@cache
def _is_punctuation(character: str) -> bool:
    if unicodedata.category(character)[0] != "P" or character in _SPOKEN_MARKS:
        return False
    return character.isascii() or not _is(_WORD, character)


def _is(pattern: str, character: str) -> bool:
    return not character.isascii() and by_property(pattern).match(character) is not None
