"""The work of `compute-cmvn-stats`."""

import argparse
import logging
from collections.abc import Iterator

import numpy as np

from arkwright.cmvn_tools.lookup import SpeakerMap
from arkwright.cmvn_tools.specifiers import is_specifier
from arkwright.cmvn_tools.streams import Streams
from arkwright.cmvn_tools.table_reader import read_table
from arkwright.cmvn_tools.table_writer import write_table
from arkwright.errors import ArkwrightError
from arkwright.features.cmvn import statistics
from arkwright.formats.binary import located
from arkwright.formats.cmvn import checked, encode_global
from arkwright.progress import progress

logger = logging.getLogger(__name__)
Statistics = Iterator[tuple[str, np.ndarray]]


def run(arguments: argparse.Namespace) -> None:
    write = _write_table if is_specifier(arguments.output) else _write_global
    write(arguments, Streams(arguments.allow_pipes))


def _write_global(arguments: argparse.Namespace, streams: Streams) -> None:
    logger.info("Computing global statistics")
    if arguments.spk2utt is not None:
        logger.warning("--spk2utt is not used: the output is a file, not a specifier like ark:FILE")
    if arguments.out_filetype == "hdf5":
        logger.warning("Global statistics cannot be hdf5; writing npy")
    with streams.write(arguments.output) as file:
        each = (stats for _, stats in _statistics(arguments, streams))
        total = checked(sum(each, start=next(each)))
        file.write(encode_global(total, "binary" if arguments.out_filetype == "mat" else "npy"))


def _write_table(arguments: argparse.Namespace, streams: Streams) -> None:
    by_speaker = arguments.spk2utt is not None
    logger.info("Computing statistics per %s", "speaker" if by_speaker else "utterance")
    if arguments.out_filetype == "npy":
        logger.warning("A table of statistics cannot be npy; writing hdf5")
    filetype = "mat" if arguments.out_filetype == "mat" else "hdf5"
    with write_table(arguments.output, filetype, streams) as put:
        for key, stats in (_speaker_statistics if by_speaker else _statistics)(arguments, streams):
            put(key, stats)


def _speaker_statistics(arguments: argparse.Namespace, streams: Streams) -> Statistics:
    speakers = SpeakerMap(arguments.spk2utt, by_speaker=True, streams=streams)
    unseen = set(speakers.speakers)
    totals: dict[str, np.ndarray] = {}
    for key, stats in _statistics(arguments, streams):
        speaker = speakers[key]
        totals[speaker] = totals.get(speaker, 0) + stats
        unseen.remove(key)
    if unseen:
        lacking = f"{len(unseen)} of the utterances in {speakers.path}"
        logger.warning(f"The input lacks {lacking}, such as {min(unseen)}")
    yield from totals.items()


def _statistics(arguments: argparse.Namespace, streams: Streams) -> Statistics:
    """Each utterance's statistics; all have one dimension."""
    transforms = []
    if arguments.preprocess_conf is not None:
        from arkwright.cmvn_tools.preprocess import load_transforms

        transforms = load_transforms(arguments.preprocess_conf, streams)
    first = None
    table = read_table(arguments.rspecifier, arguments.in_filetype, streams, np.float64)
    for key, signal in progress(table, "utterances"):
        with located(f"{arguments.rspecifier}, key {key}", ArkwrightError):
            signal.check()
            for transform in transforms:
                signal = transform(key, signal)
            stats, dim = statistics(signal.matrix), signal.matrix.shape[1]
            first = first or (key, dim)
            if dim != first[1]:
                raise ArkwrightError(f"it has {dim} dimensions, but {first[0]} has {first[1]}")
            if not np.isfinite(stats).all():
                raise ArkwrightError("its values are too large to sum")
        yield key, stats
