"""From the lines that subtitles show to what was said, and by whom."""

import html
import math
import re
from itertools import pairwise
from typing import NamedTuple

from arkwright.corpora.timed.cues import Cue, Dropped, no_speech
from arkwright.corpora.timed.markup import run_together, without_sounds
from arkwright.reasons import Reason

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_READING = re.compile(r"<(r[tp])(?:[.\s][^<>]*)?>[^<]*(?:</\1>)?", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>|\\[Nn]", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>|<[\d:.]+>|\{(?:\\|[A-Za-z]:|/?[biu](?=\}))[^{}]*\}")
# Without its semicolon, as in "R&D" or "&not", an entity is text.
_ENTITY = re.compile(r"&#?\w{1,30};")
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_TURN = re.compile(r"(?:^\s*(?:>>+|[-‐–—]+(?!\d))|(?<=[.?!])\s+-\s|\s>>+\s)\s*")
_LABEL = re.compile(r"\[([^\[\]]{1,40})\]:\s*|([^\W\d_][\w.'’ -]{1,29}):\s+")
_LAST_WORD = re.compile(r"<(\d\d):(\d\d):(\d\d\.\d{3})><c[^<>]*> ?[^\s<>]+</c>\s*$")
_LONGEST_WORD_SECONDS = 2
_FLASH_SECONDS = 0.025
_FEWEST_IN_A_CHAIN = 5
_CHAINED_SHARE = 0.8


class Caption(NamedTuple):
    cue: Cue
    lines: list[str]


def spoken(captions: list[Caption]) -> list[Cue]:
    last_words = [_last_word_start(caption) for caption in captions]
    voices = [_take_markup(caption) for caption in captions]
    if _unroll([it for it in captions if it.lines or not it.cue.dropped]):
        # Such a cue stays up through any silence, until the next one comes.
        for (cue, _), start in zip(captions, last_words, strict=True):
            if cue.start <= start:
                cue.end = min(cue.end, round(start + _LONGEST_WORD_SECONDS, 3))
    for (cue, lines), named in zip(captions, voices, strict=True):
        _set_text(cue, lines, named)
    cues = [caption.cue for caption in captions]
    _unchain([cue for cue in cues if not cue.dropped or cue.dropped.reason == Reason.NO_SPEECH])
    return cues


def _last_word_start(caption: Caption) -> float:
    if not (caption.lines and (stamp := _LAST_WORD.search(caption.lines[-1]))):
        return math.nan
    return 3600 * int(stamp[1]) + 60 * int(stamp[2]) + float(stamp[3])


def _take_markup(caption: Caption) -> set[str]:
    """Leave the lines as a viewer sees them, and return the names in their voice tags."""
    text = "\n".join(caption.lines)
    voices = {_unescape(name).strip() for name in _VOICE.findall(text)} - {""}
    text = _TAG.sub("", _LINE_BREAK.sub("\n", _READING.sub("", text))).replace("\\h", " ")
    lines = _INVISIBLE.sub("", _unescape(text)).split("\n")
    caption.lines[:] = filter(None, (" ".join(line.split()) for line in lines))
    return voices


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)


def _unroll(captions: list[Caption]) -> bool:
    """Whether lines scroll up from one cue to the next. Each is then kept only in its first."""
    repeats = [0, *(_repeated(a.lines, b.lines) for a, b in pairwise(captions))]
    flashes = [it.cue.end - it.cue.start <= _FLASH_SECONDS for it in captions]
    rows = list(zip(captions, repeats, flashes, strict=False))
    scrolled = sum(0 < count < len(it.lines) for it, count, _ in rows)
    tall = sum(len(it.lines) > 1 for it in captions)
    has_flashes = any(is_flash and 0 < count == len(it.lines) for it, count, is_flash in rows)
    if not has_flashes and (scrolled < 2 or 2 * scrolled <= tall):
        return False
    for (cue, lines), count, is_flash in rows:
        # A line that is said twice is shown twice, one above the other.
        may_be_said_again = len(set(lines)) == 1 and (len(lines) > 1 or not has_flashes)
        if 0 < count == len(lines) and (is_flash or not may_be_said_again):
            detail = "rolling captions show this line a second time"
            cue.dropped = cue.dropped or Dropped(Reason.DUPLICATE, detail, is_pause=True)
        elif lines:
            del lines[: min(count, len(lines) - 1)]
    return True


def _repeated(before: list[str], lines: list[str]) -> int:
    """How many of the first lines were the last ones of the cue before. A screen holds few."""
    return next((n for n in range(min(len(lines), 4), 0, -1) if lines[:n] == before[-n:]), 0)


def _set_text(cue: Cue, lines: list[str], voices: set[str]) -> None:
    turns: list[list[str]] = [[]]
    for line in lines:
        for is_turn, part in enumerate(_TURN.split(line)):
            label = _LABEL.match(part)
            name = label and (label[1] or _name(label[2], part[label.end() :]))
            if label and name:
                voices.add(name.strip())
                part = part[label.end() :]
            if is_turn or name:
                turns.append([])
            turns[-1].append(part)
    said = [run_together(without_sounds("\n".join(turn)).split("\n")) for turn in turns]
    cue.text = run_together(said)
    cue.opens_turn = not said[0]
    cue.fields["several_speakers"] = len(voices) > 1 or sum(map(bool, said)) > 1
    if voices and not cue.has_several_voices:
        cue.speaker = voices.pop()
    if not cue.text and not cue.dropped:
        cue.dropped = no_speech(" ".join(lines))


def _name(label: str, rest: str) -> str | None:
    """Subtitles for the deaf put `ANN:` before what she says."""
    return label if label.isupper() and label.count(" ") < 3 and not rest.isupper() else None


def _unchain(cues: list[Cue]) -> None:
    """YouTube's other form has each line once, shown until the line after the next begins."""
    chained = [(a, b) for a, b in pairwise(cues) if a.start < b.start < a.end <= b.end]
    is_chain = len(chained) >= max(_FEWEST_IN_A_CHAIN - 1, _CHAINED_SHARE * (len(cues) - 1))
    if is_chain and not any(cue.speaker for cue in cues):
        for cue, following in pairwise(cues):
            if cue.start < following.start < cue.end:
                cue.end = following.start
