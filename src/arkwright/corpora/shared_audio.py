"""Noticing rows that give different texts to the same audio: their times went unread."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from arkwright.corpora.names import RESERVED_FIELDS
from arkwright.corpora.options import FORMATS, SourceOptions
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.errors import ArkwrightError

logger = logging.getLogger(__name__)
_MANY_ROWS = 10
_COMMON_SHARE = 0.2
_TIME_LIKE = re.compile(r"\[?\d[\d.,:\- ]*(?:m?s)?\]?")


def check_shared_audio(
    recordings: Iterable[list[Utterance]], total: int, options: SourceOptions
) -> None:
    """Stop where it is common among the `total` rows, and warn where it is rare.

    Each list has a recording's rows. Those of one row may be left out.
    """
    if options.shared_audio or "shared_audio" not in FORMATS[options.format]:
        return
    count, most, example = 0, 0, None
    for rows in (rows for it in recordings for rows in _with_different_texts(it)):
        count, most, example = count + len(rows), max(most, len(rows)), example or rows[-1]
    if example is None:
        return
    advice = time_advice(example) or ". If they are parts of it, each needs a start and an end"
    message = (
        f"{example.source}: {count:,} rows give different texts to the same audio (here "
        f"{example.audio.location}){advice}. If that is meant, set `shared_audio: true` on the "
        "source"
    )
    times = len(_time_like(example)) + (example.span.start > 0 and not example.span.end)
    has_times = times > 1 or (times > 0 and most > 2)
    is_common = count >= _COMMON_SHARE * total
    if most >= _MANY_ROWS or (is_common and (has_times or count >= _MANY_ROWS)):
        raise ArkwrightError(message)
    logger.warning(message)


def _with_different_texts(utterances: list[Utterance]) -> list[list[Utterance]]:
    # Spans are told apart by their ends first: those that have none may have lost them.
    if len({it.span.end for it in utterances}) == len(utterances):
        return []
    texts: dict[Any, dict[str | None, Utterance]] = {}
    for it in utterances:
        # Two people may talk at once, and each task or language has a text of its own.
        part = it.span.channel if it.span.end is None else (it.span, it.speaker)
        purpose = map((it.fields or {}).get, ("task", "lang"))
        texts.setdefault((part, *purpose), {})[it.text] = it
    return [list(rows.values()) for rows in texts.values() if len(rows) > 1]


def time_advice(entry: Entry) -> str:
    """How to have a row's times read, if it seems to have some."""
    if not isinstance(entry, Utterance) or not (names := _time_like(entry)):
        return ""
    return (
        f". If the rows are parts of a recording, their times may be in {', '.join(names)}: say "
        "which with `columns: {start: NAME, end: NAME}`, and `time_unit` if they are not seconds"
    )


def _time_like(entry: Utterance) -> list[str]:
    fields = (entry.fields or {}).items()
    return [repr(k) for k, v in fields if k not in RESERVED_FIELDS and _TIME_LIKE.fullmatch(str(v))]
