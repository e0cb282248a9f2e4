"""From a list's times to a span of its recording, where that takes a look at the recording."""

import logging
from typing import Any

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.headers import Headers
from arkwright.corpora.source import Source
from arkwright.corpora.values import BadEntry, SpanParser
from arkwright.reasons import Reason

logger = logging.getLogger(__name__)
Units = tuple[str | None, ...]
"""Of a start, an end and a duration, as far as their names say."""
NO_UNITS: Units = (None, None, None)

# Tools disagree by this much on the length of lossy audio.
_SLACK_SECONDS = 0.1
_ODDLY_LONG_SECONDS = 100


class Timing:
    """Reads the times of one list."""

    def __init__(self, source: Source) -> None:
        self._unit = source.options.time_unit
        self._parser = SpanParser()
        self._headers = Headers(source)
        self._has_warned = False

    def span(self, audio: AudioSource, place: str, times: Any, units: Units = NO_UNITS) -> Span:
        """`times` are a start, an end, a duration and a channel."""
        if self._unit or units is not NO_UNITS:
            start, end, duration, channel = times
            given = zip((start, end, duration if end in (None, "") else None), units, strict=True)
            start, end, duration = (self._seconds(audio, place, *it) for it in given)
            times = (start, end, duration, channel)
        span = self._parser.parse(place, *times)
        if span.end and span.end - span.start >= _ODDLY_LONG_SECONDS and not self._unit:
            length = self._headers.seconds(audio)
            if length is not None and span.end > 2 * length:
                raise BadEntry(
                    f"it ends at {span.end:.3f} s in a recording of {length:.3f} s; if the times "
                    "are not seconds, set `time_unit: ms` or `time_unit: samples` on the source",
                    Reason.BAD_SEGMENT,
                )
        return span

    def early_end(
        self, audio: AudioSource, place: str, duration: Any, unit: str | None
    ) -> float | None:
        """The end that a duration without a start gives, if the recording is clearly longer."""
        try:
            seconds = duration
            if type(duration) is not float or unit or self._unit:
                seconds = self._seconds(audio, place, duration, unit)
        except BadEntry:
            return None
        if not seconds or seconds < 0 or self._headers.has_size_for(audio, seconds):
            return None
        is_rounded = str(duration).isdigit() and seconds == float(duration)
        if not self._headers.lasts_over(audio, seconds + (0.999 if is_rounded else _SLACK_SECONDS)):
            return None
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                f"{place}: the recording is longer than its duration of {seconds:g} s, so this "
                "entry and any like it take only the beginning. To take whole recordings, set "
                "`columns: {duration: null}` on the source."
            )
        return seconds

    def is_cut_already(self, audio: AudioSource, span: Span) -> bool:
        """Whether the file is the span itself, whose times say where it once was."""
        if span.end is None or (length := self._headers.seconds(audio)) is None:
            return False
        slack = min(_SLACK_SECONDS, max(span.start / 2, 0.001))
        return abs(span.end - span.start - length) <= slack

    def _seconds(self, audio: AudioSource, place: str, value: Any, unit: str | None) -> Any:
        if value is None or value == "":
            return None
        unit = unit or self._unit or "seconds"
        if unit == "seconds" or (isinstance(value, str) and ":" in value):
            return self._parser.seconds(value, place)
        count = self._parser.count(value, place, unit)
        if count == -1:
            return count
        return count / (1000 if unit == "ms" else self._headers.of(audio).rate)
