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
_PAUSES = SILENCE | {"<eps>", "<s>", "</s>", "!sil", "[sil]", "[silence]", "<p:>", "<p>"}
_BRACKETED = re.compile(r"\[[^\[\]]*\]|【[^【】]*】|［[^［］]*］")
_PARENTHESES = re.compile(r"[(（]([^()（）]*)[)）]")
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
    caption = _NOTES.sub(" ", _NAMED_SOUND.sub(" ", _BRACKETED.sub(" ", caption)))
    if not has_words(_STARRED.sub("", _PARENTHESES.sub("", caption))):
        return ""
    lines = caption.split("\n")
    caption = "\n".join(it for it in lines if has_words(_PARENTHESES.sub("", it)))
    # An aside within a line was spoken, unless it is in capitals.
    # In "the World Health Organization (WHO)", though, those are an abbreviation.
    fewest = 1 if caption.isupper() else 5
    return _PARENTHESES.sub(
        lambda it: " " if it[1].isupper() and len(it[1]) >= fewest else it[0], caption
    )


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
