"""Telling what was said from what is only written."""

import re
from collections.abc import Iterable

from arkwright.corpora.timed.cues import Cue, no_speech
from arkwright.corpora.timed_labels import SILENCE

_SOUND = (
    r"(?:(?:vocali[sz]ed|spoken|background)[-_ ])?noise|music|applause|laugh(?:s|ter|ing)?"
    r"|cough(?:s|ing)?|breath(?:s|ing)?|sigh(?:s|ing)?|(?:lip[-_ ]?)?smack|sil(?:ence)?|pause"
)
_NAMED_SOUND = re.compile(rf"(?:\[|<|\{{|\(\(?) ?(?:{_SOUND}) ?(?:\]|>|\}}|\)\)?)", re.IGNORECASE)
# Not the phone `pau`, which is a word in several languages.
_PAUSES = SILENCE - {"pau"} | {"<eps>", "<s>", "</s>", "!sil", "[sil]", "[silence]", "<p:>", "<p>"}
_UNWRITTEN = re.compile(
    r"[\[(]\s*(?:_+\s*\]|(?:inaudible|unintelligible|indistinct|crosstalk|bleep|speak(?:s|ing))"
    r"[^\[\]()]{0,40}[\])])",
    re.IGNORECASE,
)
# Not the index in `a[i]`.
_BRACKETED = re.compile(r"(?:(?<![A-Za-z0-9])\[|\[[^\[\] ]* )[^\[\]]*\]|【[^【】]*】|［[^［］]*］")
_PARENTHESES = re.compile(r"[(（]([^()（）]*)[)）]")
_SENTENCE_END = re.compile(r'(?:^|[.?!…。？！]["”)）]?)\s*$')
_STARRED = re.compile(r"\*[^*]*\*")
_NOTES = re.compile("[♩♪♫♬🎵🎶]")
# Han, kana and their punctuation; Korean has spaces.
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60\U00020000-\U0003ffff]{2}")


def set_label(cue: Cue, written: str) -> Cue:
    """For an annotator's text. Brackets may hold speech there, so only known sounds are dropped."""
    is_pause = written.strip().lower() in _PAUSES
    cue.text = "" if is_pause else " ".join(_NAMED_SOUND.sub(" ", written).split())
    if not cue.text and not cue.dropped:
        cue.dropped = no_speech(written, is_pause)
    return cue


def without_sounds(caption: str) -> str:
    """For captions, which describe sounds in free words. Line ends are kept."""
    caption = _NOTES.sub(
        " ", _NAMED_SOUND.sub(" ", _BRACKETED.sub(" ", _UNWRITTEN.sub(" ", caption)))
    )
    if not has_words(_STARRED.sub("", _PARENTHESES.sub("", caption))):
        return ""
    lines = caption.split("\n")
    caption = "\n".join(it for it in lines if has_words(_PARENTHESES.sub("", it)))
    return _PARENTHESES.sub(lambda it: it[0] if _was_spoken(it) else " ", caption)


def _was_spoken(aside: re.Match[str]) -> bool:
    """Within a sentence it was; between sentences it tells who speaks, how, or what is heard."""
    before = aside.string[max(aside.start() - 9, 0) : aside.start()]
    after = aside.string[aside.end() : aside.end() + 9].lstrip()
    words = aside[1]
    if _SENTENCE_END.search(before):
        goes_on = after[:1].islower() or after[:1] in tuple(",.;")
        is_sentence = words.endswith(tuple(".?!")) and not words.isupper()
        is_item = words.isdecimal() or (len(words) == 1 and words.isascii())
        return goes_on or is_sentence or is_item
    # Capitals are an abbreviation, as in "the fund (UNICEF)", or a sound, as in "I (SNIFFS) do".
    is_sound = " " in words or (len(words) > 4 and words.endswith(("S", "ING")))
    return not (words.isupper() and is_sound)


def lacks_words(caption: str) -> bool:
    """Whether it marks speech that it does not spell out. YouTube writes `[ __ ]` for an oath."""
    return _UNWRITTEN.search(caption) is not None


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def run_together(parts: Iterable[str]) -> str:
    """Lines or cues as one text, with spaces where the script has them."""
    pieces: list[str] = []
    for part in filter(None, (" ".join(it.split()) for it in parts)):
        if pieces and not _UNSPACED.match(pieces[-1][-1] + part[0]):
            pieces.append(" ")
        pieces.append(part)
    return "".join(pieces)
