"""The two sides of a match, as units: those of the text have places, and the heard ones times."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from statistics import median

from arkwright.recognition.spelling import find_units, fold, is_unspaced, weight
from arkwright.recognition.words import Word
from arkwright.text.characters import by_property

# The silence that a piece keeps at either end. Neighbours share a pause of up to three times this.
MARGIN = 0.25
INSIDE_WORD, WORD, CLAUSE, SENTENCE = range(4)
# Marks that go with the word before them, even after a space, as in French.
_CLOSING = r"(?:\S*(?:\s+[\p{Terminal_Punctuation}\p{Pe}\p{Pf}\p{Pd}…]+(?=\s))*)(?=\s)"
_CLOSING_UNSPACED = r"[^\p{Ps}\p{Pi}¿¡]*"
# Chinese and Japanese lines are wrapped anywhere, and their ends are no spaces.
_WIDE = r"[\p{Script_Extensions=Han}\p{Script_Extensions=Hiragana}\p{Katakana}，！？：；]"
_WRAPPED = rf"(?<={_WIDE})\r?\n(?={_WIDE})"


class Side:
    def __init__(self, units: list[str]) -> None:
        self.units = units
        self.folded = list(map(fold, units))
        self._weights = [0, *accumulate(map(weight, self.folded))]

    def __len__(self) -> int:
        return len(self.units)

    def weight(self, span: range) -> int:
        return self._weights[span.stop] - self._weights[span.start]


class Written(Side):
    """`places[i]` is where the text is divided before unit i, and `breaks[i]` how strongly."""

    def __init__(self, *parts: str) -> None:
        self.text = "\n".join(parts)
        self.places, self.breaks, self.parts = [], [], []
        units: list[str] = []
        offset = 0
        for part in parts:
            first, end = len(units), None
            for match in find_units(part):
                if end is None:
                    place, strength = 0, SENTENCE
                else:
                    unspaced = is_unspaced(units[-1][0]) or is_unspaced(match[0][0])
                    kept, strength = _divide(part[end : match.start()], unspaced)
                    place = end + kept
                units.append(match[0])
                self.places.append(offset + place)
                self.breaks.append(strength)
                end = match.end()
            self.parts.append(range(first, len(units)))
            offset += len(part) + 1
        self.places.append(len(self.text))
        self.breaks.append(SENTENCE)
        super().__init__(units)

    def wording(self, span: range) -> str:
        text = self.text[self.places[span.start] : self.places[span.stop]]
        return " ".join((by_property(_WRAPPED).sub("", text) if "\n" in text else text).split())


@cache
def _divide(between: str, unspaced: bool) -> tuple[int, int]:
    """How much of what lies between two units goes with the first, and the kind of break."""
    closing = by_property(_CLOSING).match(between)
    if not closing and not unspaced and not by_property(r"[—–―…་།]|--|\.\.").search(between):
        return len(between), INSIDE_WORD
    kept = (closing or by_property(_CLOSING_UNSPACED).match(between)).end()
    if by_property(r"[\p{Sentence_Terminal}…།]|\n\s*\n").search(between):
        return kept, SENTENCE
    # Thai marks its phrases with spaces alone.
    marked = by_property(r"[\p{P}--['’་]]").search(between) or (unspaced and " " in between)
    return kept, CLAUSE if marked else WORD


class Heard(Side):
    """`pauses[i]` is the silence before unit i, beyond what the model leaves between any two."""

    def __init__(self, words: Sequence[Word], duration: float) -> None:
        self.duration = duration
        self.words: list[Word] = []
        reached = 0.0
        for word in words:
            units = [unit[0] for unit in find_units(word.text)]
            start = min(max(word.start, reached), duration)
            reached = min(max(word.end, start), duration)
            times = share_out(start, reached, list(map(len, units)))
            self.words += [Word(u, *time, word.score) for u, time in zip(units, times, strict=True)]
        super().__init__([word.text for word in self.words])
        gaps = [after.start - word.end for word, after in pairwise(self.words)]
        usual = min(median(gaps or [0.0]), 0.2)
        self.pauses = [math.inf, *(gap - usual for gap in gaps), math.inf]

    def bounds(self, span: range) -> tuple[float, float]:
        """From the pause before these units to the pause after. Neighbours share a short one."""
        return self.edges(span.start)[1], self.edges(span.stop)[0]

    def edges(self, at: int) -> tuple[float, float]:
        """Where a piece that stops before unit `at` ends, and where one from there starts."""
        left = self.words[at - 1].end if at else -math.inf
        right = self.words[at].start if at < len(self) else math.inf
        end, start = share_pause(left, right)
        return min(max(end, 0.0), self.duration), min(max(start, 0.0), self.duration)

    def wording(self, span: range) -> str:
        units = self.units[span.start : span.stop]
        return "".join(unit if is_unspaced(unit[0]) else f" {unit}" for unit in units).strip()


def share_pause(start: float, end: float) -> tuple[float, float]:
    """Where the speech before a pause is cut, and where that after it."""
    if end - start > 3 * MARGIN:
        return round(start + MARGIN, 3), round(end - MARGIN, 3)
    middle = round((start + end) / 2, 3)
    return middle, middle


def share_out(start: float, end: float, lengths: list[int]) -> list[tuple[float, float]]:
    if len(lengths) == 1:
        return [(start, end)]
    total = sum(lengths)
    inner = [start + (end - start) * sofar / total for sofar in accumulate(lengths[:-1])]
    return list(pairwise([start, *inner, end])) if lengths else []
