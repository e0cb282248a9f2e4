"""Times, channels, labels and speech tokens, from the ways people write them."""

import math
import re
from typing import Any

from arkwright.audio.source import Span
from arkwright.corpora.utterance import WHOLE_RECORDING, Reject
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"(\d{1,3}(?:([,.' \xa0\u202f’])\d{3})+)(?!\2)[.,](\d+)")
_WHOLE_NUMBER = re.compile(r"(\d{1,10})(?:[.,]0+)?")
_GROUPED_COUNT = re.compile(r"[1-9]\d{0,2}([,.' \xa0\u202f’])\d{3}(?:\1\d{3})*")
_CHANNEL_LETTERS = {"A": 0, "B": 1}
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")


class BadEntry(Exception):
    """One entry is faulty; the reader turns this into a reject and goes on."""

    def __init__(self, detail: str, reason: Reason = Reason.BAD_ENTRY) -> None:
        super().__init__(detail)
        self.reason = reason

    def reject(self, key: str, place: str) -> Reject:
        return Reject(key, self.reason, str(self), place)


class SpanParser:
    """Reads the times of one file, whose other values show what a comma means."""

    def __init__(self) -> None:
        self._has_points = False
        self._doubtful: tuple[str, str] | None = None

    def parse(
        self, place: str, start: Any, end: Any, duration: Any = None, channel: Any = None
    ) -> Span:
        """None or "" is a value not given. A duration counts only with a start and no end."""
        first = self.seconds(start, place)
        last = None if end is None else self.seconds(end, place)
        if first is None and last is not None:
            raise BadEntry("it has an end but no start", Reason.BAD_SEGMENT)
        if last is None and first is not None:
            length = self.seconds(duration, place)
            # The rounding undoes the error of the sum: 0.1 + 0.2 should be 0.3.
            last = None if length is None else round(first + length, 9)
        elif last == -1:
            last = None
        first = first or 0.0
        if first < 0:
            raise BadEntry(f"it starts at {first} s, before the recording", Reason.BAD_SEGMENT)
        if last is not None and last <= first:
            raise BadEntry(f"it starts at {first} s and ends at {last} s", Reason.BAD_SEGMENT)
        span = Span(first, last, None if channel is None else parse_channel(channel))
        return WHOLE_RECORDING if span == WHOLE_RECORDING else span

    def seconds(self, value: Any, place: str) -> float | None:
        if value is None or value == "":
            return None
        try:
            seconds = float(value)
        except (TypeError, OverflowError):
            seconds = math.nan
        except ValueError:
            seconds = self._spelled_seconds(value.strip(), place)
        if not math.isfinite(seconds) or isinstance(value, bool):
            raise BadEntry(f"{value!r:.60} is not a time in seconds", Reason.BAD_SEGMENT)
        if not self._has_points and isinstance(value, str) and "." in value and "," not in value:
            self._has_points = True
        if self._doubtful and self._has_points:
            raise ArkwrightError(
                "{}: the time '{}' is ambiguous, because other times in the file have a decimal "
                "point; write it without a comma".format(*self._doubtful)
            )
        return seconds

    def count(self, value: Any, place: str, unit: str) -> float:
        """A number of `ms` or `samples`. Only the first has fractions."""
        if isinstance(value, str) and (match := _GROUPED_COUNT.fullmatch(value)):
            if unit == "samples" or match[1] not in ",." or value.count(match[1]) > 1:
                return float(value.replace(match[1], ""))
            if match[1] == "," or not self._has_points:
                raise ArkwrightError(
                    f"{place}: the time '{value}' ms is ambiguous; write it as a whole number, "
                    f"without '{match[1]}'"
                )
        try:
            count = self.seconds(value, place)
        except BadEntry:
            count = None
        if count is None or (unit == "samples" and not count.is_integer()):
            raise BadEntry(f"{value!r:.60} is not a time in {unit}", Reason.BAD_SEGMENT)
        return count

    def _spelled_seconds(self, text: str, place: str) -> float:
        if _DECIMAL_COMMA.fullmatch(text):
            if not self._doubtful and _THOUSANDS_OR_DECIMAL.fullmatch(text):
                self._doubtful = (place, text)
            return float(text.replace(",", "."))
        if match := _GROUPED.fullmatch(text):
            return float(re.sub(r"\D", "", match[1]) + "." + match[3])
        if match := _CLOCK.fullmatch(text):
            minutes = 60 * int(match[1] or 0) + int(match[2])
            return round(60 * minutes + float(match[3].replace(",", ".")), 9)
        return math.nan


def parse_channel(value: Any) -> int | None:
    if value == "":
        return None
    if (channel := _whole_number(value)) is not None:
        return channel
    if (letter := str(value).upper()) in _CHANNEL_LETTERS:
        return _CHANNEL_LETTERS[letter]
    raise BadEntry(f"{value!r:.60} is not a channel: a number from 0, A or B", Reason.BAD_CHANNEL)


def as_text(value: Any, name: str) -> str | None:
    """Text; or a whole number, the only other JSON value that keeps its spelling."""
    if value is None or isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    raise BadEntry(f"the {name} must be text in quotes, not {value!r:.60}")


def parse_speech_tokens(value: Any) -> list[int]:
    """A list of ids; in text, as JSON or separated by white space."""
    tokens = value
    if isinstance(value, str):
        tokens = value.strip().removeprefix("[").removesuffix("]").replace(",", " ").split()
    if isinstance(tokens, list):
        if not set(map(type, tokens)) <= {int}:
            tokens = list(map(_whole_number, tokens))
        if None not in tokens and min(tokens, default=0) >= 0 and max(tokens, default=0) < 2**31:
            return tokens
    raise BadEntry(f"speech_token must be a list of whole numbers from 0, not {value!r:.60}")


def _whole_number(value: Any) -> int | None:
    # A column with gaps comes out of pandas as 0.0 and 1.0.
    match = _WHOLE_NUMBER.fullmatch(str(value))
    return int(match[1]) if match else None
