"""Noticing rows that give different texts to the same audio: their times went unread."""

import logging
import re
from collections.abc import Iterable, Iterator

from arkwright.corpora.names import RESERVED_FIELDS
from arkwright.corpora.utterance import WHOLE_RECORDING, Entry, Utterance
from arkwright.errors import ArkwrightError

logger = logging.getLogger(__name__)
_MANY_ROWS = 10
_COMMON_SHARE = 0.2
_TIME_LIKE = re.compile(r"\[?\d[\d.,:\- ]*(?:m?s)?\]?")


def check_shared_audio(entries: Iterable[Entry]) -> Iterator[Entry]:
    # Hashes stand in for a million spans and texts.
    first_texts: dict[int, int] = {}
    shared: dict[int, set[int]] = {}
    example, count = None, 0
    for entry in entries:
        if type(entry) is Utterance and entry.text:
            count += 1
            span, fields, spot = entry.span, entry.fields, hash(entry.audio)
            if span is not WHOLE_RECORDING:
                # Spans that all run to the end have lost their ends. Two people may talk at once.
                part = span.channel if span.end is None else (span, entry.speaker)
                spot = spot if part is None else hash((spot, part))
            if fields and ("task" in fields or "lang" in fields):
                spot = hash((spot, fields.get("task"), fields.get("lang")))
            if (first := first_texts.setdefault(spot, text := hash(entry.text))) != text:
                example = example or entry
                (texts := shared.setdefault(spot, {first})).add(text)
                if len(texts) >= _MANY_ROWS:
                    raise ArkwrightError(_describe(entry, f"{len(texts)} or more"))
        yield entry
    if example:
        rows, most = sum(map(len, shared.values())), max(map(len, shared.values()))
        has_times = len(_time_like(example)) + _is_open(example) > 1
        if rows >= _COMMON_SHARE * count and (has_times or most > 2 or rows >= _MANY_ROWS):
            raise ArkwrightError(_describe(example, f"{rows:,}"))
        logger.warning(_describe(example, f"{rows:,}"))


def time_advice(entry: Entry) -> str:
    """How to have a row's times read, if it seems to have some."""
    if not isinstance(entry, Utterance) or not (names := _time_like(entry)):
        return ""
    return (
        f". If the rows are parts of a recording, their times may be in {', '.join(names)}: say "
        "which with `columns: {start: NAME, end: NAME}`, and `time_unit` if they are not seconds"
    )


def _describe(entry: Utterance, count: str) -> str:
    advice = time_advice(entry) or ". If they are parts of it, each needs a start and an end"
    return (
        f"{entry.source}: {count} rows give different texts to the same audio (here "
        f"{entry.audio.location}){advice}. If that is meant, set `shared_audio: true` on the source"
    )


def _time_like(entry: Utterance) -> list[str]:
    fields = (entry.fields or {}).items()
    return [repr(k) for k, v in fields if k not in RESERVED_FIELDS and _TIME_LIKE.fullmatch(str(v))]


def _is_open(entry: Utterance) -> bool:
    return entry.span.start > 0 and entry.span.end is None
