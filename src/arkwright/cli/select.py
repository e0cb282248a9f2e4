"""`arkwright select`: what a `where` would keep."""

import argparse
from pathlib import Path

from arkwright.report.what_if import what_if
from arkwright.store.script import for_terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the results folder")
    parser.add_argument("--where", required=True, metavar="EXPR", help="as in a split's `select`")
    parser.add_argument("--split", help="look only at this split")


def run(arguments: argparse.Namespace) -> None:
    for block in what_if(arguments.results, arguments.where, arguments.split):
        print(for_terminal(block), end="\n\n")
