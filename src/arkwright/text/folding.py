"""Changes of case, and NFKC, that leave a word spelt as its language spells it."""

import re
import unicodedata
from functools import cache

from arkwright.text.characters import by_property

# NFKC would take apart the vowel AM of Thai and Lao, Lao's ໜ and ໝ and Armenian's և, change
# Tifinagh's ⵯ and the Arabic letters of Kazakh, and make a space of ´ in don´t.
_OWN_LETTER = (
    r"[[\p{Thai}\p{Lao}\p{Tifinagh}\p{Block=Armenian}\p{Block=Arabic}\p{Sk}]"
    r"&&[\p{Decomposition_Type=Compat}\p{Decomposition_Type=Super}]]"
)
_MODIFIER = r"[[\p{Block=Spacing_Modifier_Letters}ⁿ]&&\p{Decomposition_Type=Super}]"
SPARED_BY_NFKC = f"[{_OWN_LETTER}{_MODIFIER}]"
# As in kʷ and saⁿ, but not in 4ᵗʰ.
_SPARED = rf"({_OWN_LETTER}|(?<=[\p{{Ll}}\p{{Lu}}\p{{M}}]){_MODIFIER}+)"


def lower(text: str) -> str:
    # Python keeps the dot of İ as a mark of its own.
    text = text.lower()
    return text.replace("i\u0307", "i") if "\u0307" in text else text


def lower_turkic(text: str) -> str:
    return lower(text.replace("I", "ı"))


def upper_turkic(text: str) -> str:
    return text.replace("i\u0307", "i").replace("i", "İ").upper()


def nfkc(text: str) -> str:
    if unicodedata.is_normalized("NFKC", text):
        return text
    parts = by_property(_SPARED).split(text) if _may_be_spared().search(text) else [text]
    # The same as NFKC, but quicker where nothing composes, as in Chinese.
    parts[::2] = [unicodedata.normalize("NFKD", part) for part in parts[::2]]
    return unicodedata.normalize("NFC", "".join(parts))


@cache
def _may_be_spared() -> re.Pattern[str]:
    """`re` searches for listed characters much faster than `regex` does for properties."""
    up_to_kana = "".join(map(chr, range(0x3100)))
    return re.compile(f"[{''.join(by_property(SPARED_BY_NFKC).findall(up_to_kana))}]")
