"""Running a model on a task's stretches. No stretch is heard twice, even across a kill."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from arkwright.atomic import remove
from arkwright.audio.convert import convert, to_float
from arkwright.audio.decode import AudioError, read_clips
from arkwright.audio.source import Span
from arkwright.audio.stretches import LONGEST_SECONDS
from arkwright.errors import ArkwrightError
from arkwright.progress import progress
from arkwright.recognition.models import RecogniserOptions, identify, load_recogniser
from arkwright.recognition.voice import detector_version, find_speech, load_detector
from arkwright.recognition.words import SAMPLE_RATE
from arkwright.speech.heard.cache import (
    ALPHABET,
    LINES_SUFFIX,
    add_to_journal,
    left_behind,
    line_name,
    make_line,
    model_name,
)
from arkwright.speech.heard.files import as_track
from arkwright.speech.plan.files import read_part
from arkwright.speech.plan.states import confirming
from arkwright.store.facts import Listened
from arkwright.store.job import Job
from arkwright.store.names import JOURNAL_SUFFIX

# The audio that a model is given at once, which is what a kill can cost. A GPU needs enough of it
# to fill batches of clips that have the same length.
_SECONDS_AT_ONCE = {"cpu": 60, "cuda": 1800}


class Ear(NamedTuple):
    load: Callable[[], Any]
    hear: Callable[[list[np.ndarray]], Iterable[Any]]
    seconds_at_once: float
    about: dict[str, Callable[[], Any]]
    """What makes each line that tells of the model itself."""


@dataclass(frozen=True)
class RecogniseSettings:
    recogniser: RecogniserOptions


def recognise(job: Job[RecogniseSettings], task: str) -> None:
    options = job.settings.recogniser

    @cache
    def load() -> Any:
        _confirm(job, task, options.model, model_name(identify(options), options.language))
        return load_recogniser(options)

    def hear(clips: list[np.ndarray]) -> Iterator[Any]:
        for words in load().hear(clips):
            yield [(text, *(round(it, 3) for it in numbers)) for text, *numbers in words]

    def alphabet() -> list[str] | None:
        return sorted(load().alphabet) if load().alphabet else None

    listen(job, task, Ear(load, hear, _SECONDS_AT_ONCE[options.device], {ALPHABET: alphabet}))


def find_voice(job: Job[Any], task: str) -> None:
    _confirm(job, task, "silero-vad", model_name(detector_version()))
    listen(job, task, Ear(load_detector, partial(map, find_speech), _SECONDS_AT_ONCE["cpu"], {}))


def _confirm(job: Job[Any], task: str, model: str, name: str) -> None:
    """Or its words would be kept under the name of another."""
    if name != read_part(job.root, task)[0]:
        raise ArkwrightError(
            f"{model} is not the version that the run began with. Run again; on a cluster, make "
            "sure that every node has the same."
        )


def listen(job: Job[Any], task: str, ear: Ear) -> None:
    load, hear, at_once, about = ear
    model, tracks = read_part(job.root, task)
    stretches = [it for _, _, of_track in tracks for it in of_track]
    names = [line_name(model, it) for it in (*about, *(name for _, _, name in stretches))]
    own_file, journal = job.beside(LINES_SUFFIX), job.beside(JOURNAL_SUFFIX)
    lines = left_behind(job.root, own_file, set(names))

    def keep(hashes: Iterable[str], contents: Iterable[Any]) -> None:
        own = (line_name(model, it) for it in hashes)
        new = {name: make_line(name, it) for name, it in zip(own, contents, strict=True)}
        add_to_journal(journal, new.values())
        lines.update(new)

    def is_unheard(samples_hash: str) -> bool:
        return line_name(model, samples_hash) not in lines

    started = time.process_time()
    if len(lines) < len(names):
        load()
    loading, hearing = time.process_time() - started, 0.0
    for name in filter(is_unheard, about):
        keep([name], [about[name]()])
    unheard = [seconds for _, seconds, name in stretches if is_unheard(name)]
    for clips in _groups(progress(_clips(tracks, is_unheard), "stretches", len(unheard)), at_once):
        started = time.process_time()
        keep(clips, hear(list(clips.values())))
        hearing += time.process_time() - started
    job.write(own_file, b"".join(lines[name] for name in names))
    audio = sum(unheard)  # or the run after a kill would seem faster than it is
    job.record.facts = Listened(audio_seconds=audio, loading_seconds=loading, model_seconds=hearing)
    remove(journal)


def _clips(tracks: list[Any], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, np.ndarray]]:
    for content, state, stretches in tracks:
        source, channel, _ = as_track(content)
        wanted = [(Span(*span), name) for span, _, name in stretches if is_wanted(name)]
        spans = [span for span, _ in wanted]
        for number, clip in read_clips(source, spans, channel, LONGEST_SECONDS) if spans else ():
            # Before each is kept: it would be wrong for good, under the name of other samples.
            with confirming(source, state):
                if isinstance(clip, AudioError):
                    raise ArkwrightError(f"{clip}. It could be read earlier; add: -R survey")
            yield wanted[number][1], to_float(convert(clip.samples, clip.sample_rate, SAMPLE_RATE))


def _groups(
    clips: Iterable[tuple[str, np.ndarray]], seconds: float
) -> Iterator[dict[str, np.ndarray]]:
    group, length = dict[str, np.ndarray](), 0
    for name, samples in clips:
        group[name], length = samples, length + len(samples)
        if length >= seconds * SAMPLE_RATE:
            yield group
            group, length = {}, 0
    if group:
        yield group
