"""Lhotse lists a supervision in every cut that it overlaps; here it becomes one entry."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from arkwright.corpora.utterance import Entry, Reject

logger = logging.getLogger(__name__)
_SAME_SECONDS = 0.001
"""Cuts start on samples, so a supervision's start differs a little between them."""
_SLACK = 0.05
"""Seconds of a supervision that may lie in no cut without a word."""


@dataclass(slots=True)
class _Held:
    entry: Entry
    start: float
    fit: float
    """How much it shares with its cut, as a share of the longer."""
    uncovered: float
    """Seconds of it that no cut holds."""
    cut_key: str
    """Its key, should other supervisions have the same id."""


class Supervisions:
    def __init__(self) -> None:
        self._by_key: dict[str, _Held] = {}
        self._namesakes: dict[tuple[Any, ...], _Held] = {}
        """Those whose id an earlier one has, by what they are."""

    def add(self, entry: Entry, item: dict[str, Any], cut: dict[str, Any]) -> bool:
        """Hold the entry of the supervision `item`. False if it has no id or times to go by."""
        if not (key := entry.key):
            return False
        try:
            start, length = item.get("start", 0), item["duration"]
            room = cut.get("duration") or start + length
            fit, inside = 1.0, length
            if start or length != room:
                inside = min(start + length, room) - max(start, 0)
                fit = inside / (max(length, room) or 1)
            start = float(cut.get("start", 0) + start)
        except (KeyError, TypeError, OverflowError):
            return False
        cut_key = f"{cut.get('id')}" if len(cut["supervisions"]) == 1 else f"{cut.get('id')}-{key}"
        new = _Held(entry, start, fit, length - inside, cut_key)
        if (held := self._by_key.setdefault(key, new)) is new:
            return True
        if not _is_same(held, new):
            content = key, _content(entry)
            starts = (round(start + step * _SAME_SECONDS, 3) for step in (0, -1, 1))
            near = (self._namesakes.get((*content, it)) for it in starts)
            held = next(filter(None, near), None) or self._namesakes.setdefault(
                (*content, round(start, 3)), new
            )
        if held is not new:
            held.uncovered -= inside
            # The cut that was made for it has its `custom` values.
            if fit > held.fit:
                held.entry, held.fit, held.cut_key = entry, fit, cut_key
        return True

    def each_once(self, path: str) -> Iterator[Entry]:
        shared, partial = {key for key, *_ in self._namesakes}, []
        for held in chain(self._by_key.values(), self._namesakes.values()):
            entry = held.entry
            if isinstance(entry, Reject):
                yield entry._replace(key=held.cut_key) if entry.key in shared else entry
                continue
            if entry.key in shared:
                entry.key = held.cut_key
            if held.uncovered > _SLACK:
                partial.append(entry.key)
            yield entry
        if partial:
            logger.warning(
                f"{path}: {len(partial):,} supervisions, such as {partial[0]}, lie partly outside "
                "every cut. They were taken whole, so that the audio matches the text."
            )


def _is_same(one: _Held, other: _Held) -> bool:
    is_near = abs(one.start - other.start) < _SAME_SECONDS
    return is_near and _content(one.entry) == _content(other.entry)


def _content(entry: Entry) -> tuple[Any, ...]:
    if isinstance(entry, Reject):
        return (entry.reason,)
    start, end, channel = entry.span
    return entry.audio, channel, entry.text, end and round(end - start, 6)
