"""SRT and WebVTT: finding the cues, with their times and their lines as written."""

import math
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from arkwright.corpora.timed.captions import Caption, spoken
from arkwright.corpora.timed.cues import Cue, faulty
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

_CLOCK = r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d)(?:[,.](\d{1,9})|:(\d{3}))?"
_ARROW = r"(?:[-–—]{1,3} ?(?:>|&gt;)|→)"
_TIMES = re.compile(rf"\s*{_CLOCK}\s*{_ARROW}\s*{_CLOCK}(?:\s+[A-Za-z]\w*:.*)?\s*")
# A damaged line of times still ends the cue before it.
_MEANT_AS_TIMES = re.compile(
    r"\s*-?\d+:\d+(?::\d+)?[,.]\d{3}(?!\w)|\s*(?:\S+\s*)?-->\s*\d+:|\s*-?\d+:\S*\s*-->"
)
# "2:01:39 was his time" begins so too, but not where a cue begins.
_BEGINS_AS_TIMES = re.compile(r"\s*-?\d+:\d+:")
_NOT_CUES = re.compile(r"\s*(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_LONGEST_TIMES = 500

Line = tuple[int, str]


def parse(path: str, text: str) -> list[Cue]:
    """Either format, whatever the file's name says."""
    lines = list(enumerate(text.split("\n"), 1))
    # Windows may turn CRLF into CR CR LF, which reads as an empty line after each.
    if not any(line for _, line in lines[1::2]):
        lines = lines[::2]
    is_vtt = text.lstrip().startswith("WEBVTT")
    heads = [i for i, (_, line) in enumerate(lines) if _is_head(line, lines[max(i - 1, 0)][1])]
    if not heads and not is_vtt and text.strip():
        raise ArkwrightError(f"{path}:1: no line has times, as in 00:01:02,500 --> 00:01:04,000")
    captions = []
    for head, following in pairwise([-1, *heads, len(lines)]):
        body = lines[head + 1 : following]
        if following < len(lines):
            body = _without_next_id(body, is_vtt, is_preamble=head < 0)
        caption = Caption(_timed(path, *lines[head]), []) if head >= 0 else None
        strays = list(_fill(caption, body, is_vtt))
        captions += [caption] if caption else []
        for number, line in strays:
            detail = f"this text has no line of times before it: {line!r:.80}"
            captions.append(Caption(faulty(f"{path}:{number}", detail), []))
    return spoken(captions)


def _is_head(line: str, before: str) -> bool:
    if ":" not in (line := line[:_LONGEST_TIMES]):
        return False
    if _TIMES.fullmatch(line) or _MEANT_AS_TIMES.match(line):
        return True
    return (not before or before.strip().isdecimal()) and bool(_BEGINS_AS_TIMES.match(line))


def _timed(path: str, number: int, line: str) -> Cue:
    if not (match := _TIMES.fullmatch(line[:_LONGEST_TIMES])):
        detail = f"cannot read the times {line.strip()!r:.80}"
        return faulty(f"{path}:{number}", detail, Reason.BAD_SEGMENT)
    parts = match.groups("")
    return Cue(f"{path}:{number}", _seconds(*parts[:5]), _seconds(*parts[5:]))


def _seconds(hours: str, minutes: str, seconds: str, fraction: str, after_colon: str) -> float:
    if hours and int(minutes) > 59:
        return math.nan
    whole = 3600 * int(hours or 0) + 60 * int(minutes) + int(seconds)
    return float(f"{whole}.{fraction or after_colon or 0}")


def _without_next_id(body: list[Line], is_vtt: bool, is_preamble: bool) -> list[Line]:
    """The lines between two lines of times, less the counter or the id of the second."""
    written = [i for i, (_, line) in enumerate(body) if line.strip()]
    if not written:
        return body
    last = written[-1]
    is_counter = body[last][1].strip().isdecimal()
    touches_times = last == len(body) - 1
    follows_text = is_preamble or len(written) > 1
    # A line of one space, as YouTube writes before a cue's text, parts nothing.
    stands_alone = last > 0 and not (
        body[last - 1][1].strip() if follows_text else body[last - 1][1]
    )
    if touches_times:
        is_id = stands_alone or (is_counter and not is_vtt)
    else:
        is_id = is_counter and follows_text and (stands_alone or is_preamble) and not is_vtt
    return body[:last] if is_id else body


def _fill(caption: Caption | None, body: list[Line], is_vtt: bool) -> Iterator[Line]:
    """Give the caption its lines, and yield the first line of each block that belongs to none."""
    for is_empty, group in groupby(body, key=lambda line: not line[1]):
        lines = list(group)
        if is_empty or not (block := [line for line in lines if line[1].strip()]):
            continue
        number, first = block[0]
        is_apart = caption is None or lines[0] is not body[0]
        if is_vtt and is_apart and _NOT_CUES.match(first):
            continue
        # SRT's text may go on after an empty line, but a counter begins a cue that lost its times.
        if caption and (not caption.lines or not (is_vtt or first.strip().isdecimal())):
            for (_, before), (_, line) in pairwise([(0, "-"), *lines]):
                if is_vtt and caption.lines and not before.strip() and _NOT_CUES.match(line):
                    break
                if line.strip():
                    caption.lines.append(line)
        else:
            caption = None
            yield number, " ".join(line for _, line in block)
