"""Dealing out the stretches that no model has heard yet, and ordering each batch's last job."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.speech.heard.cache import index_cache, line_name
from arkwright.speech.heard.files import (
    SURVEY_SUFFIX,
    Batch,
    Listener,
    Recipe,
    Stretch,
    Track,
    read_batches,
    read_survey,
    tracks_of,
)
from arkwright.speech.plan.files import read_audio, write_part
from arkwright.speech.plan.states import read_states
from arkwright.store.job import Job
from arkwright.store.names import beside


class Model(NamedTuple):
    name: str
    record: str
    """Of its jobs, with `{task}` in it."""
    task_seconds: float


@dataclass(frozen=True)
class TaskSettings:
    recipe: Recipe
    models: dict[Listener, Model]
    revision: str | None
    """Of the recogniser."""
    surveyed: str


class Order(NamedTuple):
    """For a `segment` job. Its name stands for all this."""

    batch: Batch
    recipe: dict[str, Any]
    models: dict[Listener, str]
    survey: str
    heard: list[str]
    """The records of the jobs that have its stretches."""


class Schedule(NamedTuple):
    orders: dict[str, list[str]]
    """By split."""
    waits_for: dict[str, list[str]]
    """By order, the records of its tasks."""
    seconds: dict[str, float]
    """Of each task and each order."""


def read_schedule(path: Path) -> Schedule:
    return Schedule(*json.loads(path.read_bytes()))


class _Task:
    def __init__(self, record: str | None = None) -> None:
        self.record, self.is_new = record, record is None
        self.stretches: dict[Track, tuple[Any, list[Stretch]]] = {}
        self.seconds = 0.0


class _Dealer:
    """Fills one model's tasks, across recordings and batches."""

    def __init__(self, job: Job[TaskSettings], model: Model, seconds: dict[str, float]) -> None:
        self._job, self._model, self._seconds, self._open = job, model, seconds, _Task()
        index = index_cache(job.root, [model.name])
        done = {record: _Task(job.relative(record)) for record in set(index.values())}
        self._holders = {name: done[record] for name, record in index.items()}

    def holder(self, track: Track, state: Any, stretch: Stretch) -> _Task:
        name = line_name(self._model.name, stretch.samples_hash)
        if name not in self._holders:
            # A compressed recording is decoded from its start, so late tasks have to be longer.
            if self._open.seconds >= max(self._model.task_seconds, stretch.span.start / 8):
                self.close()
            self._holders[name] = task = self._open
            task.stretches.setdefault(track, (state, []))[1].append(stretch)
            task.seconds += stretch.seconds
        return self._holders[name]

    def close(self) -> None:
        task, self._open = self._open, _Task()
        if task.stretches:
            tracks = [(track, *rest) for track, rest in task.stretches.items()]
            name = write_part(self._job, (self._model.name, tracks))
            task.record, self._seconds[name] = self._model.record.format(task=name), task.seconds
            task.stretches = {}


def plan_recognition(job: Job[TaskSettings], batches: Path, path: Path) -> None:
    settings, by_split = job.settings, read_batches(batches)
    schedule = Schedule({split: [] for split in by_split}, {}, {})
    dealers = [_Dealer(job, model, schedule.seconds) for model in settings.models.values()]
    dealt = [(split, it, *_deal(job, it, dealers)) for split, of in by_split.items() for it in of]
    for dealer in dealers:
        dealer.close()
    models = {listener: model.name for listener, model in settings.models.items()}
    recipe = (job.record.settings or {})["recipe"]
    for split, batch, tasks, seconds in dealt:
        survey = settings.surveyed.format(tracks=batch.tracks)
        found = job.use(job.root / survey).files[str(beside(Path(survey), SURVEY_SUFFIX))]
        records = sorted(str(it.record) for it in tasks)
        name = write_part(job, Order(batch, recipe, models, survey, records), found)
        schedule.orders[split].append(name)
        schedule.waits_for[name] = sorted(str(it.record) for it in tasks if it.is_new)
        schedule.seconds[name] = seconds
        for record in {*records} - {*schedule.waits_for[name]}:
            job.use(job.root / record)
    job.write(path, json.dumps(schedule))


def _deal(job: Job[TaskSettings], batch: Batch, dealers: list[_Dealer]) -> tuple[set[_Task], float]:
    """The tasks that have the batch's stretches, and the seconds of those."""
    recipe, states = job.settings.recipe, read_states(job.root, batch.chunk.audio)
    decoding, entries = read_audio(job.root, batch.chunk.audio)
    tracks = tracks_of(decoding, entries, recipe.segment is not None)
    surveyed = read_survey(job.root / job.settings.surveyed.format(tracks=batch.tracks))
    tasks, seconds = set[_Task](), 0.0
    for (track, positions), found in zip(tracks.items(), surveyed, strict=True):
        for stretch in found.needed([entries[at].span for at in positions], recipe, decoding):
            tasks.update(it.holder(track, states[positions[0]], stretch) for it in dealers)
            seconds += stretch.seconds
    return tasks, seconds
