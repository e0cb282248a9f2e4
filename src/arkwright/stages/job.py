"""What every rule's script runs in: arguments, log, atomic outputs, record and error report."""

import argparse
import base64
import gc
import json
import logging
import os
import re
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import xxhash

from arkwright.atomic import atomic_path, remove, write_atomically
from arkwright.errors import ArkwrightError
from arkwright.hashing import canonical_json, digest, file_checksum
from arkwright.processes import peak_memory_mb
from arkwright.stages.records import (
    ERRORS,
    RECORDS,
    STAMPS,
    WHOLE_RUN,
    DamagedRecord,
    Record,
    beside,
    gathering_record_path,
    read_record,
)

# Set by a run that will show the jobs' errors itself, after Snakemake's own report.
ERRORS_SHOWN_LATER = "ARKWRIGHT_ERRORS_SHOWN_LATER"
_BUFFER_BYTES = 1 << 19
_LONGEST_PLAIN_SETTINGS = 20_000


def pack_settings(settings: dict[str, Any]) -> str:
    """As one argument. Linux allows 128 KB for a command, which hundreds of splits would pass."""
    text = canonical_json(settings)
    if len(text) > _LONGEST_PLAIN_SETTINGS:
        return base64.b64encode(zlib.compress(text.encode())).decode()
    return text


def unpack_settings(argument: str) -> dict[str, Any]:
    is_plain = argument.startswith("{")
    return json.loads(argument if is_plain else zlib.decompress(base64.b64decode(argument)))


class Output:
    """A file being written. It holds no descriptor, so a job may have any number of them."""

    def __init__(self, path: Path) -> None:
        self.size = 0
        self.checksum = xxhash.xxh3_64()
        self._path = path
        self._pending: list[memoryview] = []
        self._written = 0
        path.touch()

    def write(self, *parts: Any) -> None:
        """Append bytes or contiguous arrays, which must not change afterwards."""
        for part in parts:
            view = memoryview(part)
            if view.nbytes:
                self._pending.append(view.cast("B"))
                self.checksum.update(self._pending[-1])
                self.size += view.nbytes
        if self.size - self._written >= _BUFFER_BYTES:
            self.flush()

    def write_lines(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        while batch := list(islice(lines, 1000)):
            self.write("\n".join([*batch, ""]).encode())

    def flush(self) -> None:
        # Not "ab": if someone removed the file, appending would leave only its tail.
        with open(self._path, "r+b") as file:
            file.seek(self._written)
            file.writelines(self._pending)
        self._pending.clear()
        self._written = self.size


class Job:
    """One run of one rule. Write outputs through it, so that they are atomic and recorded."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.root: Path = arguments.root
        self.settings: dict[str, Any] = unpack_settings(arguments.settings)
        self.record = Record(arguments.step, arguments.stage)
        self._declared: Path = arguments.record
        self._used: set[str] = set()

    def beside(self, suffix: str) -> Path:
        """The name for a file of this chunk job."""
        return beside(self._declared, suffix)

    @contextmanager
    def create(self, path: Path) -> Iterator[Output]:
        with atomic_path(path) as partial:
            output = Output(partial)
            yield output
            output.flush()
        self.record.files[self.relative(path)] = (output.size, output.checksum.hexdigest())

    @contextmanager
    def create_all(self, folder: Path, names: Iterable[str]) -> Iterator[dict[str, Output]]:
        with ExitStack() as stack:
            yield {name: stack.enter_context(self.create(folder / name)) for name in names}

    def write(self, path: Path, content: bytes | str) -> None:
        with self.create(path) as output:
            output.write(content.encode() if isinstance(content, str) else content)

    def write_lines(self, path: Path, lines: Iterable[str]) -> None:
        with self.create(path) as output:
            output.write_lines(lines)

    def adopt(self, path: Path) -> None:
        """Record a file that a library wrote."""
        self.record.files[self.relative(path)] = (path.stat().st_size, file_checksum(path))

    def use(self, record: Path) -> Record:
        """Read a chunk job's record, and keep `arkwright clean` away from its files."""
        self._used.add(self.relative(record))
        return read_record(record)

    def build_on(self, step: str, scope: str = WHOLE_RUN) -> None:
        """Note a gathering job's files, so that `arkwright verify` sees when they move on."""
        files = read_record(gathering_record_path(self.root, step, scope)).files
        self.record.made_from |= {name: checksum for name, (_, checksum) in files.items()}

    def relative(self, path: Path) -> str:
        return str(path.relative_to(self.root))

    @property
    def _is_gathering(self) -> bool:
        return self._declared.is_relative_to(self.root / STAMPS)

    def begin(self) -> None:
        if self._is_gathering:
            gc.disable()  # it would scan millions of rows again and again, and find no cycles
            # From here on the files may no longer be those that another stamp vouches for.
            for stamp in self._declared.parent.glob("[!.]*"):
                if stamp != self._declared:
                    remove(stamp)

    def finish(self) -> None:
        self.record.uses = sorted(self._used)
        content = self.record.to_json()
        if self._is_gathering:
            job = self._declared.parent.relative_to(self.root / STAMPS)
            path = self.root / RECORDS / f"{job}.json"
            with suppress(FileNotFoundError, DamagedRecord):
                for name in read_record(path).files.keys() - self.record.files.keys():
                    remove(self.root / name)
            write_atomically(path, content)
            # Snakemake takes a small input with unchanged content for one that is unchanged.
            content = f"{time.time_ns()}\n"
        write_atomically(self._declared, content)


class _WithoutPandas:
    """Where pandas is installed, pyarrow imports it unasked, which takes longer than most jobs."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("jobs run without pandas", name=name)


class _WarningCollector(logging.Handler):
    def __init__(self, warnings: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._warnings = warnings

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING and record.name.startswith("arkwright"):
            self._warnings.append(record.getMessage())


@contextmanager
def start_job(*names: str) -> Iterator[Job]:
    """Run the block as a job. Each of `names` is a further `--name VALUE` in `job.arguments`."""
    # Snakemake limits OpenMP, and with it BLAS, torch and Arrow, but not Arrow's reading threads.
    os.environ["ARROW_IO_THREADS"] = "1"
    sys.meta_path.insert(0, _WithoutPandas())
    parser = argparse.ArgumentParser()
    for name in ("root", "record", "log"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    for name in ("step", "stage", "settings", *names):
        parser.add_argument(f"--{name}", required=True)
    job = Job(parser.parse_args())
    log: Path = job.arguments.log
    error_file = job.root / ERRORS / digest(str(log))
    started = time.monotonic()
    try:
        _log_to(log, job.record.warnings)
        job.begin()
        yield job
        job.record.seconds = time.monotonic() - started
        job.record.peak_memory_mb = peak_memory_mb()
        job.finish()
        remove(error_file)
    except ArkwrightError as error:
        logging.error("%s", error)
        _fail(error_file, str(error))
    except Exception as error:
        logging.exception("The job failed")
        _fail(error_file, f"{job.record.step} failed: {error or repr(error)} (see {log})")


def _log_to(log: Path, warnings: list[str]) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    file = logging.FileHandler(log, "w", encoding="utf-8", errors="backslashreplace")
    logging.raiseExceptions = False  # on a full disk, the job's own error says enough
    logging.basicConfig(
        level=logging.INFO,
        format="%(asctime)s %(levelname)s %(message)s",
        handlers=[file, _WarningCollector(warnings)],
    )


def for_terminal(message: str) -> str:
    """With escapes for the control characters that a path or a command's output may hold."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], message)


def _fail(error_file: Path, message: str) -> None:
    message = for_terminal(message)
    if os.environ.get(ERRORS_SHOWN_LATER):
        with suppress(OSError):
            write_atomically(error_file, message.encode(errors="backslashreplace"))
            sys.exit(1)
    sys.exit(f"Error: {message}")
