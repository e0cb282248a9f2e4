"""What every rule's script runs in: its command line, its log and its report of an error."""

import base64
import gc
import json
import logging
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from arkwright.atomic import remove, write_atomically
from arkwright.errors import ArkwrightError
from arkwright.hashing import canonical_json, digest
from arkwright.processes import peak_memory_mb
from arkwright.store.job import RUN_VARIABLE, Job, Order, S, Superseded
from arkwright.store.names import ERRORS

_LONGEST_PLAIN_ORDER = 20_000


def as_argument(order: Order) -> str:
    """Linux allows 128 KB for a command, which hundreds of splits would pass."""
    text = canonical_json(order._asdict())
    if len(text) > _LONGEST_PLAIN_ORDER:
        return base64.b64encode(zlib.compress(text.encode())).decode()
    return text


def read_order(argument: str) -> Order:
    is_plain = argument.startswith("{")
    return Order(
        **json.loads(argument if is_plain else zlib.decompress(base64.b64decode(argument)))
    )


def as_settings(values: dict[str, Any], settings: type[S]) -> S:
    """`settings` is a dataclass. Its fields may be models of the configuration."""
    return msgspec.convert(values, settings, dec_hook=lambda kind, it: kind.parse(it))


def make_job(order: Order, settings: type[S]) -> Job[S]:
    return Job(order, as_settings(order.settings, settings))


def error_path(root: Path, log: str) -> Path:
    """Where a failed job leaves its message, for the run to show at its end."""
    return root / ERRORS / digest(log)


@contextmanager
def start_job(settings: type[S], builds_tables: bool = False) -> Iterator[Job[S]]:
    """Run the block as the job that the command line, `ORDER LOG`, describes."""
    # Snakemake limits OpenMP, and with it BLAS, torch and Arrow, but not Arrow's reading threads.
    os.environ["ARROW_IO_THREADS"] = "1"
    if builds_tables:
        sys.meta_path.insert(0, _WithoutPandas())
    order, log = read_order(sys.argv[1]), sys.argv[2]
    error_file, started = error_path(Path(order.root), log), time.monotonic()
    try:
        job = make_job(order, settings)
        job.check_run()
        _log_to(Path(log), job.record.warnings)
        if job.is_gathering:
            gc.disable()  # it would scan millions of rows again and again, and find no cycles
        yield job
        job.record.seconds += time.monotonic() - started
        job.record.peak_memory_mb = peak_memory_mb()
        job.save_record()
        remove(error_file)
    except Superseded:
        sys.exit(1)
    except ArkwrightError as error:
        logging.error("%s", error)
        _fail(error_file, str(error))
    except Exception as error:
        logging.exception("The job failed")
        _fail(error_file, f"{order.step} failed: {error or repr(error)}")


class _WithoutPandas:
    """pyarrow imports pandas to build an array from a list, which takes longer than most jobs."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("this job runs without pandas", name=name)


class _WarningCollector(logging.Handler):
    def __init__(self, warnings: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._warnings = warnings

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING and record.name.startswith("arkwright"):
            self._warnings.append(record.getMessage())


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
    if RUN_VARIABLE in os.environ:
        with suppress(OSError):
            write_atomically(error_file, message.encode(errors="backslashreplace"))
            sys.exit(1)
    sys.exit(f"Error: {message}")
