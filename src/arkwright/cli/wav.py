"""`arkwright wav`: one utterance as the workflow decoded it, for Kaldi to read from a pipe."""

import argparse
import sys

from arkwright.audio.convert import convert
from arkwright.audio.decode import read_clip
from arkwright.audio.encode import encode
from arkwright.audio.source import AudioSource, Span


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="an audio file, or a tar or a table that holds one")
    parser.add_argument("--offset", type=int, default=0, help="of the audio in the file, in bytes")
    parser.add_argument("--size", type=_from_zero, help="of the audio in the file, in bytes")
    parser.add_argument("--row", type=int, help="of a Parquet or Arrow table, from 1")
    parser.add_argument("--column", type=_from_zero, default=0, help="of that table, from 0")
    parser.add_argument("--start", type=float, default=0.0, help="in seconds")
    parser.add_argument("--end", type=float, help="in seconds")
    parser.add_argument("--channel", type=_channel, default="mix", help="mix, or a number from 0")
    parser.add_argument("--sample-rate", type=int, required=True, help="of the output, in Hz")
    parser.add_argument("--speed", type=float, default=1.0)


def run(arguments: argparse.Namespace) -> None:
    source = AudioSource(arguments.path, arguments.offset, arguments.size)
    if arguments.row is not None:
        source = AudioSource.in_cell(arguments.path, arguments.row, arguments.column)
    clip = read_clip(source, Span(arguments.start, arguments.end), arguments.channel)
    samples = convert(clip.samples, clip.sample_rate, arguments.sample_rate, arguments.speed)
    sys.stdout.buffer.writelines(encode(samples, arguments.sample_rate, "wav"))


def _from_zero(value: str) -> int:
    if not value.isdecimal():
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number from 0")
    return int(value)


def _channel(value: str) -> int | str:
    return value if value == "mix" else int(value)
