"""The work of `apply-cmvn`."""

import argparse
import logging
from contextlib import ExitStack
from typing import IO

from arkwright.cmvn_tools.lookup import GlobalStatistics, StatisticsTable
from arkwright.cmvn_tools.specifiers import is_specifier, parse_write
from arkwright.cmvn_tools.streams import Streams
from arkwright.cmvn_tools.table_reader import read_table
from arkwright.cmvn_tools.table_writer import write_table
from arkwright.errors import ArkwrightError
from arkwright.features.cmvn import apply
from arkwright.formats.binary import located
from arkwright.progress import progress

logger = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    streams = Streams(arguments.allow_pipes)
    stats = _load_statistics(arguments, streams)
    options = (arguments.norm_means, arguments.norm_vars, arguments.reverse)
    compression = arguments.compression_method if arguments.compress else None
    table = read_table(arguments.rspecifier, arguments.in_filetype, streams)
    with ExitStack() as stack:
        counts = _open_counts(arguments.write_num_frames, streams, stack)
        put = stack.enter_context(
            write_table(arguments.wspecifier, arguments.out_filetype, streams, compression)
        )
        for key, signal in progress(table, "utterances"):
            with located(f"{arguments.rspecifier}, key {key}", ArkwrightError):
                signal.check()
                normalised = apply(signal.matrix, stats[key], *options)
            put(key, normalised)
            if counts is not None:
                counts.write(f"{key} {len(normalised)}\n".encode())


def _load_statistics(
    arguments: argparse.Namespace, streams: Streams
) -> GlobalStatistics | StatisticsTable:
    if is_specifier(arguments.stats):
        filetype = "mat" if arguments.stats_filetype == "mat" else "hdf5"
        maps = (arguments.utt2spk, arguments.spk2utt)
        return StatisticsTable(arguments.stats, filetype, streams, *maps)
    if arguments.utt2spk or arguments.spk2utt:
        logger.warning("Speakers are not used: STATS is a file, not a specifier like ark:FILE")
    return GlobalStatistics(arguments.stats, streams)


def _open_counts(specifier: str | None, streams: Streams, stack: ExitStack) -> IO[bytes] | None:
    if specifier is None:
        return None
    target = parse_write(specifier)
    if not target.text or target.scp:
        raise ArkwrightError(f"--write-num-frames takes ark,t:FILE, not {specifier!r}")
    return stack.enter_context(streams.write(target.ark))
