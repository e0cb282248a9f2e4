"""Compute CMVN statistics: global, per speaker or per utterance."""

import argparse

from arkwright.cli.table_arguments import add_table_arguments, set_verbosity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rspecifier", metavar="RSPECIFIER", help="such as scp:feats.scp")
    parser.add_argument(
        "output",
        metavar="WSPECIFIER_OR_FILE",
        help="a file gets global statistics; a specifier such as ark:cmvn.ark gets a table",
    )
    parser.add_argument("--spk2utt", metavar="FILE", help="make the table per speaker")
    parser.add_argument(
        "--out-filetype",
        choices=["mat", "hdf5", "npy"],
        default="mat",
        help="hdf5 is for tables and npy for global statistics (default: mat)",
    )
    parser.add_argument("--preprocess-conf", metavar="YAML", help="transforms to apply first")
    add_table_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from arkwright.cmvn_tools import compute

    set_verbosity(arguments.verbose)
    compute.run(arguments)
