"""Where each second of the recordings that were cut has gone."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from arkwright.audio.source import AudioSource
from arkwright.manifest.rejects import Place, Reject
from arkwright.speech.gather.chunk_table import recording_name
from arkwright.speech.heard.files import Timeline
from arkwright.speech.plan.files import read_part
from arkwright.store.facts import Segmented

# Times are rounded to this.
_SLACK = 0.001


def account_for_hours(
    root: Path, timelines: Iterable[str], rejects: list[Reject]
) -> tuple[dict[str, Place], Segmented]:
    """The places of the rejects that come from these recordings, and the totals."""
    reasons, places = {it.key: it.reason for it in rejects}, dict[str, Place]()
    recordings, total, kept, lost = 0, 0.0, 0.0, defaultdict[str, float](float)
    for timeline in (Timeline(*it) for part in timelines for it in read_part(root, part)):
        name, covered = recording_name(AudioSource(*timeline.source)), 0.0
        for key, start, end, text in timeline.entries:
            seconds = 0.0 if start is None or end is None else end - start
            covered += seconds
            if key not in reasons:
                kept += seconds
                continue
            places[key] = Place(name, timeline.channel, start, end, text)
            lost[str(reasons[key])] += seconds
        if abs(covered - timeline.seconds) > _SLACK * (len(timeline.entries) + 1):
            raise AssertionError(f"{name}: {timeline.seconds} s were cut into {covered} s")
        recordings, total = recordings + 1, total + timeline.seconds
    return places, Segmented(
        recordings=recordings,
        seconds=total,
        kept_seconds=kept,
        rejected_seconds={
            it: lost[it] for it in sorted(lost, key=lambda it: -lost[it]) if lost[it]
        },
        unspoken=sum(place.start is None for place in places.values()),
    )
