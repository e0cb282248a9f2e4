"""Files that appear whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arkwright.processes import has_died_here, this_process

_PARTIAL = re.compile(r"\..*\.(?P<process>\w+-\d+)\.partial")


@contextmanager
def partial_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and on failure remove what is under it.

    The name is unique to this process, so a job left over from a killed run cannot
    interleave its bytes with ours.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{this_process()}.partial")
    remove(partial)
    try:
        yield partial
    except BaseException:
        remove(partial)
        raise


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, and rename it to `path` on success."""
    with partial_path(path) as partial:
        yield partial
        os.replace(partial, path)


def write_atomically(path: Path, content: bytes | str) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_partial(name: str) -> bool:
    return _PARTIAL.fullmatch(name) is not None


def is_abandoned(name: str) -> bool:
    """Whether `name` is the temporary name of a process that died on this host."""
    match = _PARTIAL.fullmatch(name)
    return match is not None and has_died_here(match["process"])
