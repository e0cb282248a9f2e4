"""How far a transcript is from what was heard."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, groupby

import numpy as np
from rapidfuzz.distance import Levenshtein

from arkwright.recognition.spelling import find_units, fold, is_sign, spoken_length, weight

# Of the most letters that a numeral may take. Each one beyond is half an edit, as it may well be of
# a word that the transcript lacks.
_USUAL_LENGTH = 0.65


def error_rate(text: str, heard: str) -> float:
    """Edits for each character of `text`, without case, punctuation or spaces. It can pass 1.

    A numeral on one side may stand for words in its place on the other. It then counts as one
    character, so it does not thin out the errors in the rest.
    """
    written, spoken = ([unit[0] for unit in find_units(side)] for side in (text, heard))
    readings = _readings(written, spoken)
    if all(map(spoken_length, written)) or all(map(spoken_length, spoken)):
        # Nothing but numerals could stand for any words at all.
        readings = readings[:1]
    return min(edits / length if length else float(edits > 0) for edits, length in readings)


def why_unwritable(text: str, known: str) -> str | None:
    """If most of `text` is in scripts that `known`, the letters of a model, lacks."""
    letters, scripts = [letter for letter in text if letter.isalpha()], _scripts(known)
    lacking = [letter for letter in letters if _script(letter) not in scripts]
    if len(lacking) <= len(letters) / 2:
        return None
    examples = " ".join(list(dict.fromkeys(lacking))[:5])
    return (
        f"the model wrote nothing in the transcript's script ({examples}): "
        "choose a model for its language"
    )


@lru_cache(maxsize=1)
def _scripts(letters: str) -> set[str]:
    return set(map(_script, set(letters)))


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def count_edits(written: Sequence[str], heard: Sequence[str]) -> int:
    """The edit distance between two runs of units, with numerals allowed for."""
    return min(edits for edits, _ in _readings(written, heard))


def _readings(written: Sequence[str], heard: Sequence[str]) -> list[tuple[int, int]]:
    """Edits and characters compared: letter for letter, then with either side's numerals spoken."""
    letters = ["".join(map(fold, side)) for side in (written, heard)]
    readings = [(Levenshtein.distance(*letters, score_hint=64), len(letters[0]))]
    for side, other in ((written, heard), (heard, written)):
        if readings[0][0] and any(map(spoken_length, side)):
            readings.append(_with_numerals_spoken(side, other))
    return readings


def _with_numerals_spoken(side: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """Edit distance by rows, where a run of numerals may take the place of whole words."""
    letters = np.array([ord(letter) for unit in other for letter in fold(unit)], np.int32)
    bounds = [0, *accumulate(len(fold(unit)) for unit in other)]
    row = steps = np.arange(len(letters) + 1)
    length = 0
    for numerals, group in groupby(side, lambda unit: spoken_length(unit) > 0):
        units, before = list(group), row
        spelt = "".join(map(fold, units))
        for letter in spelt:
            above, row = row, row + 1
            np.minimum(row[1:], above[:-1] + (letters != ord(letter)), out=row[1:])
            row = np.minimum.accumulate(row - steps) + steps
        if numerals:
            row = np.minimum(row, before) if all(map(is_sign, units)) else row
            _stand_for_words(units, other, bounds, before, row)
            row = np.minimum.accumulate(row - steps) + steps
        length += len(units) if numerals else len(spelt)
    return int(row[-1]), length


def _stand_for_words(
    numerals: list[str],
    other: Sequence[str],
    bounds: list[int],
    before: np.ndarray,
    row: np.ndarray,
) -> None:
    most = sum(map(spoken_length, numerals))
    own = set(map(fold, numerals))
    least = sum(digit in "123456789" for numeral in numerals for digit in fold(numeral))
    in_digits = any(unit[0].isdigit() and fold(unit) in own for unit in other)
    for first, cost in enumerate(before[bounds[:-1]].tolist()):
        taken, room = 0, most
        for last in range(first, len(other)):
            unit = fold(other[last])
            if not unit[0].isdigit():
                taken += weight(unit)
            elif unit in own:
                room -= spoken_length(unit)
            else:
                break  # One number is no way to say another.
            if taken > room:
                break
            if room < most or (taken >= least and not in_digits):
                unusual = max(taken - round(_USUAL_LENGTH * room), 0)
                row[bounds[last + 1]] = min(row[bounds[last + 1]], cost + unusual // 2)
