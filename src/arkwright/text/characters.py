"""Classes of characters, and the cleaning that all text gets."""

import re
import unicodedata
from functools import cache
from typing import Any

# Han, kana and their punctuation: the scripts written without spaces. Hangul has spaces.
CJK = (
    "[\u2e80-\u2fdf\u3001-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff01-\uff0f\uff1a-\uff20\uff5b-\uff9f\U00020000-\U000323af]"
)
IGNORABLE = r"\p{Default_Ignorable_Code_Point}"
# Persian, the Indic scripts and Mongolian spell with invisible characters.
NOT_SPELLING = rf"[{IGNORABLE}--\p{{Join_Control}}--\p{{Mongolian}}]"
# Zero-width spaces, soft hyphens, marks of direction and the like.
LAYOUT = rf"[{NOT_SPELLING}--\p{{L}}--\p{{M}}]"
_OUTSIDE_FLAG = r"(?<!\U0001f3f4\p{Emoji_Component}{1,8})"
_JOINERS = "\u200c\u200d"
# Control characters other than white space, stray byte-order marks and noncharacters.
# Patterns are left to the cache of `re`: compiling these ranges would slow every start.
_CONTROL = "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ufdd0-\ufdef\ufffe\uffff]"
_SURROGATE = "[\ud800-\udfff]"


@cache
def by_property(pattern: str) -> Any:
    """Compile a pattern that names Unicode properties. Plain text never pays for the import."""
    import regex

    return regex.compile(pattern, regex.VERSION1)


def clean(text: str, keep_invisible: bool = False) -> str:
    """NFC, single spaces, and no control or layout characters: text that a Kaldi table can hold."""
    if not text.isprintable():
        text = _without_unprintable(text, keep_invisible)
    elif "  " in text:
        text = " ".join(text.split())
    return unicodedata.normalize("NFC", text.strip())


def clean_keeping_invisible(text: str) -> str:
    return clean(text, True)


def _without_unprintable(text: str, keep_invisible: bool) -> str:
    # Joiners are in most lines of some languages, and need no search.
    if not text.replace("\u200c", "").replace("\u200d", "").isprintable():
        text = " ".join(re.sub(_SURROGATE, "\ufffd", re.sub(_CONTROL, "", text)).split())
        if keep_invisible or text.isprintable():
            return text
        text = by_property(LAYOUT + _OUTSIDE_FLAG).sub("", text)
    return " ".join([word for word in text.split() if keep_invisible or word.strip(_JOINERS)])
