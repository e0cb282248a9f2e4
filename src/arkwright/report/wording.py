"""Numbers and users' text, as a person would want to read them."""

import re
from collections.abc import Iterable

# What would be lost, break the encoding, steer a terminal or reorder the text around it.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def excerpt(text: str, limit: int) -> str:
    """Visible, and cut from the middle: paths and messages say most at their ends."""
    text = visible(text[:limit] + text[limit:][-limit:])
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}…{text[-(limit - limit // 2 - 1) :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    """Three significant digits at least, and no exponent for everyday sizes."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def percent(part: float, whole: float) -> str:
    """Only none is 0%, and only all is 100%."""
    share = 100 * part / whole if whole else 0
    if 0 < share < 0.01:
        return "<0.01%"
    if 99.9 < share < 100:
        return ">99.9%"
    return f"{share:.2g}%" if share < 1 else f"{round(share, 1):g}%"


def timespan(seconds: float) -> str:
    if seconds >= 3600:
        return f"{number(seconds / 3600)} h"
    return f"{number(seconds / 60)} min" if seconds >= 120 else f"{round(seconds, 2):.3g} s"


def clock(seconds: float, decimals: int = 0) -> str:
    """As an audio player shows a time."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    ending = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{ending}" if hours else f"{minutes}:{ending}"


def kilohertz(rate: int) -> str:
    return f"{rate / 1000:g} kHz"


def audio_format(codec: str, rate: int, channels: int) -> str:
    layout = {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")
    return f"{codec}, {kilohertz(rate)}, {layout}"


def listing(items: Iterable[str], limit: int) -> str:
    items = list(items)
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest
