"""What became of each part of one recording."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import read_batches, read_matching, read_schema
from arkwright.manifest.rejects import read_placed_rejects
from arkwright.reasons import Reason
from arkwright.report.wording import clock, excerpt, percent, timespan, visible
from arkwright.speech.gather.wav_entry import absolute

KEPT = "kept"
_COLUMNS, _SHADES, _TEXT, _MOST_NAMED = 60, " ░▒▓█", 70, 5
_PART_OF_A_KEY = r"-(?:\d+-\d+|unspoken-\d+)"


class Part(NamedTuple):
    start: float
    end: float
    outcome: str
    """`KEPT`, or the reason for a reject."""
    key: str
    text: str


class Timeline(NamedTuple):
    title: str
    parts: list[Part]
    unspoken: list[tuple[str, str]]
    """The key and text of each passage."""

    @property
    def seconds(self) -> float:
        return max((it.end for it in self.parts), default=0.0)

    def lanes(self) -> dict[str, list[Part]]:
        """By outcome, beginning with what was kept."""
        outcomes = sorted({it.outcome for it in self.parts}, key=lambda it: (it != KEPT, it))
        return {name: [it for it in self.parts if it.outcome == name] for name in outcomes}

    def amount(self, lane: list[Part]) -> str:
        seconds = sum(it.end - it.start for it in lane)
        return f"{timespan(seconds)}, {percent(round(seconds / self.seconds, 9), 1)}"


def find_timelines(root: Path, splits: list[str], name: str) -> list[Timeline]:
    """One for each split and channel. `name` is a recording's key, path, or the end of its path."""
    known = {split: _named(root / split, name) for split in splits}
    best = min((rank for it in known.values() for rank in it.values()), default=None)
    meant = sorted({path for it in known.values() for path, rank in it.items() if rank == best})
    if len(meant) > 1:
        listed = "".join(f"\n  {visible(path)}" for path in meant[:_MOST_NAMED])
        raise ArkwrightError(f"'{visible(name)}' fits {len(meant):,} recordings, such as:{listed}")
    return [
        timeline
        for split, recordings in known.items()
        for recording in recordings.keys() & meant
        for timeline in _timelines(root / split, split, recording)
    ]


def _named(folder: Path, name: str) -> dict[str, int]:
    """The recordings that `name` may mean, each with a rank: the lowest fits best."""
    own_key, path = re.compile(re.escape(name) + _PART_OF_A_KEY), absolute(name or ".")
    ranks: dict[str, int] = {}
    for key, recording in _keys_and_recordings(folder):
        is_end = recording.endswith(f"/{name}") or os.path.splitext(recording)[0].endswith(
            f"/{name}"
        )
        fits = (recording in (name, path), own_key.fullmatch(key) is not None, is_end)
        if any(fits):
            ranks[recording] = min(fits.index(True), ranks.get(recording, len(fits)))
    return ranks


def _keys_and_recordings(folder: Path) -> Iterator[tuple[str, str]]:
    if _names_recordings(manifest := folder / "manifest.parquet"):
        for batch in read_batches(manifest, ["original_key", "recording"]):
            yield from zip(*(it.to_pylist() for it in batch.columns), strict=True)
    if (rejects := folder / "rejects.jsonl").exists():
        yield from ((it.key, place.recording) for it, place in read_placed_rejects(rejects))


def _names_recordings(manifest: Path) -> bool:
    return manifest.exists() and "recording" in read_schema(manifest).names


def _timelines(folder: Path, split: str, recording: str) -> Iterator[Timeline]:
    manifest, rejects = folder / "manifest.parquet", folder / "rejects.jsonl"
    parts: dict[int | None, set[Part]] = defaultdict(set)
    unspoken: dict[int | None, list[tuple[str, str]]] = defaultdict(list)
    # Copies at other speeds give the same part again.
    for row in (
        read_matching(manifest, "recording", recording) if _names_recordings(manifest) else ()
    ):
        span = row["recording_start"], row["recording_end"]
        parts[row["recording_channel"]].add(
            Part(*span, KEPT, row["original_key"], row["text"] or "")
        )
    for reject, place in read_placed_rejects(rejects) if rejects.exists() else ():
        if place.recording != recording:
            continue
        if place.start is None or place.end is None:
            unspoken[place.channel].append((reject.key, place.text or ""))
        else:
            is_telling = reject.reason != Reason.WRONG_TRANSCRIPT
            told = (is_telling and place.text) or reject.detail
            parts[place.channel].add(Part(place.start, place.end, reject.reason, reject.key, told))
    for channel in sorted({*parts, *unspoken}, key=lambda it: -1 if it is None else it):
        title = recording if channel is None else f"{recording}, channel {channel}"
        caveat = "" if manifest.exists() else ", whose utterances are not listed yet"
        yield Timeline(f"{title}: in {split}{caveat}", sorted(parts[channel]), unspoken[channel])


def describe_timeline(timeline: Timeline) -> str:
    """The drawing comes last, where a terminal leaves it in view."""
    lanes, lines = timeline.lanes(), [timeline.title]
    wide = max(map(len, lanes), default=0)
    widest_key = max((len(it.key) for it in timeline.parts), default=0)
    for start, end, outcome, key, text in timeline.parts:
        times = f"{clock(start, 2):>10} {clock(end, 2):>10}"
        lines.append(f"  {times}  {outcome:<{wide}}  {key:<{widest_key}}  {excerpt(text, _TEXT)}")
    if timeline.unspoken:
        lines += ["", "  Never spoken:"]
        lines += [f"    {key}  {excerpt(text, 2 * _TEXT)}" for key, text in timeline.unspoken]
    if timeline.seconds:
        lines.append("")
        for name, lane in lanes.items():
            # The least of anything shows, and only a full column looks full.
            shares = coverage(lane, timeline.seconds, _COLUMNS).round(6)
            shades = "".join(_SHADES[int(it * 3) + (it > 0)] for it in shares.tolist())
            lines.append(f"  {name:<{wide}} |{shades}| {timeline.amount(lane)}")
        lines.append(f"  {'':<{wide}} 0:00{clock(timeline.seconds):>{_COLUMNS - 2}}")
    return "\n".join(visible(line.rstrip()) for line in lines)


def coverage(lane: list[Part], seconds: float, columns: int) -> np.ndarray:
    """The share of each column that the parts fill."""
    edges, filled = np.linspace(0, seconds, columns + 1), np.zeros(columns)
    for part in lane:
        filled += np.diff(edges.clip(part.start, part.end))
    return np.minimum(filled * columns / seconds, 1)
