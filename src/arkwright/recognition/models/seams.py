"""Joins what was heard in overlapping stretches, so that no word is lost or doubled."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arkwright.recognition.words import Word

# Two hearings of one word have their middles at most this far apart, in seconds.
_SAME_WORD = 0.4


class Heard(NamedTuple):
    """A stretch of a recording, in seconds. Its words are timed from the stretch's own start."""

    start: float
    end: float
    words: Sequence[Word]


def join_heard(parts: Iterable[tuple[float, float, Sequence[Word]]]) -> list[Word]:
    """The words of stretches (see `Heard`) in the recording's time, none overlapping the next.

    Stretches should overlap by 4 s or more, as a model mishears words that an edge cuts.
    """
    joined: list[Word] = []
    heard_until = 0.0
    for start, end, words in sorted(parts, key=lambda part: part[:2]):
        later = [
            Word(text, round(start + begin, 3), round(start + finish, 3), score)
            for text, begin, finish, score in words
        ]
        if start < heard_until:
            shared = len(joined)
            while shared and joined[shared - 1].end > start:
                shared -= 1
            keep, skip = _seam(joined[shared:], later, start, heard_until)
            del joined[shared + keep :], later[:skip]
        for word in later:
            if joined and word.start < joined[-1].end:
                word = word._replace(start=joined[-1].end, end=max(word.end, joined[-1].end))
            joined.append(word)
        heard_until = end
    return joined


def _seam(earlier: list[Word], later: list[Word], start: float, end: float) -> tuple[int, int]:
    """How many of the earlier words to keep, and how many of the later ones to skip."""
    middle = (start + end) / 2
    later = [word for word in later if word.start < end]
    if not earlier or not later:  # Whisper sometimes stops early, or starts late.
        return len(earlier), 0
    # Best is a word that both heard, far from either's edge. Of "no no no", it is the same "no".
    agreed = [
        (abs(_middle(one) - middle), keep, skip)
        for keep, one in enumerate(earlier, 1)
        for skip, other in enumerate(later, 1)
        if _letters(one) == _letters(other)
        and abs(_middle(one) - _middle(other)) <= _SAME_WORD
        and _nearest(later, one) is other
        and _nearest(earlier, other) is one
    ]
    if agreed:
        return min(agreed)[1:]
    # Next best is a moment at which neither hears a word.
    both = earlier + later
    moments = [middle, *(time for word in both for time in (word.start, word.end))]
    cut = min(
        (time for time in moments if abs(time - middle) <= (end - start) / 4),
        key=lambda time: (any(word.start < time < word.end for word in both), abs(time - middle)),
    )
    return sum(_middle(word) < cut for word in earlier), sum(_middle(word) < cut for word in later)


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _letters(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text.casefold()))


def _nearest(words: list[Word], to: Word) -> Word:
    alike = (word for word in words if _letters(word) == _letters(to))
    return min(alike, key=lambda word: abs(_middle(word) - _middle(to)))
