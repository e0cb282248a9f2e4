"""How far each stage of a run has come, as a line of text."""

import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from arkwright.store.facts import Decoded
from arkwright.store.names import STAGE_VERSIONS
from arkwright.store.records import record_if_any
from arkwright.wiring.flow import ChunkStep, Step

_BAR_WIDTH = 10


@dataclass
class _Task:
    stage: str
    size: int
    """Its share of the stage's work. Gathering counts for nothing beside chunks."""
    record: Path | None
    started: float | None = None
    ended: float | None = None
    has_failed: bool = False
    audio_seconds: float = 0


class Stages:
    """Jobs are known by their logs."""

    def __init__(self) -> None:
        self._tasks: dict[str, _Task] = {}

    def expect(self, jobs: dict[str, tuple[Step, Any]]) -> None:
        begun = {log: task for log, task in self._tasks.items() if task.started is not None}
        self._tasks = {log: self._tasks.get(log) or _task(*it) for log, it in jobs.items()} | begun

    def start(self, log: str) -> None:
        task = self._tasks[log]
        task.started, task.has_failed = task.started or time.monotonic(), False

    def fail(self, log: str) -> None:
        self._tasks[log].has_failed = True

    def finish(self, log: str) -> None:
        task = self._tasks[log]
        task.ended = time.monotonic()
        if record := task.record and record_if_any(task.record):
            task.audio_seconds = record.found(Decoded).get("audio_seconds", 0)

    def have_begun(self) -> bool:
        return any(task.started for task in self._tasks.values())

    def lines(self, only_running: bool = False) -> list[str]:
        stages: dict[str, list[_Task]] = {stage: [] for stage in STAGE_VERSIONS}
        for task in self._tasks.values():
            stages[task.stage].append(task)
        return [
            _line(stage, tasks)
            for stage, tasks in stages.items()
            if tasks and (not only_running or _is_under_way(tasks))
        ]


def _task(step: Step, job: Any) -> _Task:
    if isinstance(step, ChunkStep):
        return _Task(step.stage, step.size(job.wildcards), Path(job.output[0]))
    return _Task(step.stage, 0, None)


def _is_under_way(tasks: list[_Task]) -> bool:
    return any(task.started and not task.ended and not task.has_failed for task in tasks)


def _work_under_way(chunks: list[_Task], work_done: int) -> float:
    """Running jobs are taken to go at the pace of the finished ones."""
    pace = work_done / sum(it.ended - it.started for it in chunks if it.ended and it.started)
    running = ((it, it.started) for it in chunks if it.started and _is_under_way([it]))
    return sum(min((time.monotonic() - since) * pace, 0.95 * it.size) for it, since in running)


def _line(stage: str, tasks: list[_Task]) -> str:
    done, chunks = [task for task in tasks if task.ended], [task for task in tasks if task.size]
    work, work_done = sum(task.size for task in chunks), sum(task.size for task in done)
    share, parts = len(done) / len(tasks), [f"{len(done):,}/{len(tasks):,} jobs"]
    if work_done:
        first = min(task.started for task in chunks if task.started)
        if audio := sum(task.audio_seconds for task in done):
            rate = audio / (max(task.ended or 0 for task in chunks) - first)
            decimals = 2 if rate < 10 else 0  # a recogniser can be slower than real time
            parts += [f"{audio / 3600:,.2f} h", f"{rate:,.{decimals}f}x real time"]
        share = (work_done + _work_under_way(chunks, work_done)) / work
        if work_done < work:
            left = (time.monotonic() - first) * (1 / share - 1)
            parts.append(f"{timedelta(seconds=round(left))} left")
    elif running := [task.started for task in tasks if task.started and _is_under_way([task])]:
        parts.append(f"running for {timedelta(seconds=round(time.monotonic() - min(running)))}")
    if failed := sum(task.has_failed for task in tasks):
        parts.append(f"{failed:,} failed")
    filled = min(int(share * _BAR_WIDTH), _BAR_WIDTH - (len(done) < len(tasks)))
    return f"{stage:<10} [{'#' * filled:<{_BAR_WIDTH}}] {', '.join(parts)}"
