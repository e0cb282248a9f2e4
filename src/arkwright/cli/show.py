"""`arkwright show`: what became of one utterance."""

import argparse
import logging
import os
import sys
from pathlib import Path

import numpy as np

from arkwright.audio.convert import convert
from arkwright.audio.decode import read_clip
from arkwright.audio.encode import encode
from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import row_at
from arkwright.report.show.description import tell
from arkwright.report.show.lookup import Fate, Lookup, Planned
from arkwright.report.show.picture import draw_picture
from arkwright.report.sound import read_samples
from arkwright.report.wording import visible
from arkwright.stages.records import UNFINISHED

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the results folder")
    parser.add_argument("key", type=_as_utf8, help="of an utterance, or of a copy at another speed")
    parser.add_argument("--split", help="look only in this split")
    parser.add_argument("--wav", type=Path, metavar="FILE", help="write its audio to a new file")
    parser.add_argument(
        "--png", type=Path, metavar="FILE", help="draw its waveform and spectrogram in a new file"
    )


def run(arguments: argparse.Namespace) -> None:
    root, lookup = arguments.results, Lookup(arguments.results)
    if (root / UNFINISHED).exists():
        logger.warning("The last run has not finished, so these results may be incomplete.")
    found = [
        (fate, None if fate.copies else lookup.planned(fate.split, fate.rejects[0].key))
        for fate in _find(lookup, arguments)
    ]
    sys.stdout.buffer.write(("\n\n".join(tell(root, *one) for one in found) + "\n").encode())
    sys.stdout.buffer.flush()
    if not (arguments.wav or arguments.png):
        return
    if len(found) > 1:
        splits = ", ".join(fate.split for fate, _ in found)
        raise ArkwrightError(f"The key is in several splits ({splits}); choose one with --split.")
    for path in filter(None, (arguments.wav, arguments.png)):
        if os.path.lexists(path):
            raise ArkwrightError(f"{path} exists; delete it, or choose another name.")
    key, samples, rate = _audio(root, *found[0])
    if arguments.wav:
        with arguments.wav.open("xb") as file:
            file.writelines(encode(samples, rate, "wav"))
    if arguments.png:
        picture = draw_picture(key, samples, rate)
        with arguments.png.open("xb") as file:
            file.write(picture)


def _as_utf8(argument: str) -> str:
    return os.fsencode(argument).decode(errors="surrogateescape")


def _find(lookup: Lookup, arguments: argparse.Namespace) -> list[Fate]:
    key, chosen = arguments.key, arguments.split
    if chosen is not None and chosen not in lookup.splits:
        raise ArkwrightError(f"There is no split '{chosen}', only {', '.join(lookup.splits)}.")
    splits = [chosen] if chosen else list(lookup.splits)
    if fates := [fate for split in splits if (fate := lookup.fate(split, key))]:
        return fates
    for split in splits:
        is_listed = (arguments.results / split / "manifest.parquet").exists()
        if not is_listed and lookup.planned(split, key):
            raise ArkwrightError(
                f"'{visible(key)}' was read for split {split}, whose lists are not made yet."
            )
    nearest = "".join(f"\n  {visible(known)}" for known in lookup.nearest(key, splits))
    hint = f" The nearest are:{nearest}" if nearest else ""
    place = f"split {chosen}" if chosen else arguments.results
    raise ArkwrightError(f"There is no key '{visible(key)}' in {place}.{hint}")


def _audio(root: Path, fate: Fate, planned: Planned | None) -> tuple[str, np.ndarray, int]:
    if fate.copies:
        row = row_at(fate.copies[0], 0)
        return row["key"], read_samples(root, row), row["sample_rate"]
    if planned is None:
        raise ArkwrightError("There is no audio to write: it was rejected before any was opened.")
    decoding, (key, source, span), _ = planned
    if source.is_command:
        raise ArkwrightError("Its audio comes from a command, which `show` does not run.")
    clip = read_clip(source, span, decoding.channel)
    samples = convert(clip.samples, clip.sample_rate, decoding.sample_rate)
    if not len(samples):
        raise ArkwrightError("There is no audio to write: it has no samples.")
    return key, samples, decoding.sample_rate
