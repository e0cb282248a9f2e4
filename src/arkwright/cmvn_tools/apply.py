"""The work of `apply-cmvn`."""

import argparse
import logging
from contextlib import AbstractContextManager, nullcontext
from typing import IO

from arkwright.cmvn_tools.lookup import open_statistics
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
    maps, table_type = (arguments.utt2spk, arguments.spk2utt), None
    if is_specifier(arguments.stats):
        table_type = "mat" if arguments.stats_filetype == "mat" else "hdf5"
    elif any(maps):
        logger.warning("Speakers are not used: STATS is a file, not a specifier like ark:FILE")
    stats = open_statistics(arguments.stats, table_type, streams, *maps)
    options = (arguments.norm_means, arguments.norm_vars, arguments.reverse)
    compression = arguments.compression_method if arguments.compress else None
    table = read_table(arguments.rspecifier, arguments.in_filetype, streams)
    with (
        _open_counts(arguments.write_num_frames, streams) as counts,
        write_table(arguments.wspecifier, arguments.out_filetype, streams, compression) as put,
    ):
        for key, signal in progress(table, "utterances"):
            with located(f"{arguments.rspecifier}, key {key}", ArkwrightError):
                signal.check()
                normalised = apply(signal.matrix, stats(key), *options)
            put(key, normalised)
            if counts is not None:
                counts.write(f"{key} {len(normalised)}\n".encode())


def _open_counts(name: str | None, streams: Streams) -> AbstractContextManager[IO[bytes] | None]:
    if name is None:
        return nullcontext()
    if not (target := parse_write(name)).text or target.scp:
        raise ArkwrightError(f"--write-num-frames takes ark,t:FILE, not {name!r}")
    return streams.write(target.ark)
