"""One run of one rule: its typed settings, its named files, and writes that are recorded."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar

from arkwright.atomic import atomic_path, remove
from arkwright.errors import ArkwrightError
from arkwright.hashing import checksum, file_checksum
from arkwright.store.file_states import FileState, file_state
from arkwright.store.names import (
    RECORD_SUFFIX,
    UNFINISHED,
    beside,
    gathering_record_path,
    is_public,
    is_shared,
    recorded_name,
)
from arkwright.store.output import Output
from arkwright.store.records import Record, read_record, record_if_any

S = TypeVar("S")
# The name of the run that started the job.
RUN_VARIABLE = "ARKWRIGHT_RUN"


class Order(NamedTuple):
    """What a rule tells its script. Paths start at the working directory."""

    step: str
    stage: str
    root: str
    record: str
    settings: dict[str, Any]
    wildcards: dict[str, str]
    input: dict[str, str | list[str]]
    output: dict[str, str | list[str]]
    given: dict[str, Any]
    """The states, as the run began, of the user's files that the job reads."""
    follower: Sequence[Any] | None = None
    """The order of a job that waits for this one, and whose work this one may do in passing."""


class Superseded(Exception):
    """The job has outlived its run, and a later run has begun."""


class Job(Generic[S]):
    """Write outputs through it, so that they are atomic and recorded."""

    def __init__(self, order: Order, settings: S) -> None:
        self.root, self.settings = Path(order.root), settings
        self.wildcards = SimpleNamespace(**order.wildcards)
        self.input, self.output = _as_paths(order.input), _as_paths(order.output)
        self.record, self.record_path = Record(order.step, order.stage), Path(order.record)
        self.follower = Order(*order.follower) if order.follower else None
        self._used: set[str] = set()
        self._given = order.given
        self.is_gathering = self.record_path.suffix != RECORD_SUFFIX
        if self.is_gathering:
            self._run = os.environ.get(RUN_VARIABLE) or self._latest_run()
            self.record.settings = order.settings
            for path in map(Path, flattened(order.input.values())):
                self.record.made_from[self.relative(path)] = file_checksum(path)

    def beside(self, suffix: str) -> Path:
        """The name for a file of this chunk job."""
        return beside(self.record_path, suffix)

    @contextmanager
    def create(self, path: Path, is_bulk: bool = False) -> Iterator[Output]:
        """A file that `is_bulk` is not read again soon, and so need not stay in memory."""
        with self._replacing(path) as partial:
            output = Output(partial, is_bulk)
            yield output
            output.flush()
        self.record.files[self.relative(path)] = (output.size, output.checksum.hexdigest())

    @contextmanager
    def create_all(self, *paths: Path) -> Iterator[list[Output]]:
        with ExitStack() as stack:
            yield [stack.enter_context(self.create(path)) for path in paths]

    @contextmanager
    def create_by_name(self, path: Path) -> Iterator[Path]:
        """For a library that opens the file itself: yield the name to give it."""
        with self._replacing(path) as partial:
            yield partial
        self.adopt(path)

    def write(self, path: Path, content: bytes | str) -> None:
        with self.create(path) as output:
            output.write(content.encode() if isinstance(content, str) else content)

    def write_unless_there(self, path: Path, text: str) -> None:
        """For a file that is named by its content, and so is there after most edits."""
        content = text.encode()
        if path.exists() and path.read_bytes() == content:
            self.record.files[self.relative(path)] = (len(content), checksum(content))
        else:
            self.write(path, content)

    def write_lines(self, path: Path, lines: Iterable[str]) -> None:
        with self.create(path) as output:
            output.write_lines(lines)

    def link(self, path: Path, stored: Path, owner: Record) -> None:
        """Give a file of the store a public name."""
        with self._replacing(path) as partial:
            partial.symlink_to(os.path.relpath(stored.resolve(), path.parent.resolve()))
        self.record.files[self.relative(path)] = owner.files[self.relative(stored)]

    def adopt(self, path: Path) -> None:
        """Record a file that is in place already."""
        self.record.files[self.relative(path)] = (path.stat().st_size, file_checksum(path))

    def use(self, record: Path) -> Record:
        """Read a chunk job's record, and keep `arkwright clean` away from its files."""
        self._used.add(self.relative(record))
        return read_record(record)

    def use_as(self, step: str) -> None:
        """This job's lists point into the same chunks as those of `step`, for the same split."""
        path = gathering_record_path(self.root, step, self.wildcards.split)
        self._used.update(read_record(path).uses)

    def relative(self, path: Path) -> str:
        return recorded_name(self.root, path)

    def save_record(self) -> None:
        for path, state in self._given.items():
            if (now := file_state(path)) != (state and tuple(state)):
                raise changed_meanwhile(path, now)
        self.record.uses = sorted(self._used)
        earlier = record_if_any(self.record_path) if self.is_gathering else None
        with self._replacing(self.record_path) as partial:
            partial.write_text(self.record.to_json())
        for name in earlier.files.keys() - self.record.files.keys() if earlier else ():
            if not is_public(name) and not is_shared(name):
                remove(self.root / name)

    def check_run(self) -> None:
        """Files with fixed names belong to the latest run, whose settings may be other ones."""
        if self.is_gathering and self._latest_run() != self._run:
            raise Superseded

    @contextmanager
    def _replacing(self, path: Path) -> Iterator[Path]:
        with atomic_path(path) as partial:
            yield partial
            self.check_run()

    def _latest_run(self) -> str | None:
        with suppress(FileNotFoundError):
            return (self.root / UNFINISHED).read_text()
        return None


def changed_meanwhile(path: str, now: FileState) -> ArkwrightError:
    if now is None:
        return ArkwrightError(
            f"{path} was there when the run began, and cannot be found now. Run again; on a "
            "cluster, make sure that every node sees it."
        )
    return ArkwrightError(f"{path} has changed since the run began. Run again.")


def flattened(files: Iterable[str | list[str]]) -> list[str]:
    return [name for one in files for name in ([one] if isinstance(one, str) else one)]


def _as_paths(files: dict[str, str | list[str]]) -> SimpleNamespace:
    return SimpleNamespace(
        **{
            name: Path(one) if isinstance(one, str) else list(map(Path, one))
            for name, one in files.items()
        }
    )
