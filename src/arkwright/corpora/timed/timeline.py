"""The cues of one recording as they lie in time: joined, marked where they overlap, and padded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

from arkwright.audio.limits import MAX_RECORDING_SECONDS
from arkwright.corpora.timed.cues import Cue, Dropped
from arkwright.corpora.timed.markup import run_together
from arkwright.reasons import Reason

# Rounded times make neighbours overlap by this much.
_SLACK_SECONDS = 0.02
# Nobody talks over themselves: TED-LIUM's segments share some of the pause between them.
_OWN_SLACK_SECONDS = 0.25
# A joined utterance is as doubtful as its worst part.
_WORST = {"avg_logprob": min, "confidence": min} | dict.fromkeys(
    ("compression_ratio", "no_speech_prob", "missing_words"), max
)


@dataclass(slots=True)
class Piece:
    """One cue or several, and the stretch of the recording to take for it."""

    cue: Cue
    start: float
    end: float


def arrange(cues: list[Cue], longest: float | None, max_gap: float, pad: float) -> list[Piece]:
    """Each cue is in exactly one piece. Those that are dropped have their own."""
    _drop_unusable(cues)
    placed: dict[int | None, list[Cue]] = {}
    pieces, before = [], 0.0
    # A cue without times is taken to lie after the one that the file has before it.
    starts = {id(it): (before := it.start if it.has_times else before) for it in cues}
    for cue in sorted(cues, key=lambda it: starts[id(it)]):
        if cue.dropped and cue.dropped.is_pause:
            pieces.append(Piece(cue, cue.start, cue.end))
        else:
            placed.setdefault(cue.channel, []).append(cue)
    for own in placed.values():
        if longest is not None:
            own = [_joined(it) for run in _runs(own, max_gap) for it in _groups(run, longest)]
        for cue in own:
            if not cue.dropped and cue.start == cue.end:
                cue.dropped = _bad_times(cue)
        laid = [Piece(cue, cue.start, cue.end) for cue in own]
        _mark_overlaps([it for it in own if _is_speech(it)])
        _pad([it for it in laid if it.cue.has_times and it.start < it.end], pad)
        pieces += laid
    return pieces


def _drop_unusable(cues: list[Cue]) -> None:
    """A word without length is let through, as it may be joined to others."""
    seen: dict[Any, Cue] = {}
    for cue in cues:
        if cue.dropped:
            continue
        if not (0 <= cue.start <= cue.end and cue.start <= MAX_RECORDING_SECONDS):
            cue.dropped = _bad_times(cue)
            continue
        first = seen.setdefault((cue.start, cue.end, cue.text, cue.speaker, cue.channel), cue)
        if first is not cue:
            cue.dropped = Dropped(Reason.DUPLICATE, f"same as {first.place}", is_pause=True)


def _bad_times(cue: Cue) -> Dropped:
    if not cue.has_times:
        return Dropped(Reason.BAD_SEGMENT, "its start or its end is missing, or is not a time")
    return Dropped(Reason.BAD_SEGMENT, f"it starts at {cue.start} s and ends at {cue.end} s")


def _runs(cues: list[Cue], max_gap: float) -> Iterator[list[Cue]]:
    """Neighbours of one voice, with nothing between them but a short pause."""

    def follows(first: Cue, second: Cue) -> bool:
        return (
            not any(it.dropped or it.has_several_voices for it in (first, second))
            and (first.speaker, first.tier) == (second.speaker, second.tier)
            and (second.speaker is not None or not second.opens_turn)
            and not _overlap(first, second)
            and _gap(first, second) <= max_gap
        )

    run = cues[:1]
    for first, second in pairwise(cues):
        if not follows(first, second):
            yield run
            run = []
        run.append(second)
    yield run


def _gap(first: Cue, second: Cue) -> float:
    return round(second.start - first.end, 3)


def _overlap(first: Cue, second: Cue) -> bool:
    is_own = first.speaker is not None and first.speaker == second.speaker
    goes_on = first.start < second.start and first.end < second.end
    return -_gap(first, second) > (_OWN_SLACK_SECONDS if is_own and goes_on else _SLACK_SECONDS)


def _groups(run: list[Cue], longest: float) -> Iterator[list[Cue]]:
    """The shortest gaps close first, so cuts fall in pauses and an edit seldom moves far ones."""
    # For the cue at either end of a group, the one at its other end.
    other_end = list(range(len(run)))
    for at in sorted(range(len(run) - 1), key=lambda at: _gap(run[at], run[at + 1])):
        first, last = other_end[at], other_end[at + 1]
        if round(run[last].end - run[first].start, 6) <= longest:
            other_end[first], other_end[last] = last, first
    first = 0
    while first < len(run):
        yield run[first : other_end[first] + 1]
        first = other_end[first] + 1


def _joined(cues: list[Cue]) -> Cue:
    first = cues[0]
    fields = {
        name: value
        for name, value in first.fields.items()
        if all(it.fields.get(name) == value for it in cues)
    }
    for name, worst in _WORST.items():
        if scores := [it.fields[name] for it in cues if name in it.fields]:
            fields[name] = worst(scores)
    text = None if first.text is None else run_together(it.text or "" for it in cues)
    end = max(it.end for it in cues)
    return replace(first, end=end, text=text, fields=fields | {"cues": len(cues)})


def _is_speech(cue: Cue) -> bool:
    is_sound = cue.dropped is not None and cue.dropped.reason == Reason.NO_SPEECH
    return cue.has_times and cue.end - cue.start > _SLACK_SECONDS and not is_sound


def _mark_overlaps(cues: list[Cue]) -> None:
    """In order of their starts."""
    latest: dict[str | None, Cue] = {}
    for cue in cues:
        latest = {speaker: it for speaker, it in latest.items() if it.end > cue.start}
        for other in latest.values():
            if _overlap(other, cue):
                cue.fields["overlap"] = other.fields["overlap"] = True
        if cue.end >= latest.get(cue.speaker, cue).end:
            latest[cue.speaker] = cue


def _pad(pieces: list[Piece], pad: float) -> None:
    """Each edge takes half of the gap beside it at most, so that it gains no neighbour's words."""
    if not pad:
        return
    reached, at_the_edge = -math.inf, list[Piece]()
    for start, together in groupby(pieces, key=lambda it: it.cue.start):
        room = min(pad, max(start - reached, 0) / 2)
        for piece in at_the_edge:
            piece.end = round(piece.cue.end + room, 6)
        for piece in together:
            piece.start = max(round(start - room, 6), 0.0)
            if piece.cue.end > reached:
                for passed in at_the_edge if start < reached else ():
                    passed.end = passed.cue.end
                reached, at_the_edge = piece.cue.end, [piece]
            elif piece.cue.end == reached:
                at_the_edge.append(piece)
    for piece in at_the_edge:
        piece.end = round(piece.cue.end + pad, 6)
