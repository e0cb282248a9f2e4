"""Printing what became of a key, and writing its audio and picture."""

import logging
import os
import sys
from pathlib import Path

import numpy as np

from arkwright.audio.convert import convert
from arkwright.audio.decode import read_clip
from arkwright.audio.encode import encode
from arkwright.errors import ArkwrightError
from arkwright.manifest.audio import read_samples
from arkwright.report.show.description import describe
from arkwright.report.show.lookup import Lookup, Outcome
from arkwright.report.show.picture import draw_picture
from arkwright.report.wording import visible
from arkwright.store.names import UNFINISHED

logger = logging.getLogger(__name__)


def show(root: Path, key: str, split: str | None, wav: Path | None, png: Path | None) -> None:
    lookup = Lookup(root)
    if (root / UNFINISHED).exists():
        logger.warning("The last run has not finished, so these results may be incomplete.")
    found = _find(root, lookup, key, split)
    sys.stdout.buffer.write(("\n\n".join(describe(root, one) for one in found) + "\n").encode())
    sys.stdout.buffer.flush()
    if not (wav or png):
        return
    if len(found) > 1:
        splits = ", ".join(outcome.split for outcome in found)
        raise ArkwrightError(f"The key is in several splits ({splits}); choose one with --split.")
    for path in filter(None, (wav, png)):
        if os.path.lexists(path):
            raise ArkwrightError(f"{path} exists; delete it, or choose another name.")
    key, samples, rate = _audio(root, found[0])
    if wav:
        with wav.open("xb") as file:
            file.writelines(encode(samples, rate, "wav"))
    if png:
        picture = draw_picture(key, samples, rate)
        with png.open("xb") as file:
            file.write(picture)


def _find(root: Path, lookup: Lookup, key: str, chosen: str | None) -> list[Outcome]:
    if chosen is not None and chosen not in lookup.splits:
        raise ArkwrightError(f"There is no split '{chosen}', only {', '.join(lookup.splits)}.")
    splits = [chosen] if chosen else list(lookup.splits)
    if outcomes := [outcome for split in splits if (outcome := lookup.outcome(split, key))]:
        return outcomes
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
    if outcome.planned is None:
        raise ArkwrightError("There is no audio to write: it was rejected before any was opened.")
    decoding, (key, source, span), _ = outcome.planned
    if source.is_command:
        raise ArkwrightError("Its audio comes from a command, which `show` does not run.")
    clip = read_clip(source, span, decoding.channel)
    samples = convert(clip.samples, clip.sample_rate, decoding.sample_rate)
    if not len(samples):
        raise ArkwrightError("There is no audio to write: it has no samples.")
    return key, samples, decoding.sample_rate
