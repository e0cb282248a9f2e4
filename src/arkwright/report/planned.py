"""Entries as the plan has them, which is all that there is of those that were rejected."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arkwright.audio.convert import convert
from arkwright.audio.decode import read_clip
from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import Row, read_rows_at
from arkwright.speech.plan.files import (
    AudioEntry,
    Chunk,
    Decoding,
    Labels,
    as_plan,
    read_audio,
    read_labels,
)
from arkwright.store.names import PARTS, SOURCE_PLANS, gathering_record_path
from arkwright.store.records import record_if_any


class Planned(NamedTuple):
    decoding: Decoding
    entry: AudioEntry
    labels: Labels
    columns: Row
    """What it would have brought to the manifest, such as `asr_text`."""

    def samples(self, seconds: float = math.inf) -> np.ndarray:
        """The first `seconds`, from the source and at the configured rate."""
        _, source, span = self.entry
        if source.is_command:
            raise ArkwrightError("Its audio comes from a command, which only the workflow runs.")
        clip = read_clip(source, span, self.decoding.channel)
        start = clip.samples[: round(min(seconds * clip.sample_rate, len(clip.samples)))]
        return convert(start, clip.sample_rate, self.decoding.sample_rate)


def planned_at(root: Path, chunk: Chunk, position: int) -> Planned:
    decoding, entries = read_audio(root, chunk.audio)
    labels = read_labels(root, chunk.labels)[position]
    added = read_rows_at(root / PARTS / chunk.columns, [position]) if chunk.columns else {}
    return Planned(decoding, entries[position], labels, added.get(position, {}))


def chunks_before_select(root: Path, split: str) -> list[Chunk]:
    record = record_if_any(gathering_record_path(root, "plan_split", split))
    names = [it for it in (record.made_from if record else ()) if it.startswith(SOURCE_PLANS)]
    # A run that has not finished may have replaced or removed some.
    plans = [json.loads(path.read_bytes()) for it in names if (path := root / it).exists()]
    return [chunk for it in plans if split in it for chunk in as_plan(it[split]).chunks]
