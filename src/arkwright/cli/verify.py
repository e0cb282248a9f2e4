"""`arkwright verify`: name what is damaged, and say how to rebuild just that."""

import argparse
import shlex
from pathlib import Path

from arkwright.speech.agreement import find_disagreements
from arkwright.store.inventory import take_inventory
from arkwright.store.verify import find_damage

_RERUN = "your usual snakemake command, which redoes only what is missing or out of date."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the results folder")
    parser.add_argument("--quick", action="store_true", help="skip the checksums of audio and arks")


def run(arguments: argparse.Namespace) -> int:
    root = arguments.results
    inventory = take_inventory(root)
    if damaged := list(find_damage(root, inventory, checksums=not arguments.quick)):
        for path, problem in damaged:
            print(f"{path} {problem}.")
        if present := [str(path) for path, _ in damaged if path.exists()]:
            print(f"\nDelete the damaged files:\n  {shlex.join(['rm', '--', *present])}")
        print(f"\nTo rebuild them, run {_RERUN}")
        return 1
    if disagreements := list(find_disagreements(inventory)):
        print(*disagreements, f"\nTo mend this, run {_RERUN}", sep="\n")
        return 1
    files = inventory.files
    size = sum(size for size, _ in files.values())
    checked = "sizes" if arguments.quick else "sizes and checksums"
    print(f"{len(files):,} files ({size / 1e6:,.1f} MB) have their {checked}, and all agree.")
    return 0
