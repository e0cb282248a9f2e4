"""What every parser gives: cues, the faulty and the idle ones among them."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arkwright.reasons import Reason


class Dropped(NamedTuple):
    reason: Reason
    detail: str
    is_pause: bool = False
    """Whether nothing is to be heard for it, so that its neighbours may be joined."""


class Tier(NamedTuple):
    name: str
    speaker: str | None
    parent: str | None = None


@dataclass(slots=True)
class Cue:
    place: str
    """`file:line`, or `file#number` where lines mean nothing."""
    start: float = math.nan
    """In seconds; NaN if it could not be read."""
    end: float = math.nan
    """Infinite for the end of the recording."""
    text: str | None = None
    speaker: str | None = None
    dropped: Dropped | None = None
    tier: Tier | None = None
    recording: str | None = None
    """Its name, in a file that may describe several."""
    channel: int | None = None
    opens_turn: bool = False
    """Whether a mark says that someone else begins to speak."""
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def has_several_voices(self) -> bool:
        return bool(self.fields.get("several_speakers"))

    @property
    def has_times(self) -> bool:
        return math.isfinite(self.start) and not math.isnan(self.end)


def faulty(place: str, detail: str, reason: Reason = Reason.BAD_ENTRY) -> Cue:
    return Cue(place, dropped=Dropped(reason, detail))


def no_speech(written: str, is_pause: bool = False) -> Dropped:
    if not written.strip():
        return Dropped(Reason.NO_SPEECH, "the cue is empty", is_pause=True)
    return Dropped(Reason.NO_SPEECH, f"the cue holds only {written.strip()!r:.80}", is_pause)
