"""Text normalisation: what is always done, then the configured steps."""

import re
from collections.abc import Callable
from functools import partial

from arkwright.text import folding
from arkwright.text.characters import CJK, LAYOUT, by_property, clean, clean_keeping_invisible
from arkwright.text.options import NormalizeStep, RegexStep, TableStep, TextOptions
from arkwright.text.punctuation import remove_punctuation
from arkwright.text.replacements import alternatives, read_table, table_replacer
from arkwright.text.time_limit import substitute

Transform = Callable[[str], str]

_NAMED: dict[str, Transform] = {
    "lower": folding.lower,
    "upper": str.upper,
    "lower_turkic": folding.lower_turkic,
    "upper_turkic": folding.upper_turkic,
    "nfkc": folding.nfkc,
    "remove_punctuation": remove_punctuation,
    "space_cjk": partial(re.sub, CJK, r" \g<0> "),
    "join_cjk": partial(re.sub, f"(?<={CJK}) (?={CJK})", ""),
}
_ESCAPE = r"\\(?:x\w{2}|u\w{4}|U\w{8}|N\{[^}]+\}|[0-3][0-7]{2}|.)"


def make_normalizer(options: TextOptions) -> Transform:
    if not options.normalize:
        return clean
    steps, spelt = zip(*map(_make_step, options.normalize), strict=True)
    if options.protect:
        tags = re.compile(f"({alternatives(map(clean, options.protect))})")
        steps = tuple(partial(_between_tags, tags, step) for step in steps)
    # Invisible characters stay until the last step that spells one has seen them.
    seeing = max((at for at, it in enumerate(spelt, 1) if _has_invisible(it)), default=0)
    before = [(step, clean_keeping_invisible) for step in steps[:seeing]]
    after: list[tuple[Transform, Transform]] = [(step, clean) for step in steps[seeing:]]
    if not seeing:
        return partial(_apply, clean, after)
    return partial(_apply, clean_keeping_invisible, [*before, (clean, clean), *after])


def _apply(first: Transform, steps: list[tuple[Transform, Transform]], text: str) -> str:
    text = first(text)
    for step, cleaner in steps:
        if (changed := step(text)) != text:
            text = cleaner(changed)
    return text


def _between_tags(tags: re.Pattern[str], step: Transform, text: str) -> str:
    parts = tags.split(text)
    parts[::2] = [step(part) if part else part for part in parts[::2]]
    return "".join(parts)


def _make_step(step: NormalizeStep) -> tuple[Transform, str]:
    """The step, and the characters that it looks for."""
    if isinstance(step, RegexStep):
        spelt = re.sub(_ESCAPE, _unescaped, step.regex)
        return partial(substitute, re.compile(step.regex), step.replace), spelt
    if isinstance(step, TableStep):
        table = read_table(step.table)
        return table_replacer(table, step.match == "words"), "".join(table)
    return _NAMED[step], ""


def _unescaped(match: re.Match[str]) -> str:
    try:
        return match[0].encode().decode("unicode_escape") if len(match[0]) > 2 else ""
    except UnicodeDecodeError:  # in a comment of the pattern
        return ""


def _has_invisible(text: str) -> bool:
    return not text.isascii() and by_property(LAYOUT).search(text) is not None
