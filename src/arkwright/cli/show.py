"""`arkwright show`: what became of one utterance or recording."""

import argparse
import os
from pathlib import Path

from arkwright.report.show.command import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the results folder")
    parser.add_argument(
        "key", type=_as_utf8, help="of an utterance or a speed copy; or a recording, by key or path"
    )
    parser.add_argument("--split", help="look only in this split")
    parser.add_argument("--wav", type=Path, metavar="FILE", help="write its audio to a new file")
    parser.add_argument(
        "--png", type=Path, metavar="FILE", help="draw its spectrogram, or timeline, in a new file"
    )


def run(arguments: argparse.Namespace) -> None:
    show(arguments.results, arguments.key, arguments.split, arguments.wav, arguments.png)


def _as_utf8(argument: str) -> str:
    return os.fsencode(argument).decode(errors="surrogateescape")
