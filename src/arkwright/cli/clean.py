"""`arkwright clean`: show, or remove, the chunk files that no list points to."""

import argparse
from pathlib import Path

from arkwright.atomic import remove
from arkwright.store.clean import unused_chunk_files
from arkwright.store.inventory import require_results
from arkwright.store.lock import lock_results
from arkwright.store.names import RECORD_SUFFIX


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the results folder")
    parser.add_argument("--delete", action="store_true", help="remove them; by default, only show")


def run(arguments: argparse.Namespace) -> None:
    require_results(arguments.results)
    with lock_results(arguments.results):
        unused = unused_chunk_files(arguments.results)
        size = sum(map(_size, unused))
        # Records first, so that an interruption leaves none that vouches for missing files.
        for path in sorted(unused, key=lambda path: path.suffix != RECORD_SUFFIX):
            print(path)
            if arguments.delete:
                remove(path)
    amount = f"{len(unused):,} files ({size / 1e6:,.1f} MB)"
    if not unused:
        print("Every chunk file is in use.")
    elif arguments.delete:
        print(f"Removed {amount}.")
    else:
        print(f"Would remove {amount}. Add --delete to do so.")


def _size(path: Path) -> int:
    return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
