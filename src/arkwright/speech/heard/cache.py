"""What the models have heard: a line for each stretch, as `NAME CHECKSUM JSON`.

A line's name is the model's and the samples', so it holds whichever file it is in. A job adds its
lines to a journal as it goes, which outlasts a kill, and at its end writes them to a recorded file.
"""

import json
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from arkwright.errors import ArkwrightError
from arkwright.hashing import checksum, digest
from arkwright.speech.plan.files import COMPACT_JSON
from arkwright.store.freshness import why_incomplete
from arkwright.store.names import HEARD, JOURNAL_SUFFIX, RECORD_SUFFIX, STAGE_VERSIONS, beside

LINES_SUFFIX = ".heard"
# In place of a hash of samples: the line that has the letters which the model can write.
ALPHABET = "alphabet"


def model_name(revision: str | None, language: str | None = None) -> str:
    """It stands for all that decides what is heard in given samples."""
    return digest(revision, language, STAGE_VERSIONS["heard"])


def line_name(model: str, samples_hash: str) -> str:
    return f"{model}-{samples_hash}"


def make_line(name: str, content: Any) -> bytes:
    text = COMPACT_JSON.encode(content).encode()
    return f"{name} {checksum(name.encode() + text)} ".encode() + text + b"\n"


def add_to_journal(path: Path, lines: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as journal:
        journal.write(b"".join([b"\n", *lines]))  # a kill may have left half a line


def left_behind(root: Path, own: Path, wanted: Container[str]) -> dict[str, bytes]:
    """In a job's `own` file, or in any job's journal: after a kill, tasks may be dealt anew."""
    found: dict[str, bytes] = {}
    for path in (own, *sorted((root / HEARD).glob(f"*{JOURNAL_SUFFIX}"))):
        with suppress(FileNotFoundError):
            found |= {name: line for name, line in _lines(path) if name in wanted}
    return found


def index_cache(root: Path, models: Iterable[str]) -> dict[str, Path]:
    """For each line of these models, the record of the finished job that has it."""
    found, prefixes = dict[str, Path](), tuple(models)
    for record in sorted((root / HEARD).glob(f"*{RECORD_SUFFIX}")):
        if not why_incomplete(root, record):
            for name, _ in _lines(beside(record, LINES_SUFFIX)):
                if not name.startswith(prefixes):
                    break  # a job has one model
                found.setdefault(name, record)
    return found


class Cache:
    """The lines in the files of some jobs."""

    def __init__(self, records: Iterable[Path], wanted: Container[str]) -> None:
        self._paths = [beside(record, LINES_SUFFIX) for record in records]
        self._lines = {name: it for at in self._paths for name, it in _lines(at) if name in wanted}

    def read(self, model: str, samples_hash: str) -> Any:
        line = self._lines.get(line_name(model, samples_hash))
        if line is None:
            folder = self._paths[0].parent
            raise ArkwrightError(f"A file in {folder} is damaged; `arkwright verify` names it.")
        return json.loads(line.split(b" ", 2)[2])


def _lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Those that are whole."""
    with path.open("rb") as file:
        for line in file:
            name, _, rest = line.partition(b" ")
            stated, _, text = rest.partition(b" ")
            if line.endswith(b"\n") and checksum(name + text[:-1]).encode() == stated:
                yield name.decode(), line
