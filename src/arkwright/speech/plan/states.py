"""The states of files that name a chunk: noted by the plan, and confirmed by decoding."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arkwright.audio.source import AudioSource
from arkwright.store.file_states import file_state
from arkwright.store.job import Job, changed_meanwhile
from arkwright.store.names import PARTS


def write_states(job: Job[Any], audio: str, states: Iterable[str]) -> None:
    """As JSON, each entry's file's state; for a command, those of the files it names, by path."""
    job.write_unless_there(_path(job.root, audio), f"[{','.join(states)}]")


def has_states(root: Path, audio: str) -> bool:
    return _path(root, audio).exists()


def read_states(root: Path, audio: str) -> list[Any]:
    return json.loads(_path(root, audio).read_bytes())


@contextmanager
def confirming(source: AudioSource, planned: Any) -> Iterator[None]:
    """Or a file that is swapped, and later put back, would leave its chunk wrong for good."""
    expected = planned if source.is_command else {source.location: planned}
    before = {path: file_state(path) for path in expected}
    yield
    for path, state in expected.items():
        after = file_state(path)
        is_its_output = source.is_command and after != before[path]
        if not is_its_output and not before[path] == after == tuple(state):
            raise changed_meanwhile(path, after)


def _path(root: Path, audio: str) -> Path:
    return root / PARTS / f"{audio}.states.json"
