"""Transcripts of a recording with planted faults. A transcript is a list of lines."""

import re
from collections.abc import Callable
from random import Random

NUMERALS = {
    "eighteen seventy-four": "1874",
    "fourteen fifty-five": "1455",
    "fourteen sixty-five": "1465",
    "fourteen sixty-two": "1462",
    "nineteen sixty-four": "1964",
    "two hundred and thirty": "230",
    "five hundred": "500",
    "thirty-one": "31",
    "forty-two": "42",
    "fifteenth": "15th",
    "fifteen": "15",
    "sixteen": "16",
    "twenty": "20",
    "twelve": "12",
    "forty": "40",
    "three": "3",
    "two": "2",
}
# The lines, the lines of other recordings, and a source of chance.
Fault = Callable[[list[str], list[str], Random], list[str]]


def spelt_out(text: str) -> str:
    words = {numeral: words for words, numeral in NUMERALS.items()}
    return re.sub(r"\d+(th)?", lambda numeral: words[numeral[0]], text)


def _passage(lines: list[str], random: Random) -> slice:
    start = random.randrange(1, len(lines) - 3)
    return slice(start, start + random.randint(1, 3))


def _introduction(lines, others, random):
    """The first lines are not written, and a heading and a closing note are not spoken."""
    return [random.choice(others), *lines[random.randint(1, 3) :], random.choice(others)]


def _skipped(lines, others, random):
    lines = list(lines)
    for _ in range(2):
        at = random.randrange(1, len(lines))
        lines[at:at] = others[_passage(others, random)]
    return lines


def _added(lines, others, random):
    lines = list(lines)
    for _ in range(2):
        del lines[_passage(lines, random)]
    return lines


def _repeated(lines, others, random):
    """What was read twice is written once, and another line is written twice."""
    lines = list(dict.fromkeys(lines))
    at = random.randrange(len(lines))
    return [*lines[: at + 1], *lines[at:]]


def _numerals(lines, others, random):
    pattern = re.compile(rf"\b({'|'.join(NUMERALS)})\b")
    return [pattern.sub(lambda words: NUMERALS[words[0]], line) for line in lines]


def _all(lines, others, random):
    for fault in (_repeated, _added, _introduction, _skipped, _numerals):
        lines = fault(lines, others, random)
    return lines


def _words(lines, others, random):
    """In one line of five, a word is dropped, added or replaced."""
    lines = list(lines)
    for at in random.sample(range(len(lines)), len(lines) // 5):
        words, other = lines[at].split(), random.choice(" ".join(others).split()).strip('.,;"()')
        place = random.randrange(len(words))
        words[place : place + 1] = random.choice([[], [other, words[place]], [other]])
        lines[at] = " ".join(words)
    return lines


FAULTS: dict[str, Fault] = {
    "Right, with music": lambda lines, others, random: lines,
    "Unwritten introduction": _introduction,
    "Passages that the reader skipped": _skipped,
    "Passages that the reader added": _added,
    "Repeated sentences": _repeated,
    "Numerals": _numerals,
    "All of these": _all,
    "Single wrong words": _words,
}
