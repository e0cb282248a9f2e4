"""`arkwright query`: SQL over the manifests and rejects."""

import argparse
from pathlib import Path

from arkwright.report.query import print_query


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the results folder")
    parser.add_argument("sql", help="over the tables manifest, rejects and candidates")
    parser.add_argument("--csv", action="store_true", help="print every row as CSV")


def run(arguments: argparse.Namespace) -> None:
    print_query(arguments.results, arguments.sql, arguments.csv)
