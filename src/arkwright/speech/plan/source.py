"""Planning one source: read it, clean its text and cut it into chunks."""

import json
import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, islice, pairwise
from operator import not_
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.audio.source import AudioSource
from arkwright.corpora.carve import carve
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.shared_audio import check_shared_audio
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason
from arkwright.speech.plan.command_files import files_named
from arkwright.speech.plan.cut_points import cut_points
from arkwright.speech.plan.files import (
    COMPACT_JSON,
    Chunk,
    Decoding,
    Plan,
    write_part,
    write_spelt_part,
)
from arkwright.speech.plan.opening import Copies, read_copies
from arkwright.speech.plan.respelling import Recordings, respell
from arkwright.speech.plan.shelf import Shelf
from arkwright.speech.plan.states import has_states, write_states
from arkwright.store.clean import names_in_store
from arkwright.store.facts import Planned
from arkwright.store.job import Job, changed_meanwhile
from arkwright.store.names import STORE
from arkwright.store.watch import Watchlist
from arkwright.text.normalize import make_normalizer
from arkwright.text.options import TextOptions
from arkwright.text.time_limit import SlowPattern

logger = logging.getLogger(__name__)
_STORED_COPY = re.compile(r"[0-9a-f]{16}/\d+\.wav$")
# The others may have a clock, which release 0.1.0 did not follow.
_PLAIN_SUFFIXES = (".wav", ".flac", ".mp3", ".sph", ".aif", ".aiff", ".tar", ".ark")
_BATCH = 10_000
Entries = Iterable[Utterance | Reject]


@dataclass(frozen=True)
class SourceSettings:
    source: dict[str, SourceOptions]
    """By the split that lists it: one, or all that carve from it."""
    decoding: dict[str, Decoding]
    copies: Copies
    text: TextOptions
    seed: int
    chunk_utterances: int
    audio_version: int


def plan_source(
    job: Job[SourceSettings], plan: Path, watchlist: Path, check_stored: Callable[[str], None]
) -> None:
    """`check_stored` gets the name of each chunk whose states are not on record yet."""
    with job.create(watchlist) as watched:
        planner = _Planner(job, Watchlist(watched.write), check_stored)
        portions = _read(job, planner.watchlist.add)
        plans = {split: planner.plan(job.settings.decoding[split], it) for split, it in portions}
        planner.watchlist.flush()
        job.write(plan, json.dumps(plans))
    job.record.facts = Planned(points_into=names_in_store(job.root, planner.maybe_stored))


def _read(job: Job[SourceSettings], watch: Callable[[str], Any]) -> Iterator[tuple[str, Entries]]:
    """Each split, and what it gets from the source."""
    settings = job.settings
    first, options = next(iter(settings.source.items()))
    entries = read_copies(job, options, settings.copies, watch)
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


class _Planner:
    def __init__(
        self, job: Job[SourceSettings], watchlist: Watchlist, check_stored: Callable[[str], None]
    ) -> None:
        self.watchlist = watchlist
        self.maybe_stored: set[str] = set()
        self._job, self._check_stored = job, check_stored
        self._here = os.getcwd() + os.sep
        for path in job.settings.text.files():
            self.watchlist.add(path)
        is_later = any(it.cuts_text for it in job.settings.source.values())
        self._normalize = str.strip if is_later else make_normalizer(job.settings.text)

    def plan(self, decoding: Decoding, entries: Entries) -> Plan:
        """It has two parts of rejects: the reader's, then those of utterances that were read."""
        job, unread, unusable = self._job, list[Reject](), list[Reject]()
        # Beside the results, as the system's temporary folder may be small or in memory.
        with tempfile.TemporaryFile(dir=job.root / STORE) as file:
            shelf, is_plain = Shelf(file), bytearray()
            missing = self._shelve(self._usable(entries, unread, unusable), shelf, is_plain)
            rows = len(shelf.keys) + sum(map(len, missing.values()))
            count = rows + len(unread) + len(unusable)
            options = next(iter(job.settings.source.values()))
            check_shared_audio(chain(shelf.sharing_a_recording(), missing.values()), rows, options)
            found = respell(missing, shelf.of_recording, unusable, self.watchlist.add)
            shelf.keep_later_ones_apart()  # as the names of stored chunks have it
            if gone := self._shelve(found, shelf, is_plain):
                raise changed_meanwhile(next(iter(gone)).location, None)
            chunks = list(self._write_chunks(decoding, shelf, np.frombuffer(is_plain, bool)))
        rejects = [write_part(job, part) for part in (unread, unusable)]
        return Plan(count, decoding.speeds, chunks, rejects)

    def _usable(
        self, entries: Entries, unread: list[Reject], unusable: list[Reject]
    ) -> Iterator[Utterance]:
        for entry in entries:
            if isinstance(entry, Reject):
                unread.append(entry)
            elif reject := self._clean_text(entry):
                unusable.append(reject)
            else:
                yield entry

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

    def _shelve(
        self, utterances: Iterable[Utterance], shelf: Shelf, is_plain: bytearray
    ) -> Recordings:
        """Return those whose files are missing."""
        missing = Recordings()
        state_of_command = lru_cache(_BATCH)(self._state_of_arguments)
        for (batch, locations), files in self.watchlist.add_ahead(self._batches(iter(utterances))):
            self._note_stored(files)
            states = [
                state_of_command(location) if it.audio.is_command else files.get(location, "null")
                for it, location in zip(batch, locations, strict=True)
            ]
            if "null" in states:
                is_there = [state != "null" for state in states]
                for utterance in compress(batch, map(not_, is_there)):
                    missing.setdefault(utterance.audio, []).append(utterance)
                batch, locations = [*compress(batch, is_there)], [*compress(locations, is_there)]
                states = [*compress(states, is_there)]
            shelf.add(batch, locations, states)
            is_plain.extend(
                it.audio.is_command or it.audio.location.lower().endswith(_PLAIN_SUFFIXES)
                for it in batch
            )
        return missing

    def _batches(
        self, utterances: Iterator[Utterance]
    ) -> Iterator[tuple[tuple[list[Utterance], list[str]], list[str]]]:
        """Utterances and their locations, and those of the locations that are files."""
        while batch := list(islice(utterances, _BATCH)):
            locations = [self._portable(it.audio) for it in batch]
            is_file = (not it.audio.is_command for it in batch)
            yield (batch, locations), list(compress(locations, is_file))

    def _state_of_arguments(self, command: str) -> str:
        """A command's output is taken to change with the files that it names."""
        self._note_stored(paths := files_named(command))
        return json.dumps({path: state for path in paths if (state := self.watchlist.add(path))})

    def _note_stored(self, paths: Iterable[str]) -> None:
        """A shard or a copy of audio, as in a subset of our lists. Resolving all would be slow."""
        self.maybe_stored.update(
            path
            for path in paths
            if path.endswith(".tar")
            or (path.rpartition("/")[2][:-4].isdigit() and _STORED_COPY.search(path))
        )

    def _portable(self, audio: AudioSource) -> str:
        """Paths inside the project are relative, so that moving it renames no chunk."""
        if audio.is_command or not audio.location.startswith(self._here):
            return audio.location
        return audio.location.removeprefix(self._here).lstrip(os.sep)

    def _write_chunks(
        self, decoding: Decoding, shelf: Shelf, is_plain: np.ndarray
    ) -> Iterator[Chunk]:
        job, (numbers, bounds) = self._job, shelf.order()
        first_keys = map(shelf.keys.__getitem__, numbers[bounds[:-1]].data)
        cuts = cut_points(first_keys, np.diff(bounds), job.settings.chunk_utterances)
        for first, last in pairwise(cuts):
            starts = bounds[first : last + 1]
            own = numbers[starts[0] : starts[-1]]
            rows = shelf.read(own)
            # A recording's state, once for each.
            states = [rows.states[at] for at in (starts[:-1] - starts[0]).tolist()]
            naming = [
                COMPACT_JSON.encode([*json.loads(it).values()]) if it[0] == "{" else it
                for it in states
            ]
            version = [str(job.settings.audio_version), *['"clock"'] * (not is_plain[own].all())]
            content = _as_list([COMPACT_JSON.encode(decoding), _as_list(rows.audio)])
            audio = write_spelt_part(job, content, _as_list(naming), *version)
            if not has_states(job.root, audio):
                self._check_stored(audio)
            write_states(job, audio, np.array(states, object).repeat(np.diff(starts)))
            labels, sources = (write_spelt_part(job, _as_list(it)) for it in rows[1:3])
            yield Chunk(audio, labels, sources, shelf.keys[own[0]], len(own))


def _as_list(values: list[str]) -> str:
    return f"[{','.join(values)}]"
