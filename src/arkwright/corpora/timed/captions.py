"""From the lines that subtitles show to what was said, and by whom."""

import html
import re
from itertools import pairwise
from typing import NamedTuple

from arkwright.corpora.timed.cues import Cue, Dropped, no_speech
from arkwright.corpora.timed.markup import lacks_words, run_together, without_sounds
from arkwright.corpora.timed.voices import Turn, Voices
from arkwright.reasons import Reason

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_READING = re.compile(r"<(r[tp])(?:[.\s][^<>]*)?>[^<]*(?:</\1>)?", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>|\\[Nn]", re.IGNORECASE)
# Right after a word, as in `List<String>` or `a<b and c>d`, only a well-formed tag is one.
_TAG = re.compile(
    r"(?:</|(?<![A-Za-z0-9])<)[A-Za-z][^<>]*>|<(?:v|lang|font|span)\b[^<>]*>|<[\d:.]+>"
    r"|<(?i:[bcisu]|em|strong|ruby)(?:\.[^\s<>]*)?>|\{(?:\\|[A-Za-z]:|/?[biu](?=\}))[^{}]*\}"
)
# Without its semicolon, as in "R&D" or "&not", an entity is text.
_ENTITY = re.compile(r"&#?\w{1,30};")
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_STAMP = re.compile(r"<(\d\d):(\d\d):(\d\d\.\d{3})>")
_LONGEST_WORD_SECONDS = 2
_SLOWEST_LETTER_SECONDS = 0.25
_FEWEST_FLASHES_SHARE = 0.1
_FLASH_SECONDS = 0.025
_FEWEST_IN_A_CHAIN = 5
_CHAINED_SHARE = 0.8


class Caption(NamedTuple):
    cue: Cue
    lines: list[str]


def spoken(captions: list[Caption]) -> list[Cue]:
    written = {id(it): list(it.lines) for it in captions}
    tagged = [_take_markup(caption) for caption in captions]
    shown = [it for it in captions if it.lines or not it.cue.dropped]
    with_tags = [written[id(it)] for it in shown]
    stamps = [_last_stamp(lines) for lines in with_tags]
    if not _unroll(shown, [it is not None for it in stamps]):
        _unhighlight(shown, with_tags)
    elif any(stamps):
        _end_with_the_last_word(shown, stamps)
    voices = Voices([it.lines for it in captions if not it.cue.dropped])
    for (cue, lines), names in zip(captions, tagged, strict=True):
        _set_text(cue, lines, voices.turns(lines), names)
    cues = [caption.cue for caption in captions]
    _unchain([cue for cue in cues if not cue.dropped or cue.dropped.reason == Reason.NO_SPEECH])
    return cues


def _last_stamp(lines: list[str]) -> tuple[float, str] | None:
    """The last time within the last line, and the words that begin then."""
    if len(parts := _STAMP.split(lines[-1] if lines else "")) == 1:
        return None
    hours, minutes, seconds, words = parts[-4:]
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds), _TAG.sub("", words).strip()


def _end_with_the_last_word(shown: list[Caption], stamps: list[tuple[float, str] | None]) -> None:
    """A rolling caption stays up through any silence, until the next one comes."""
    following = [*(it.cue for it in shown[1:]), None]
    for (cue, lines), stamp, repeat in zip(shown, stamps, following, strict=True):
        start, words = stamp or (cue.start, " ".join(lines))
        if cue.dropped or not words or not cue.start <= start:
            continue
        # In older files a cue ends as its last word begins, which is spoken during the repeat.
        is_repeated = repeat and repeat.dropped and repeat.dropped.reason == Reason.DUPLICATE
        if repeat and is_repeated and repeat.end - repeat.start > _FLASH_SECONDS:
            cue.end = repeat.end if start >= cue.end - _FLASH_SECONDS else cue.end
        longest = max(
            _LONGEST_WORD_SECONDS * len(words.split()), _SLOWEST_LETTER_SECONDS * len(words)
        )
        cue.end = min(cue.end, round(start + longest, 3))


def _unhighlight(shown: list[Caption], with_tags: list[list[str]]) -> None:
    """A subtitle may be written anew for each word that it underlines."""
    first = None
    for (before, its_tags), (this, tags) in pairwise(zip(shown, with_tags, strict=True)):
        first = before.cue if first is None or not before.cue.dropped else first
        is_same = this.lines and this.lines == before.lines and tags != its_tags
        is_marked = "<u>" in (both := "".join(tags + its_tags)) or "<font" in both
        touches = abs(this.cue.start - first.end) <= _FLASH_SECONDS
        if is_same and is_marked and touches and this.cue.end >= this.cue.start:
            first.end = this.cue.end
            detail = f"it shows {first.place} with another word highlighted"
            this.cue.dropped = Dropped(Reason.DUPLICATE, detail, is_pause=True)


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


def _unroll(captions: list[Caption], stamped: list[bool]) -> bool:
    """Whether lines scroll up from one cue to the next. Each is then kept only in its first."""
    repeats = [0, *(_repeated(a.lines, b.lines) for a, b in pairwise(captions))]
    # What only holds the lines of the cue before is brief, or has lost the times of their words.
    flashes = [
        it.cue.end - it.cue.start <= _FLASH_SECONDS or (had_stamps and not has_stamps)
        for it, (had_stamps, has_stamps) in zip(captions, pairwise([False, *stamped]), strict=True)
    ]
    rows = list(zip(captions, repeats, flashes, strict=False))
    scrolled = sum(0 < count < len(it.lines) for it, count, _ in rows)
    tall = sum(len(it.lines) > 1 for it in captions)
    held = sum(is_flash and 0 < count == len(it.lines) for it, count, is_flash in rows)
    has_flashes = held > _FEWEST_FLASHES_SHARE * len(captions)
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


def _set_text(cue: Cue, lines: list[str], turns: list[Turn], voices: set[str]) -> None:
    voices |= {turn.name for turn in turns if turn.name}
    said = [run_together(without_sounds("\n".join(it.lines)).split("\n")) for it in turns]
    cue.fields["missing_words"] = lacks_words(" ".join(lines))
    cue.text = run_together(said)
    cue.opens_turn = not said[0]
    cue.fields["several_speakers"] = len(voices) > 1 or sum(map(bool, said)) > 1
    if voices and not cue.has_several_voices:
        cue.speaker = voices.pop()
    if not cue.text and not cue.dropped:
        cue.dropped = no_speech(" ".join(lines))


def _unchain(cues: list[Cue]) -> None:
    """YouTube's other form has each line once, shown until the line after the next begins."""
    chained = [(a, b) for a, b in pairwise(cues) if a.start < b.start < a.end <= b.end]
    is_chain = len(chained) >= max(_FEWEST_IN_A_CHAIN - 1, _CHAINED_SHARE * (len(cues) - 1))
    if is_chain and not any(cue.speaker for cue in cues):
        for cue, following in pairwise(cues):
            if cue.start < following.start < cue.end:
                cue.end = following.start
