"""The less usual names of start and end columns, and the units that names state."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

_UNITS = {
    "seconds": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|millisec(?:ond)?s?",
    "samples": "samples?|samp",
}
_WORDS = {
    "start": "start|beg|begin|onset|offset|[tx]min",
    "end": "end|stop|finish|[tx]max",
    "duration": "duration|dur",
}
_FILLER = "seg|segment|utt|utterance|audio|clip|speech|t|time|timestamp|in|at|pos|idx|index"
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_UNIT = "|".join(_UNITS.values())
_NAMES = {
    role: re.compile(f"(?:{_FILLER}|{_UNIT}){{0,2}}(?:{words})(?:{_FILLER}|{_UNIT}){{0,3}}")
    for role, words in _WORDS.items()
}


@lru_cache(maxsize=1024)
def unit_in(name: str | None) -> str | None:
    """The unit that a column's name states, as `start_ms` and `End (samples)` do."""
    words = [word.lower() for word in _WORD_BREAK.split(name or "")]
    glued = f"(?:(?:{'|'.join(_WORDS.values())})(?:time)?)?"
    for unit, spellings in _UNITS.items():
        if any(re.fullmatch(f"{glued}(?:{spellings})", word) for word in words):
            return unit
    return None


def other_time_roles(
    names: Sequence[str], roles: Mapping[str, str], settled: Collection[str]
) -> dict[str, str]:
    """Time roles for spare `names`. They count only where they complete a span."""
    found: dict[str, str] = {}
    for name in sorted(names, key=lambda name: list(_UNITS).index(unit_in(name) or "seconds")):
        for role, pattern in _NAMES.items():
            if role not in settled and pattern.fullmatch(_WORD_BREAK.sub("", name).lower()):
                found.setdefault(role, name)
    # Beside an onset, an offset is the end.
    if "onset" in found.get("start", "").lower() and "end" not in {*roles, *found, *settled}:
        offsets = [name for name in [*names, roles.get("start", "")] if "offset" in name.lower()]
        if offsets:
            return {"start": found["start"], "end": offsets[0]}
    found = {role: name for role, name in found.items() if role not in roles}
    filled = {*roles, *found}
    if "end" in filled:
        found.pop("duration", None)
    return found if "start" in filled and filled & {"end", "duration"} else {}
