"""What a run shows in place of Snakemake's account of every job, which stays in its log."""

import logging
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any, Self

import snakemake
from snakemake.logging import logger
from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.common import LogEvent

from arkwright.store.script import error_path, for_terminal
from arkwright.wiring import hooks
from arkwright.wiring.flow import Step
from arkwright.wiring.stages import Stages

VERBOSE_VARIABLE = "ARKWRIGHT_VERBOSE"
_MOST_ERRORS_SHOWN = 5
_REDRAW_SECONDS = 0.25
# A pipe's lines come after this long, then ever more rarely.
_FIRST_LINE_SECONDS, _RAREST_LINE_SECONDS = 5, 60
# What Snakemake adds to any failure.
_ECHOES = (
    "Exiting because",
    "Shutting down",
    "WorkflowError:\nAt least one job",
    "Error executing",
)
_INTERRUPTED = "\nInterrupted. The same command goes on from here."
# Also the start of its plugins' folders.
_SNAKEMAKE = os.path.dirname(snakemake.__file__)


class Terminal(logging.Handler):
    """Reads Snakemake's log events. Those of users' own rules, and warnings, are passed on."""

    def __init__(self, output: Any) -> None:
        super().__init__()
        self._stages = Stages()
        self._ours: dict[str, tuple[Step, Any]] = {}
        """By log, as are the failures, each with what the executor said of it."""
        self._failures: dict[str, str | None] = {}
        self._others: set[str] = set()
        self._running: dict[int, str | None] = {}
        """By job id: the log of a job of ours, or None for a user's."""
        self._scripts: set[str] = set()
        self._is_interrupted = False
        self._original = hooks.terminal_handler()
        wants_all = output.verbose or output.debug_dag or output.printshellcmds
        if wants_all or os.environ.get(VERBOSE_VARIABLE, "0") not in ("", "0"):
            self._original = None
        is_quiet = {Quietness.ALL, Quietness.PROGRESS} & set(output.quiet or ())
        self._shows_progress = self._original is not None and not is_quiet
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._drawn, self._ended = 0, threading.Event()
        self._clock = threading.Thread(target=self._keep_showing, daemon=True)

    def expect(self, jobs: list[tuple[Step | None, Any]]) -> None:
        """The jobs that are still to run, each with its step if it is ours."""
        ours = {str(job.log[0]): (step, job) for step, job in jobs if step}
        with self._locked():
            self._ours |= ours
            self._others |= {job.rule.name for step, job in jobs if not step and not job.is_norun}
            self._scripts |= {str(step.flow.scripts) for step, _ in ours.values()}
            self._stages.expect(ours)

    def __enter__(self) -> Self:
        # It stays to the end, as Snakemake reports a failure once more after the run.
        logger.addHandler(self)
        if self._original is not None:
            logger.removeHandler(self._original)
        self._clock.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        self._clock.join()
        self._erase()
        if self._shows_progress and self._stages.have_begun():
            self._print(self._stages.lines())
        self._print([_INTERRUPTED] if self._is_interrupted else self._errors())

    def emit(self, record: logging.LogRecord) -> None:
        if self._follow(record) and self._original is not None:
            self._erase()
            self._original.handle(record)

    def _follow(self, record: logging.LogRecord) -> bool:
        """Take note of an event, and say whether to pass it on."""
        told = vars(record)
        event, log = told.get("event"), next(iter(told.get("log") or [""]))
        if event == LogEvent.JOB_INFO:
            if log in self._ours:
                self._stages.start(log)
            elif told["rule_name"] not in self._others:
                return False
            self._running[told["jobid"]] = log if log in self._ours else None
            return log not in self._ours
        if event == LogEvent.JOB_FINISHED:
            done = self._running.pop(told["job_id"], "")
            if done:
                self._stages.finish(done)
                self._failures.pop(done, None)
            return done is None
        if event == LogEvent.JOB_ERROR:
            self._running.pop(told["jobid"], None)
            if log in self._ours and not self._is_interrupted:
                self._stages.fail(log)
                self._failures[log] = told.get("rule_msg")
            return log not in self._ours
        message = str(record.msg)
        self._is_interrupted |= message.startswith("Terminating processes on user request")
        if record.levelno >= logging.WARNING:
            is_echo = (self._failures or self._is_interrupted) and message.lstrip().startswith(
                _ECHOES
            )
            return not is_echo and not any(folder in message for folder in self._scripts)
        return not record.pathname.startswith(_SNAKEMAKE) or message.startswith("Nothing to be")

    def _errors(self) -> list[str]:
        """Each message once, however many jobs gave it."""
        places: dict[str, str] = {}
        for log, said in self._failures.items():
            step, job = self._ours[log]
            file = error_path(step.flow.root, log)
            unexplained = (
                f"{job.rule.name} failed. {said or 'If it did not say why, it was killed.'}"
            )
            message = file.read_bytes().decode() if file.exists() else for_terminal(unexplained)
            key = step.config_key(job.wildcards)
            places.setdefault(message, f"  Configuration: {key}\n  Log: {Path(log)}")
        shown = list(places.items())[:_MOST_ERRORS_SHOWN]
        return [f"\nError: {message}\n\n{for_terminal(place)}" for message, place in shown]

    def _keep_showing(self) -> None:
        pause, due = _FIRST_LINE_SECONDS, time.monotonic() + _FIRST_LINE_SECONDS
        while self._shows_progress and not self._ended.wait(_REDRAW_SECONDS):
            with self._locked():
                # A user's job may print too, which redrawing would wipe out.
                if self._is_live and None not in self._running.values():
                    width, height = _terminal_size()
                    lines = [line[: width - 1] for line in self._stages.lines()][: height - 1]
                    self._erase()
                    self._print(lines)
                    self._drawn = len(lines)
                elif time.monotonic() >= due:
                    pause = min(2 * pause, _RAREST_LINE_SECONDS)
                    due = time.monotonic() + pause
                    self._print(self._stages.lines(only_running=True))

    def _erase(self) -> None:
        if self._drawn:
            sys.stderr.write(f"\x1b[{self._drawn}F\x1b[J")
            self._drawn = 0

    def _print(self, lines: list[str]) -> None:
        if lines:
            print(*lines, sep="\n", file=sys.stderr, flush=True)

    def _locked(self) -> Any:
        """The lock that `logging` holds around `emit`."""
        return self.lock


def _terminal_size() -> tuple[int, int]:
    width, height = os.get_terminal_size(sys.stderr.fileno())
    return width or 80, height or 24
