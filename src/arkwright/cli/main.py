"""Choosing a subcommand. Each is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from arkwright import __version__
from arkwright.errors import ArkwrightError

COMMANDS = {
    "init": "make a project folder, ready for snakemake -j N",
    "verify": "check a results folder, and say how to mend it",
    "show": "tell what became of one utterance",
    "query": "run SQL over the manifests and rejects",
    "select": "show what a `where` would keep, and change nothing",
    "clean": "remove chunk files that no list points to",
    "compute-cmvn-stats": "compute CMVN statistics of any features",
    "apply-cmvn": "apply or reverse CMVN statistics",
    "wav": "print a recording as 16-bit WAV; wav.scp uses it where there are no WAV shards",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="arkwright", description="Tools beside the workflow, which you run with snakemake."
    )
    parser.add_argument("--version", action="version", version=f"arkwright {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if list(argv[:1]) == [name]:  # the others' imports would only slow the start
            module = import_module(f"arkwright.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:
        # Whoever was reading has had enough; Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ArkwrightError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
