"""Normalise features with CMVN statistics, or undo that."""

import argparse

from arkwright.cli.table_arguments import add_table_arguments, set_verbosity

_TRUE, _FALSE = ("true", "t", "yes", "y", "on", "1"), ("false", "f", "no", "n", "off", "0")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "stats",
        metavar="STATS",
        help="a file of global statistics in any form, or a specifier such as scp:cmvn.scp",
    )
    parser.add_argument("rspecifier", metavar="RSPECIFIER", help="such as scp:feats.scp")
    parser.add_argument("wspecifier", metavar="WSPECIFIER", help="such as ark,scp:a.ark,a.scp")
    for name, default, purpose in (
        ("--norm-means", True, "subtract the mean"),
        ("--norm-vars", False, "divide by the standard deviation"),
        ("--reverse", False, "undo the normalisation"),
        ("--compress", False, "compress the output"),
    ):
        parser.add_argument(
            name,
            type=_boolean,
            nargs="?",
            const=True,
            default=default,
            metavar="true|false",
            help=f"{purpose} (default: {str(default).lower()})",
        )
    speakers = parser.add_mutually_exclusive_group()
    for name in ("--utt2spk", "--spk2utt"):
        speakers.add_argument(name, metavar="FILE", help="look statistics up by speaker")
    parser.add_argument(
        "--stats-filetype",
        choices=["mat", "hdf5", "npy"],
        default="mat",
        help="what a table of statistics holds; npy means hdf5 there (default: mat)",
    )
    parser.add_argument(
        "--out-filetype", choices=["mat", "hdf5"], default="mat", help="(default: mat)"
    )
    parser.add_argument(
        "--compression-method",
        type=int,
        default=2,
        metavar="N",
        help="Kaldi's method, or the gzip level for hdf5 (default: 2)",
    )
    parser.add_argument(
        "--write-num-frames", metavar="ark,t:FILE", help="also write each key's frame count"
    )
    add_table_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from arkwright.cmvn_tools import apply

    set_verbosity(arguments.verbose)
    apply.run(arguments)


def _boolean(text: str) -> bool:
    if text.lower() not in _TRUE + _FALSE:
        raise argparse.ArgumentTypeError(f"expected true or false, not {text!r}")
    return text.lower() in _TRUE
