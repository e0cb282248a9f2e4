"""What the rules between a source's two plans need. Without such a source, they have no jobs."""

from functools import cached_property
from pathlib import Path
from typing import Any

from arkwright.recognition.models import identify, require_extra
from arkwright.speech.heard.cache import model_name
from arkwright.speech.heard.files import read_batches
from arkwright.speech.heard.tasks import Model, Schedule, read_schedule
from arkwright.store.file_states import file_state
from arkwright.store.names import SCHEDULE, STAGE_VERSIONS
from arkwright.wiring.flow import Flow
from arkwright.wiring.source_files import ending_the_run
from arkwright.wiring.speech import Sources

# The audio in one job: enough to be worth loading the model.
_TASK_SECONDS = {"cpu": 900, "cuda": 4 * 3600}
_VOICE_TASK_SECONDS = 3 * 3600


class Hearing:
    def __init__(self, flow: Flow, sources: Sources) -> None:
        self._flow, self._sources, self._recogniser = flow, sources.heard, flow.config.recogniser
        self.device = self._recogniser.device if self._recogniser else "cpu"
        is_cut = any(it.segment for it in self._sources.values())
        self.account_settings = {"working_directory": str(Path.cwd())} if is_cut else {}
        """Rejects name their recordings by absolute paths."""
        self.survey = flow.chunk_step("survey", "survey", "audio", audio=STAGE_VERSIONS["audio"])
        # A task's name says which model it is for, so no setting is among what is hashed.
        self.recognise = flow.chunk_step("recognise", "heard", "recogniser")
        self.recognise.settings = lambda _: flow.config.model_dump(include={"recogniser"})
        self.find_voice = flow.chunk_step("find_voice", "heard", "a source's `segment`")
        self.segment = flow.chunk_step("segment", "segments", "a source's `segment`")
        self.recognise.size = self.find_voice.size = lambda it: self._size(it.task)
        self._known = Schedule({}, {}, {})

    def source(self, wildcards: Any) -> dict[str, Any]:
        return self._sources[wildcards.source].without_secrets().model_dump(exclude_defaults=True)

    def is_cut(self, wildcards: Any) -> bool:
        return self._sources[wildcards.source].segment is not None

    def recipe(self, wildcards: Any) -> dict[str, Any]:
        source, config = self._sources[wildcards.source], self._flow.config
        return {
            **source.model_dump(include={"segment", "transcribe"}),
            "mends_cues": source.mends_cues,
            "text": config.text.model_dump(),
            "text_files": {path: file_state(path) for path in config.text.files()},
            "chunk_utterances": config.chunks.utterances,
        }

    def revision(self, wildcards: Any) -> str | None:
        return self._revision if self._sources[wildcards.source].needs_recogniser else None

    def models(self, wildcards: Any) -> dict[str, Model]:
        source, models = self._sources[wildcards.source], {}
        with ending_the_run():
            require_extra()
        if source.needs_recogniser and self._recogniser:
            name = model_name(self._revision, self._recogniser.language)
            seconds = _TASK_SECONDS[self.device]
            models["recognise"] = Model(name, self.recognise.pattern("{task}"), seconds)
        if source.writes_own_text:
            from arkwright.recognition.voice import detector_version  # and with it numpy

            name, record = model_name(detector_version()), self.find_voice.pattern("{task}")
            models["find_voice"] = Model(name, record, _VOICE_TASK_SECONDS)
        return models

    def surveys(self, wildcards: Any) -> list[str]:
        by_split = read_batches(self._flow.finished("plan_survey", source=wildcards.source))
        return [self.survey.record(it.tracks) for batches in by_split.values() for it in batches]

    def segments(self, wildcards: Any) -> list[str]:
        """With the tasks before them, so that a lost part of the cache is made again."""
        schedule = self._read(self._flow.finished("plan_recognition", source=wildcards.source))
        tasks = sorted({it for records in schedule.waits_for.values() for it in records})
        return [*map(self.segment.record, schedule.waits_for), *self._flow.paths(*tasks)]

    def tasks(self, wildcards: Any) -> list[str]:
        if wildcards.order not in self._known.waits_for:  # on a node
            paths = map(Path, self._flow.paths(SCHEDULE, source=self._sources))
            for path in filter(Path.exists, paths):
                self._read(path)
        return self._flow.paths(*self._known.waits_for[wildcards.order])

    @cached_property
    def _revision(self) -> str | None:
        with ending_the_run():
            return identify(self._recogniser) if self._recogniser else None

    def _read(self, path: Path) -> Schedule:
        schedule = read_schedule(path)
        self._known.waits_for.update(schedule.waits_for)
        self._known.seconds.update(schedule.seconds)
        return schedule

    def _size(self, task: str) -> int:
        return max(round(self._known.seconds.get(task, 1)), 1)
