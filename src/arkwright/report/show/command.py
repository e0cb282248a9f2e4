"""Printing what became of a key or a recording, and writing its audio and picture."""

import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

import numpy as np

from arkwright.audio.convert import to_int16
from arkwright.audio.decode import read_clip
from arkwright.audio.encode import encode
from arkwright.audio.source import AudioSource, Span
from arkwright.errors import ArkwrightError
from arkwright.manifest.audio import read_samples
from arkwright.report.show.description import describe
from arkwright.report.show.lookup import Lookup, Outcome
from arkwright.report.show.picture import draw_picture, draw_timelines
from arkwright.report.show.timeline import Timeline, describe_timeline, find_timelines
from arkwright.report.wording import visible
from arkwright.store.names import UNFINISHED

logger = logging.getLogger(__name__)


def show(root: Path, key: str, split: str | None, wav: Path | None, png: Path | None) -> None:
    lookup = Lookup(root)
    if (root / UNFINISHED).exists():
        logger.warning("The last run has not finished, so these results may be incomplete.")
    if split is not None and split not in lookup.splits:
        raise ArkwrightError(f"There is no split '{split}', only {', '.join(lookup.splits)}.")
    splits = [split] if split else list(lookup.splits)
    if outcomes := [outcome for name in splits if (outcome := lookup.outcome(name, key))]:
        _show_utterance(root, outcomes, wav, png)
    elif timelines := find_timelines(root, splits, key):
        _show_recording(timelines, wav, png)
    else:
        _explain_absence(root, lookup, key, splits, split)


def _show_utterance(root: Path, found: list[Outcome], wav: Path | None, png: Path | None) -> None:
    _print(describe(root, one) for one in found)
    if not (wav or png):
        return
    if len(found) > 1:
        splits = ", ".join(outcome.split for outcome in found)
        raise ArkwrightError(f"The key is in several splits ({splits}); choose one with --split.")
    _require_new(wav, png)
    key, samples, rate = _audio(root, found[0])
    if not len(samples):
        raise ArkwrightError("There is no audio to write: it has no samples.")
    if wav:
        _write(wav, b"".join(encode(samples, rate, "wav")))
    if png:
        _write(png, draw_picture(key, samples, rate))


def _show_recording(timelines: list[Timeline], wav: Path | None, png: Path | None) -> None:
    if wav:
        raise ArkwrightError("That is a whole recording; give --wav a key from its timeline.")
    _print(map(describe_timeline, timelines))
    if png:
        _require_new(png)
        _write(png, draw_timelines(timelines))


def _print(blocks: Iterable[str]) -> None:
    sys.stdout.buffer.write(("\n\n".join(blocks) + "\n").encode())
    sys.stdout.buffer.flush()


def _require_new(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if os.path.lexists(path):
            raise ArkwrightError(f"{path} exists; delete it, or choose another name.")


def _write(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)


def _explain_absence(
    root: Path, lookup: Lookup, key: str, splits: list[str], chosen: str | None
) -> NoReturn:
    for split in splits:
        is_listed = (root / split / "manifest.parquet").exists()
        if not is_listed and lookup.planned(split, key):
            raise ArkwrightError(
                f"'{visible(key)}' was read for split {split}, whose lists are not made yet."
            )
    nearest = "".join(f"\n  {visible(known)}" for known in lookup.nearest(key, splits))
    hint = f" The nearest are:{nearest}" if nearest else ""
    place = f"split {chosen}" if chosen else root
    raise ArkwrightError(f"There is no key '{visible(key)}' in {place}.{hint}")


def _audio(root: Path, outcome: Outcome) -> tuple[str, np.ndarray, int]:
    if outcome.copies:
        row = outcome.copies[0]
        return row["key"], read_samples(root, row), row["sample_rate"]
    key, planned, place = outcome.rejects[0].key, outcome.planned, outcome.place
    if planned:
        return key, planned.samples(), planned.decoding.sample_rate
    if place is None:
        raise ArkwrightError("There is no audio to write: it was rejected before any was opened.")
    if place.start is None:
        raise ArkwrightError("There is no audio to write: this text was never spoken.")
    if not os.path.isfile(place.recording):
        raise ArkwrightError(f"There is no audio to write: {visible(place.recording)} is no file.")
    clip = read_clip(AudioSource(place.recording), Span(place.start, place.end, place.channel))
    return key, to_int16(clip.samples), clip.sample_rate
