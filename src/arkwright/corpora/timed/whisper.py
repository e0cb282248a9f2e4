"""The JSON of Whisper, WhisperX, whisper.cpp and the Transformers pipeline."""

import json
import math
import re
from itertools import pairwise
from typing import Any

from arkwright.corpora.timed.cues import Cue, faulty, no_speech
from arkwright.corpora.timed.markup import lacks_words, run_together, without_sounds
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

_LISTS = ("segments", "transcription", "chunks")
_SIGN = re.compile(rf'"(?:{"|".join(_LISTS)})"\s*:\s*\[')
_SCORES = ("avg_logprob", "compression_ratio", "no_speech_prob")
_SPECIAL_TOKEN = re.compile(r"<\|[^<>|]*\|>")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def is_transcript(beginning: str) -> bool:
    """Other JSON lies beside recordings too, such as a downloader's notes."""
    return not beginning.lstrip().startswith("[") and _SIGN.search(beginning) is not None


def parse(path: str, text: str) -> list[Cue]:
    try:
        # Not msgspec: Whisper writes NaN for a score, and whisper.cpp leaves tabs in text.
        whole = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise ArkwrightError(f"{path}:{error.lineno}: is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise ArkwrightError(f"{path}: is nested too deeply, or has too long a number") from None
    segments = next((it for name in _LISTS if isinstance(it := _get(whole, name), list)), None)
    if segments is None:
        raise ArkwrightError(f"{path}: has none of the lists {', '.join(_LISTS)} at its top")
    language = _get(whole, "language") or _get(whole, "result", "language")
    # A segment seldom has a line of its own.
    cues = [_cue(f"{path}#{n}", it, n == len(segments)) for n, it in enumerate(segments, 1)]
    for first, second in pairwise(cues) if _get(whole, "chunks") is segments else ():
        if second.start == 0 < first.start:
            raise ArkwrightError(
                f"{second.place}: the times begin again at 0, so they are not the recording's. "
                "Some versions of Transformers count them from each window of 30 s"
            )
    for cue in cues if _is_text(language) else ():
        cue.fields["lang"] = language
    return cues


def _cue(place: str, segment: Any, is_last: bool) -> Cue:
    written, stamps = _get(segment, "text"), _get(segment, "timestamp")
    if not _is_text(written):
        return faulty(place, f"the segment has no valid text: {segment!r:.80}")
    if isinstance(stamps, list) and len(stamps) == 2:
        start, end = map(_number, stamps)
        end = math.inf if stamps[1] is None and is_last else end
    elif "offsets" in segment:
        start, end = (_number(_get(segment, "offsets", edge)) / 1000 for edge in ("from", "to"))
    else:
        start, end = _number(segment.get("start")), _number(segment.get("end"))
    if math.isnan(start + end):
        return faulty(place, f"cannot read the times of {segment!r:.120}", Reason.BAD_SEGMENT)
    said = without_sounds(_SPECIAL_TOKEN.sub("", written))
    cue = Cue(place, start, end, run_together(said.split("\n")))
    if _is_text(speaker := segment.get("speaker")) or type(speaker) is int:
        cue.speaker = str(speaker)
    cue.fields = {name: it for name in _SCORES if not math.isnan(it := _number(segment.get(name)))}
    cue.fields["missing_words"] = lacks_words(written)
    cue.dropped = None if cue.text else no_speech(written)
    return cue


def _get(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not _HALF_CHARACTER.search(value)


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) and not isinstance(value, bool) else math.nan
