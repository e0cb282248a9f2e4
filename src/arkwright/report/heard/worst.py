"""The error rates of a split's transcripts, whether or not `select` kept them."""

import base64
import heapq
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arkwright.audio.convert import convert
from arkwright.audio.encode import encode
from arkwright.errors import ArkwrightError
from arkwright.manifest.audio import read_samples
from arkwright.manifest.reader import Row, read_batches, read_rows_at, read_schema
from arkwright.manifest.rejects import read_rejects
from arkwright.recognition.words import SAMPLE_RATE
from arkwright.report.heard.differences import Marked, differences
from arkwright.report.planned import Planned, chunks_before_select, planned_at
from arkwright.speech.plan.files import Chunk
from arkwright.store.names import PARTS

WORST, PLAYED_SECONDS = 10, 30
_SHOWN_CHARACTERS = 600


class Suspect(NamedTuple):
    error_rate: float
    split: str
    chunk: Chunk
    position: int


class Mismatch(NamedTuple):
    split: str
    key: str
    error_rate: float
    rejected_as: str | None
    text: Marked
    heard: Marked
    opus_base64: str = ""
    is_cut_short: bool = False
    error: str = ""


def error_rates(root: Path, split: str) -> tuple[np.ndarray, list[Suspect]]:
    """All of them, and the worst."""
    rates, worst = [np.empty(0)], list[Suspect]()
    for chunk in chunks_before_select(root, split):
        if chunk.columns and "asr_cer" in read_schema(path := root / PARTS / chunk.columns).names:
            batches = read_batches(path, ["asr_cer"])
            own = np.array([it for batch in batches for it in batch[0].to_pylist()], np.float64)
            rates.append(own[~np.isnan(own)])
            highest = (-own).argsort(kind="stable")[:WORST].tolist()
            found = [Suspect(float(own[at]), split, chunk, at) for at in highest if own[at] > 0]
            worst = worst_of(worst + found)
    return np.concatenate(rates), worst


def worst_of(suspects: list[Suspect]) -> list[Suspect]:
    return heapq.nlargest(WORST, suspects, key=lambda it: it.error_rate)


def mismatches(root: Path, suspects: list[Suspect]) -> list[Mismatch]:
    planned = [planned_at(root, it.chunk, it.position) for it in suspects]
    keys = {it.entry.key for it in planned}
    fates = {split: _fates(root / split, keys) for split in {it.split for it in suspects}}
    return [
        _mismatch(root, suspect, entry, fates[suspect.split].get(entry.entry.key))
        for suspect, entry in zip(suspects, planned, strict=True)
    ]


def _fates(folder: Path, keys: set[str]) -> dict[str, Row | str]:
    """For each key its row, at the speed nearest to its own, or else why it was rejected."""
    manifest = folder / "manifest.parquet"
    listed = (key for it in read_batches(manifest, ["original_key"]) for key in it[0].to_pylist())
    rows = read_rows_at(manifest, [at for at, key in enumerate(listed) if key in keys]).values()
    kept = {it["original_key"]: it for it in sorted(rows, key=lambda it: -abs(it["speed"] - 1))}
    rejects = read_rejects(folder / "rejects.jsonl") if keys - kept.keys() else ()
    return {**{it.key: it.reason for it in rejects if it.key in keys}, **kept}


def _mismatch(root: Path, suspect: Suspect, planned: Planned, fate: Row | str | None) -> Mismatch:
    heard = planned.columns["asr_text"]
    marked = differences(planned.labels.text or "", heard or "", _SHOWN_CHARACTERS)
    reason = fate if isinstance(fate, str) else None
    found = Mismatch(suspect.split, planned.entry.key, suspect.error_rate, reason, *marked)
    rate, more = planned.decoding.sample_rate, PLAYED_SECONDS + 1
    try:
        samples = (
            read_samples(root, fate, more) if isinstance(fate, dict) else planned.samples(more)
        )
    except (ArkwrightError, OSError) as error:
        return found._replace(error=str(error))
    played = convert(samples[: PLAYED_SECONDS * rate], rate, SAMPLE_RATE)
    if not len(played):
        return found._replace(error="it has no samples")
    opus = base64.b64encode(b"".join(encode(played, SAMPLE_RATE, "opus"))).decode()
    return found._replace(opus_base64=opus, is_cut_short=len(samples) > PLAYED_SECONDS * rate)
