"""What the commands that read Kaldi tables share."""

import argparse
import logging


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--in-filetype",
        choices=["mat", "hdf5", "sound", "sound.hdf5"],
        default="mat",
        help="what RSPECIFIER holds (default: mat, Kaldi's matrices)",
    )
    parser.add_argument(
        "--allow-pipes",
        action="store_true",
        help="run the shell commands in specifiers and scp files",
    )
    parser.add_argument(
        "--verbose",
        "-V",
        type=int,
        nargs="?",
        const=1,
        default=0,
        metavar="LEVEL",
        help="above 0, log progress",
    )


def set_verbosity(verbose: int) -> None:
    if verbose > 0:
        logging.getLogger("arkwright").setLevel(logging.INFO)
