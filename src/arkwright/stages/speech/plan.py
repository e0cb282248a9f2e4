"""The plan: read the sources, check them, and cut them into chunks. It opens no audio."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from typing import Any

from arkwright.audio.source import AudioSource
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.hashing import digest
from arkwright.reasons import Reason
from arkwright.stages.chunking import cut_points
from arkwright.stages.file_states import FileState
from arkwright.stages.job import Job
from arkwright.stages.speech.command_files import files_named
from arkwright.stages.speech.plan_files import (
    Chunk,
    Decoding,
    SplitPlan,
    index_path,
    part_path,
    perturbed,
    watchlist_path,
)
from arkwright.stages.speech.sources import read_sources
from arkwright.stages.watch import Watchlist
from arkwright.text.normalize import make_normalizer
from arkwright.text.options import TextOptions

_COMPACT_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_BY_KEY = attrgetter("key")


@dataclass
class _Split:
    name: str
    decoding: Decoding
    chunks: dict[int, list[Chunk]] = field(default_factory=dict)
    """By the source's place in the split."""
    rejects: list[str] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)
    """Where each key was read."""
    rejected_places: dict[str, str] = field(default_factory=dict)
    """The same for the keys that a reader rejected."""
    entries: int = 0


def make_plan(job: Job) -> None:
    planner = _Planner(job)
    splits = {
        name: _Split(name, Decoding(*split["decoding"]))
        for name, split in job.settings["splits"].items()
    }
    for name, number, entries in read_sources(job, planner.watchlist.add):
        planner.add_source(splits[name], number, entries)
    index = {}
    for name, split in splits.items():
        _check_rejects_have_own_keys(split)
        _check_copies_have_free_keys(split)
        chunks = [chunk for _, of_source in sorted(split.chunks.items()) for chunk in of_source]
        index[name] = SplitPlan(split.entries, split.decoding.speeds, chunks, split.rejects)
    job.write(index_path(job.root), json.dumps(index))
    job.write(watchlist_path(job.root), planner.watchlist.to_bytes())


class _Planner:
    def __init__(self, job: Job) -> None:
        self.watchlist = Watchlist()
        self._job = job
        self._here = os.getcwd() + os.sep
        text = TextOptions.parse(job.settings["text"])
        for path in text.files():
            self.watchlist.add(path)
        self._normalize = make_normalizer(text)

    def add_source(self, split: _Split, number: int, entries: Iterable[Utterance | Reject]) -> None:
        rejects: list[Reject] = []
        recordings: dict[AudioSource, list[Utterance]] = {}
        for entry in entries:
            split.entries += 1
            if isinstance(entry, Utterance):
                _claim_key(split, entry)
                entry = self._with_clean_text(entry)
            elif entry.reason != Reason.BAD_ENTRY:  # whose key may be only a stand-in
                split.rejected_places[entry.key] = entry.source
            if isinstance(entry, Utterance):
                recordings.setdefault(entry.audio, []).append(entry)
            else:
                rejects.append(entry)
        groups = list(self._existing(recordings, rejects))
        groups.sort(key=lambda group: group[1][0].key)
        bounds = cut_points(
            [utterances[0].key for _, utterances in groups],
            [len(utterances) for _, utterances in groups],
            self._job.settings["chunk_utterances"],
        )
        split.chunks[number] = [
            self._write_chunk(split.decoding, groups[start:end]) for start, end in pairwise(bounds)
        ]
        if rejects:
            split.rejects.append(self._write_part(rejects))

    def _with_clean_text(self, utterance: Utterance) -> Utterance | Reject:
        if utterance.text is None:
            return utterance
        if text := self._normalize(utterance.text):
            utterance.text = text
            return utterance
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
                path, state = audio.location, self.watchlist.add(self._portable(audio))
            if state is not None:
                yield state, utterances
                continue
            detail = f"{audio.location}: no such file"
            rejects.extend(Reject(u.key, Reason.MISSING_FILE, detail, u.source) for u in utterances)

    def _state_of_arguments(self, command: str) -> list[FileState]:
        """A command's output is taken to change with the files that it names."""
        return [state for path in files_named(command) if (state := self.watchlist.add(path))]

    def _portable(self, audio: AudioSource) -> str:
        """Paths inside the project are relative, so that moving it renames no chunk."""
        if audio.is_command or not audio.location.startswith(self._here):
            return audio.location
        return audio.location.removeprefix(self._here).lstrip(os.sep)

    def _write_chunk(self, decoding: Decoding, groups: list[tuple[Any, list[Utterance]]]) -> Chunk:
        utterances = [utterance for _, group in groups for utterance in group]
        # As plain tuples, which `json` writes without copying them first.
        rows = [(u.key, (self._portable(u.audio), *u.audio[1:]), u.span[:]) for u in utterances]
        states = [state for state, _ in groups]
        return Chunk(
            self._write_part((decoding, rows), states, self._job.settings["audio_version"]),
            self._write_part([(u.speaker, u.text, u.fields) for u in utterances]),
            self._write_part([u.source for u in utterances]),
            utterances[0].key,
        )

    def _write_part(self, content: Any, *also_named_by: Any) -> str:
        text = _COMPACT_JSON.encode(content)
        name = digest(text, *also_named_by)
        self._job.write(part_path(self._job.root, name), text)
        return name


def _claim_key(split: _Split, utterance: Utterance) -> None:
    if utterance.key in split.places:
        raise _repeated_key(split, utterance.key, utterance.source)
    split.places[utterance.key] = utterance.source


def _check_rejects_have_own_keys(split: _Split) -> None:
    """Or a key would be both in the outputs and among the rejects."""
    for key, place in split.rejected_places.items():
        if key in split.places:
            raise _repeated_key(split, key, place)


def _repeated_key(split: _Split, key: str, place: str) -> ArkwrightError:
    return ArkwrightError(
        f"Split {split.name} has the key {key} twice: at {split.places[key]} and at {place}. "
        "If these are different sources, give one of them a `prefix`."
    )


def _check_copies_have_free_keys(split: _Split) -> None:
    for prefix in {perturbed("", speed) for speed in split.decoding.speeds} - {""}:
        for key, place in split.places.items():
            if key.startswith(prefix) and (original := key.removeprefix(prefix)) in split.places:
                raise ArkwrightError(
                    f"Split {split.name} has the key {key} at {place}, and speed_perturb would "
                    f"make it again from {split.places[original]}. Remove speed_perturb, or the "
                    "copies that the source already has."
                )
