"""Text normalisation: what is always done, then the configured steps."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from arkwright.text.options import NormalizeStep, RegexStep, TableStep, TextOptions
from arkwright.text.replacements import alternatives, table_replacer

Transform = Callable[[str], str]

# Han, kana and their punctuation: the scripts written without spaces. Hangul has spaces.
_CJK = (
    "\u2e80-\u2fdf\u3001-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff01-\uff0f\uff1a-\uff20\uff5b-\uff9f\U00020000-\U000323af"
)
# Patterns are left to the cache of `re`: compiling these ranges would slow every start.
_ONE_CJK = f"[{_CJK}]"
_SPACE_IN_CJK = f"(?<=[{_CJK}]) (?=[{_CJK}])"
# Control characters other than white space, stray byte-order marks and noncharacters.
_INVISIBLE = "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ufdd0-\ufdef\ufffe\uffff]"
_SURROGATE = "[\ud800-\udfff]"
# Not written with `+`: a pattern that starts with a plain set is searched for faster.
_MARKS = re.compile(r"[^\w ][^\w ]*")
_SPOKEN_MARKS = "#%&@"


def clean(text: str) -> str:
    """NFC, single spaces and no control characters: text that a Kaldi table can hold."""
    if not text.isprintable():
        text = re.sub(_SURROGATE, "\ufffd", re.sub(_INVISIBLE, "", text))
        text = " ".join(text.split())
    elif "  " in text:
        text = " ".join(text.split())
    return unicodedata.normalize("NFC", text.strip())


def make_normalizer(options: TextOptions) -> Transform:
    if not options.normalize:
        return clean
    steps = [_make_step(step) for step in options.normalize]
    if options.protect:
        tags = re.compile(f"({alternatives(map(clean, options.protect))})")
        steps = [partial(_between_tags, tags, step) for step in steps]
    return partial(_apply, steps)


def _apply(steps: list[Transform], text: str) -> str:
    text = clean(text)
    for step in steps:
        text = clean(step(text))
    return text


def _between_tags(tags: re.Pattern[str], step: Transform, text: str) -> str:
    parts = tags.split(text)
    parts[::2] = [step(part) if part else part for part in parts[::2]]
    return "".join(parts)


def _make_step(step: NormalizeStep) -> Transform:
    if isinstance(step, RegexStep):
        return partial(re.compile(step.regex).sub, step.replace)
    if isinstance(step, TableStep):
        return table_replacer(step, clean)
    named: dict[str, Transform] = {
        "lower": str.lower,
        "upper": str.upper,
        "nfkc": partial(unicodedata.normalize, "NFKC"),
        "remove_punctuation": _remove_punctuation,
        "space_cjk": partial(re.sub, _ONE_CJK, r" \g<0> "),
        "join_cjk": partial(re.sub, _SPACE_IN_CJK, ""),
    }
    return named[step]


def _remove_punctuation(text: str) -> str:
    return _MARKS.sub(_without_punctuation, text.replace("_", " "))


def _without_punctuation(match: re.Match[str]) -> str:
    marks, text = match[0], match.string
    start, end = match.span()
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    if marks in ("'", "’") and before.isalnum() and after.isalpha():
        return "'"
    if marks in (".", ",", ":") and before.isdigit() and after.isdigit():
        return marks
    gap = "" if re.match(_ONE_CJK, before) and re.match(_ONE_CJK, after) else " "
    return "".join(gap if _is_punctuation(mark) else mark for mark in marks)


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P" and character not in _SPOKEN_MARKS
