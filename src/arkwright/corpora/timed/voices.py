"""Where the voice changes within a subtitle, and the names that are written before the words."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_DASH = "[-‐–—]"
_TURN = re.compile(rf"(?:^(?:>>+|{_DASH}+(?!\d))|(?<=[.?!])\s+-\s|\s>>+\s)\s*")
# Beside a dash that opens a turn, others do too, even without a space or before a number.
_TURN_IN_DIALOGUE = re.compile(rf"(?:^{_DASH}+|(?<=[.?!…])\s+{_DASH}|\s>>+\s)\s*")
_OPENING_DASH = re.compile(rf"{_DASH}+(?!\d)")
# Players draw right-to-left lines with their last character first, so the dash is typed there.
_DASH_AT_THE_END = re.compile(rf"(?!{_DASH})(?=.*[\u05d0-\u06ff])(.*){_DASH}")
_MANNER = r"(?: ?[(\[][^()\[\]]{1,40}[)\]])?"
_LABEL = re.compile(
    rf"(?:\[([^\[\]]{{1,40}})\]|([^\W\d_][\w.,'’ #@-]{{1,39}}?){_MANNER}):(?:\s+|$)",
)
# Not the stop of `DR.` or `U.S.`
_SENTENCE_END = re.compile(r"(?<=[^A-Z][.?!…]) ")
_MAX_WORDS_IN_A_NAME = 4
_FEWEST_LABELS = 3
_LABELLED_SHARE = 0.8


class Turn(NamedTuple):
    name: str | None
    lines: list[str]


class Voices:
    """Words before a colon are often spoken, so the whole file must show that they are a name."""

    def __init__(self, captions: list[list[str]]) -> None:
        captions = [lines for lines in captions if lines]
        self._names = _names_of_a_meeting(captions) or _names_in_capitals(captions)

    def turns(self, lines: list[str]) -> list[Turn]:
        """The first is what comes before any mark or name, and may be empty."""
        turns = [Turn(None, [])]
        for is_marked, part in _parts(lines):
            if is_marked:
                turns.append(Turn(None, []))
            done = 0
            for start in (0, *(it.end() for it in _SENTENCE_END.finditer(part))):
                label = _LABEL.match(part, start) if start >= done else None
                if label and (label[1] or label[2] in self._names):
                    turns[-1].lines.append(part[done:start])
                    turns.append(Turn((label[1] or label[2]).strip(), []))
                    done = label.end()
            turns[-1].lines.append(part[done:])
        return turns


def _parts(lines: list[str]) -> Iterator[tuple[bool, str]]:
    """Each line or piece of one, and whether a dash or `>>` came before it."""
    lines = [f"- {it[1]}" if (it := _DASH_AT_THE_END.fullmatch(line)) else line for line in lines]
    marks = _TURN_IN_DIALOGUE if any(map(_OPENING_DASH.match, lines)) else _TURN
    for line in lines:
        for number, part in enumerate(marks.split(line)):
            # Japanese subtitles name the speaker in such parentheses.
            yield number > 0 or part.startswith("（"), part


def _label(text: str) -> tuple[str, str] | None:
    """What may be a name, and the words after it."""
    label = _LABEL.match(text)
    if not (label and label[2]) or label[2].count(" ") >= _MAX_WORDS_IN_A_NAME:
        return None
    return label[2], text[label.end() :]


def _names_of_a_meeting(captions: list[list[str]]) -> set[str]:
    """Meeting software puts `Ann Lee:` before nearly every cue."""
    names = [label[0] for lines in captions if (label := _label(lines[0]))]
    is_usual = len(names) >= max(_FEWEST_LABELS, _LABELLED_SHARE * len(captions))
    return set(names) if is_usual and 2 * len(set(names)) <= len(names) else set()


def _names_in_capitals(captions: list[list[str]]) -> set[str]:
    """Subtitles for the deaf put `ANN:` before a sentence; `NASA:` may end one that is spoken."""
    all_in_capitals = 2 * sum("".join(it).isupper() for it in captions) > len(captions)
    plain, doubtful = set(), Counter[str]()
    for lines in captions:
        before = ""
        for is_marked, part in _parts(lines) if ":" in "".join(lines) else ():
            is_midway = not is_marked and (before[-1:].isalnum() or before.endswith(","))
            for number, sentence in enumerate(_SENTENCE_END.split(part)):
                label = _label(sentence)
                if not (label and label[0].isupper()) or (is_midway and not number):
                    continue
                name, words = label
                if (is_marked and not number) or not (all_in_capitals or words[:1].islower()):
                    plain.add(name)
                else:
                    doubtful[name] += 1
            before = part
    return plain | {name for name, count in doubtful.items() if count >= _FEWEST_LABELS}
