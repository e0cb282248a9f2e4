"""Gives pieces the model's own text, unless the model invented it or passed over some speech."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np

from arkwright.reasons import Reason
from arkwright.recognition.voice import Span
from arkwright.recognition.words import Cutting, LeftOut, Piece, Word, text_of

# A loop is a phrase that is written three times or more in a row, and fills this many words.
_LOOP_WORDS, _LONGEST_PHRASE = 8, 75
_LOOP_IN_WORD = re.compile(r"(.{1,12}?)\1{7}")
_LEAST_SCORE = 0.25
# Fast speech has some 25. A character of Chinese or Korean counts as its three bytes.
_MOST_LETTERS_A_SECOND = 45
# Whisper's times are loose: a word that reaches a piece, or is this near, belongs to it.
_NEAR = 0.3
# More seconds of speech than this between two words mean that the model passed over some.
_MOST_WORDLESS = 1.5
_NO_VOICE = "the model wrote words where no voice was found"


def transcribe(cutting: Cutting, heard: Sequence[Word], speech: Sequence[Span]) -> Cutting:
    """`heard` and `speech` (from `find_speech`) are those of the whole recording."""
    timed = [one for one in cutting.left_out if one.start is not None]
    parts: list[Piece | LeftOut] = [*cutting.pieces, *timed]
    parts.sort(key=lambda part: part.start or 0.0)
    spans = [(part.start or 0.0, part.end or 0.0) for part in parts]
    result = Cutting([], [one for one in cutting.left_out if one.start is None])
    looping = _looping(heard)
    for part, (start, end), own in zip(parts, spans, _shared_out(parts, spans, heard), strict=True):
        words = [heard[at] for at in own]
        text = text_of(words)
        if isinstance(part, LeftOut):
            if words and part.reason == Reason.NO_SPEECH:
                part = part._replace(reason=Reason.INVENTED_TEXT, detail=_NO_VOICE)
            result.left_out.append(part._replace(text=text))
        elif fault := _fault(words, any(looping[own]), _spoken(speech, start, end), (start, end)):
            result.left_out.append(LeftOut(start, end, *fault, text))
        else:
            inside = [
                word._replace(
                    start=min(max(word.start, start), end), end=min(max(word.end, start), end)
                )
                for word in words
            ]
            result.pieces.append(Piece(start, end, text, inside))
    return result


def _shared_out(
    parts: list[Piece | LeftOut], spans: list[Span], heard: Sequence[Word]
) -> list[list[int]]:
    """For each part, the indices of its words."""
    starts = [start for start, _ in spans]
    shares: list[list[int]] = [[] for _ in parts]
    for index, word in enumerate(heard if parts else ()):
        time, reach = (word.start + word.end) / 2, max((word.end - word.start) / 2, _NEAR)
        at = max(bisect_right(starts, time) - 1, 0)
        if getattr(parts[at], "reason", None) == Reason.NO_SPEECH:
            sides = (time - spans[at][0], at - 1), (spans[at][1] - time, at + 1)
            near = [side for side in sides if side[0] <= reach and 0 <= side[1] < len(parts)]
            at = min(near, default=(0, at))[1]
        shares[at].append(index)
    return shares


def _looping(heard: Sequence[Word]) -> np.ndarray:
    """Whether each word is in a loop. One loop may spread over several pieces."""
    numbers: dict[str, int] = {}
    plain = ("".join(filter(str.isalnum, word.text.casefold())) for word in heard)
    ids = np.array([numbers.setdefault(text, len(numbers)) for text in plain])
    looping = np.zeros(len(heard), bool)
    for phrase in range(1, min(_LONGEST_PHRASE, len(heard) // 3) + 1):
        repeats = np.diff(ids[phrase:] == ids[:-phrase], prepend=False, append=False)
        runs = np.flatnonzero(repeats).reshape(-1, 2)
        for first, last in runs[runs[:, 1] - runs[:, 0] >= max(2 * phrase, _LOOP_WORDS - phrase)]:
            looping[first : last + phrase] = True
    return looping


def _spoken(speech: Sequence[Span], start: float, end: float) -> list[Span]:
    first = bisect_right(speech, start, key=lambda span: span[1])
    return list(speech[first : bisect_left(speech, end, key=lambda span: span[0])])


def _seconds(speech: list[Span], start: float, end: float) -> float:
    return sum(max(min(end, last) - max(start, first), 0) for first, last in speech)


def _fault(
    words: list[Word], loops: bool, speech: list[Span], span: Span
) -> tuple[Reason, str] | None:
    voiced = _seconds(speech, *span)
    if not voiced:
        return (
            (Reason.INVENTED_TEXT, _NO_VOICE) if words else (Reason.NO_SPEECH, "no voice was found")
        )
    if not words:
        return Reason.SPEECH_WITHOUT_TEXT, "the model heard no words"
    if loops or any(_LOOP_IN_WORD.search(word.text) for word in words):
        return Reason.INVENTED_TEXT, "the model repeats itself"
    letters = sum(
        3 if letter >= "\u2e80" else 1 for word in words for letter in word.text if letter.isalnum()
    )
    if letters > _MOST_LETTERS_A_SECOND * (voiced + _NEAR):
        return Reason.INVENTED_TEXT, f"too much text for {voiced:.1f} s of speech"
    if (score := fmean(word.score for word in words)) < _LEAST_SCORE:
        return Reason.INVENTED_TEXT, f"the model's confidence is only {score:.2f}"
    edges = [(span[0], span[0]), *((word.start, word.end) for word in words), (span[1], span[1])]
    wordless = max(_seconds(speech, one[1], other[0]) for one, other in pairwise(edges))
    if wordless > _MOST_WORDLESS:
        return Reason.SPEECH_WITHOUT_TEXT, f"the model heard no words in {wordless:.1f} s of speech"
    return None
