"""Which chunks release 0.1.0 may have spelt otherwise. Only these get new names."""

import re
from contextlib import suppress

from arkwright.config.parallel import ParallelOptions
from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import read_aligned_bytes
from arkwright.text.characters import IGNORABLE, by_property, clean, clean_keeping_invisible
from arkwright.text.folding import SPARED_BY_NFKC
from arkwright.text.options import PIECE_TYPES, RegexStep, TableStep

SPELLING_VERSION = 2
_ANY = "(?s:.)"
_CHANGED_BY_STEP = {
    "lower": "[İ\u0307]",
    "nfkc": SPARED_BY_NFKC,
    "remove_punctuation": r"\P{ASCII}",
}


def signs_of_change(options: ParallelOptions) -> tuple[list[str], list[str]]:
    """Patterns that any such chunk matches: those that ASCII can match, and the others."""
    if options.byte_mode:
        return [], []
    steps = [step for side in options.sides for step in options.text_of(side).normalize]
    names = {step for step in steps if isinstance(step, str)}
    written = "".join(step.replace for step in steps if isinstance(step, RegexStep))
    # A table, or a replacement beyond ASCII, may put such characters into any text.
    if not written.isascii() or any(isinstance(step, TableStep) for step in steps):
        return [_ANY], []
    others = [IGNORABLE, *(it for name, it in _CHANGED_BY_STEP.items() if name in names)]
    if options.vocab.type not in PIECE_TYPES:
        return [], others
    if "nfkc" in names or any(isinstance(step, RegexStep) for step in steps):
        return [_ANY], []
    return [f"(?i:{re.escape(options.marks.unknown)})"], others


def is_respelt(lines: bytearray, signs: tuple[list[str], list[str]]) -> bool:
    patterns = signs[0] if lines.isascii() else signs[0] + signs[1]
    text = lines.decode(errors="ignore") if patterns else ""
    return any(by_property(pattern).search(text) for pattern in patterns)


def respells_given_words(options: ParallelOptions) -> bool:
    if options.byte_mode or options.vocab.type in PIECE_TYPES:
        return False
    with suppress(ArkwrightError):  # the job reports it
        for path in options.vocab.files():
            words = b" ".join(line for _, line in read_aligned_bytes(path)).decode(errors="replace")
            if clean(words) != clean_keeping_invisible(words):
                return True
    return False
