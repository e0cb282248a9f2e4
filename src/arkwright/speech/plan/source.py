"""Planning one source: read it, clean its text and cut it into chunks."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any

from arkwright.audio.source import AudioSource
from arkwright.corpora.carve import carve
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.registry import read_source
from arkwright.corpora.shared_audio import check_shared_audio
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason
from arkwright.speech.plan.archives import UNPACKED_SUFFIX
from arkwright.speech.plan.command_files import files_named
from arkwright.speech.plan.cut_points import cut_points
from arkwright.speech.plan.files import Chunk, Decoding, Plan, write_part
from arkwright.speech.plan.respelling import respell
from arkwright.speech.plan.states import has_states, write_states
from arkwright.store.clean import names_in_store
from arkwright.store.facts import Planned
from arkwright.store.file_states import FileState
from arkwright.store.job import Job
from arkwright.store.names import beside
from arkwright.store.watch import Watchlist
from arkwright.text.normalize import make_normalizer
from arkwright.text.options import TextOptions
from arkwright.text.time_limit import SlowPattern

logger = logging.getLogger(__name__)
# A shard or a copy of audio, as in a subset of our own lists. Resolving every path would be slow.
_MAY_BE_STORED = re.compile(r"\.tar$|[0-9a-f]{16}/\d+\.wav$")
# The others may have a clock, which release 0.1.0 did not follow.
_PLAIN_SUFFIXES = (".wav", ".flac", ".mp3", ".sph", ".aif", ".aiff", ".tar", ".ark")
_BY_KEY = attrgetter("key")
Entries = Iterable[Utterance | Reject]


@dataclass(frozen=True)
class SourceSettings:
    source: dict[str, SourceOptions]
    """By the split that lists it: one, or all that carve from it."""
    decoding: dict[str, Decoding]
    unpacked: str | None
    """The record of its archive."""
    text: TextOptions
    seed: int
    chunk_utterances: int
    audio_version: int


def plan_source(
    job: Job[SourceSettings], plan: Path, watchlist: Path, check_stored: Callable[[str], None]
) -> None:
    """`check_stored` gets the name of each chunk whose states are not on record yet."""
    planner = _Planner(job, check_stored)
    portions = _read(job, planner.watchlist.add)
    plans = {split: planner.plan(job.settings.decoding[split], it) for split, it in portions}
    job.write(plan, json.dumps(plans))
    job.write(watchlist, planner.watchlist.to_bytes())
    job.record.facts = Planned(points_into=names_in_store(job.root, planner.maybe_stored))


def _read(job: Job[SourceSettings], watch: Callable[[str], Any]) -> Iterator[tuple[str, Entries]]:
    """Each split, and what it gets from the source."""
    settings = job.settings
    first, options = next(iter(settings.source.items()))
    if settings.unpacked is not None:
        options = options.unpacked_in(beside(job.root / settings.unpacked, UNPACKED_SUFFIX))
    entries = read_source(options, watch)
    if options.carve is None:
        yield first, entries
        return
    requests = {split: it.carve for split, it in settings.source.items() if it.carve is not None}
    carved = carve(entries, requests, settings.seed, _seconds)
    if carved.left_over:
        logger.warning(
            f"{len(carved.left_over):,} entries of {options.path} are in no split, "
            "as none has `carve: rest`."
        )
    yield from ((split, carved.splits.pop(split)) for split in requests)


def _seconds(utterance: Utterance) -> float:
    """For a split that is carved by hours, the plan decodes audio."""
    from arkwright.audio.decode import AudioError, read_clip

    if utterance.span.end is not None:
        return max(utterance.span.end - utterance.span.start, 0)
    try:
        clip = read_clip(utterance.audio, utterance.span)
    except AudioError:
        return 0
    return len(clip.samples) / clip.sample_rate


def _is_plain(audio: AudioSource) -> bool:
    return audio.is_command or audio.location.lower().endswith(_PLAIN_SUFFIXES)


class _Planner:
    def __init__(self, job: Job[SourceSettings], check_stored: Callable[[str], None]) -> None:
        self.watchlist = Watchlist()
        self.maybe_stored: set[str] = set()
        self._job, self._check_stored = job, check_stored
        self._here = os.getcwd() + os.sep
        for path in job.settings.text.files():
            self.watchlist.add(path)
        self._normalize = make_normalizer(job.settings.text)

    def plan(self, decoding: Decoding, entries: Entries) -> Plan:
        """It has two parts of rejects: the reader's, then those of utterances that were read."""
        unread: list[Reject] = []
        unusable: list[Reject] = []
        recordings: dict[AudioSource, list[Utterance]] = {}
        count = 0
        for entry in entries:
            count += 1
            if isinstance(entry, Reject):
                unread.append(entry)
            elif reject := self._clean_text(entry):
                unusable.append(reject)
            else:
                recordings.setdefault(entry.audio, []).append(entry)
        check_shared_audio(recordings.values(), next(iter(self._job.settings.source.values())))
        groups = list(self._existing(recordings.copy(), unusable))
        if len(groups) < len(recordings):
            groups += self._existing(respell(recordings, unusable, self.watchlist.add), unusable)
        groups.sort(key=lambda group: group[1][0].key)
        bounds = cut_points(
            [utterances[0].key for _, utterances in groups],
            [len(utterances) for _, utterances in groups],
            self._job.settings.chunk_utterances,
        )
        chunks = [self._write_chunk(decoding, groups[start:end]) for start, end in pairwise(bounds)]
        rejects = [write_part(self._job, part) for part in (unread, unusable)]
        return Plan(count, decoding.speeds, chunks, rejects)

    def _clean_text(self, utterance: Utterance) -> Reject | None:
        if utterance.text is None:
            return None
        try:
            text = self._normalize(utterance.text)
        except SlowPattern as error:
            raise ArkwrightError(f"{utterance.source}: key {utterance.key}: {error}") from None
        if text:
            utterance.text = text
            return None
        detail = f"nothing is left of {utterance.text!r:.80} once it is normalised"
        return Reject(utterance.key, Reason.EMPTY_TEXT, detail, utterance.source)

    def _existing(
        self, recordings: dict[AudioSource, list[Utterance]], rejects: list[Reject]
    ) -> Iterator[tuple[Any, list[Utterance]]]:
        """Each recording's state and sorted utterances; those of missing files go to `rejects`."""
        path, state = None, None
        while recordings:
            audio, utterances = recordings.popitem()
            utterances.sort(key=_BY_KEY)
            if audio.is_command:
                yield self._state_of_arguments(audio.location), utterances
                continue
            if audio.location != path:  # the members of one tar come together
                path, state = audio.location, self._watch(self._portable(audio))
            if state is not None:
                yield state, utterances
                continue
            detail = f"{audio.location}: no such file"
            rejects.extend(Reject(u.key, Reason.MISSING_FILE, detail, u.source) for u in utterances)

    def _state_of_arguments(self, command: str) -> dict[str, FileState]:
        """A command's output is taken to change with the files that it names."""
        return {path: state for path in files_named(command) if (state := self._watch(path))}

    def _watch(self, path: str) -> FileState:
        if _MAY_BE_STORED.search(path, max(len(path) - 32, 0)):
            self.maybe_stored.add(path)
        return self.watchlist.add(path)

    def _portable(self, audio: AudioSource) -> str:
        """Paths inside the project are relative, so that moving it renames no chunk."""
        if audio.is_command or not audio.location.startswith(self._here):
            return audio.location
        return audio.location.removeprefix(self._here).lstrip(os.sep)

    def _write_chunk(self, decoding: Decoding, groups: list[tuple[Any, list[Utterance]]]) -> Chunk:
        job, utterances = self._job, [utterance for _, group in groups for utterance in group]
        # As plain tuples, which `json` writes without copying them first.
        rows = [(u.key, (self._portable(u.audio), *u.audio[1:]), u.span[:]) for u in utterances]
        states = [[*state.values()] if isinstance(state, dict) else state for state, _ in groups]
        version = [] if all(_is_plain(group[0].audio) for _, group in groups) else ["clock"]
        audio = write_part(job, (decoding, rows), states, job.settings.audio_version, *version)
        if not has_states(job.root, audio):
            self._check_stored(audio)
        write_states(job, audio, [state for state, group in groups for _ in group])
        return Chunk(
            audio,
            write_part(job, [(u.speaker, u.text, u.fields) for u in utterances]),
            write_part(job, [u.source for u in utterances]),
            utterances[0].key,
            len(utterances),
        )
