"""One JSON file of recordings and their segments, as GigaSpeech and WenetSpeech have."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from arkwright.audio.source import AudioSource
from arkwright.corpora.locate import AudioLocator
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry, Reject, Utterance
from arkwright.corpora.values import BadEntry, SpanParser, as_text
from arkwright.errors import ArkwrightError
from arkwright.formats.jsonfile import read_members
from arkwright.formats.textfile import read_blocks
from arkwright.reasons import Reason

logger = logging.getLogger(__name__)
MAX_RECORDING_LENGTH = 32 << 20
"""In characters, with its segments."""
_SEGMENTS_TO_TRY = 100_000
_Item = dict[str, Any]


class Dialect(NamedTuple):
    format: str
    file: str
    text: str
    """The name of a segment's transcript."""
    training: tuple[str, ...]
    """The subsets, of which each holds the next."""
    held_out: tuple[str, ...]
    tidy: Callable[[str], str] = str
    """May raise BadEntry."""


def read_segments(source: Source, dialect: Dialect) -> Iterator[Entry]:
    path = source.find(
        lambda name: name.removesuffix(".gz") == dialect.file,
        dialect.file,
        lambda name: name.removesuffix(".gz").endswith(".json"),
    )
    source.watch(path)
    return _Reader(source, path, dialect).entries()


def _recordings(path: str, encoding: str | None) -> Iterator[tuple[int, str | None, Any]]:
    return read_members(path, encoding, "keyed", "audios", MAX_RECORDING_LENGTH)


def _subset_name(written: str) -> str:
    return written.strip("{} ").upper()


@lru_cache(maxsize=256)
def _subset_names(*written: str) -> frozenset[str]:
    return frozenset(map(_subset_name, written))


def _subsets(segment: _Item) -> frozenset[str]:
    names = segment.get("subsets") or []
    try:
        return _subset_names(*(names if type(names) is list else [names]))
    except (AttributeError, TypeError):
        raise BadEntry(f"`subsets` must be a list of names, not {names!r:.60}") from None


class _Reader:
    def __init__(self, source: Source, path: str, dialect: Dialect) -> None:
        self._source, self._path, self._dialect = source, path, dialect
        self._wanted = source.options.subset and _subset_name(source.options.subset)
        self._locator = AudioLocator(source, path, os.path.dirname(path) or ".")
        self._spans = SpanParser()
        self._seen: set[str] = set()
        self._in_no_subset = Counter[str]()

    def entries(self) -> Iterator[Entry]:
        number = 0
        for number, _, recording in _recordings(self._path, self._source.options.encoding):
            yield from self._of_recording(recording, f"{self._path}#{number}")
        if not number:
            raise ArkwrightError(f"{self._path}: has no list `audios` of recordings")
        if self._wanted and self._wanted not in self._seen:
            raise ArkwrightError(
                f"{self._path}: no segment is in the subset {self._wanted}; it has "
                f"{', '.join(sorted(self._seen)) or 'no subsets'}"
            )
        if self._in_no_subset:
            counts = " and ".join(f"{n:,} {what}" for what, n in self._in_no_subset.items())
            logger.warning(f"{self._path}: {counts} are in no subset, and were left out.")

    def _of_recording(self, recording: Any, place: str) -> Iterator[Entry]:
        if type(recording) is not dict or type(recording.get("segments") or []) is not list:
            yield Reject("", Reason.BAD_ENTRY, "not an object with a list of `segments`", place)
        elif recording.get("segments"):
            audio = self._audio(recording, place)
            for number, segment in enumerate(recording["segments"], 1):
                if entry := self._entry(recording, audio, segment, f"{place}.{number}"):
                    yield entry
        elif self._wanted:
            self._in_no_subset["recordings without segments"] += 1
        else:
            key = str(recording.get("aid") or "")
            yield Reject(key, Reason.NO_TRANSCRIPT, "the recording has no segments", place)

    def _audio(self, recording: _Item, place: str) -> AudioSource | BadEntry:
        try:
            return self._locator.audio(as_text(recording.get("path"), "path") or "", place)
        except BadEntry as fault:
            return fault

    def _entry(
        self, recording: _Item, audio: AudioSource | BadEntry, segment: Any, place: str
    ) -> Entry | None:
        key, get = "", segment.get if type(segment) is dict else None
        try:
            if get is None:
                raise BadEntry("the segment is not a JSON object")
            key = as_text(get("sid"), "sid") or ""
            if not self._is_wanted(segment):
                return None
            if not key:
                raise BadEntry("the segment has no `sid`")
            if isinstance(audio, BadEntry):
                return audio.reject(key, place)
            span = self._spans.parse(place, get("begin_time"), get("end_time"))
            if span.end is None:
                raise BadEntry("it needs a `begin_time` and an `end_time`", Reason.BAD_SEGMENT)
            text = as_text(get(self._dialect.text), "transcript")
            text = text and self._dialect.tidy(text)
            speaker = as_text(get("speaker"), "speaker")
        except BadEntry as fault:
            return fault.reject(key, place)
        speaker = None if speaker == "N/A" else speaker
        given = {
            "speaker": speaker,
            "confidence": get("confidence"),
            "category": recording.get("category"),
        }
        fields = {name: it for name, it in given.items() if it not in (None, "", "N/A")}
        return Utterance(key, audio, text, speaker, place, span, fields or None)

    def _is_wanted(self, segment: _Item) -> bool:
        subsets = _subsets(segment)
        if not self._wanted:
            if subsets:
                names = ", ".join((*self._dialect.training, *self._dialect.held_out))
                raise ArkwrightError(f"{self._path}: choose a `subset`, such as one of {names}")
            return True
        if not subsets:
            self._in_no_subset["segments"] += 1
        self._seen.update(subsets)
        return self._wanted in subsets


def recognise_segments(tree: Tree, dialect: Dialect) -> list[Proposal]:
    def is_candidate(name: str) -> bool:
        return dialect.format in name.lower() and name.removesuffix(".gz").endswith(".json")

    path = next(filter(_lists_audios, files_in(tree, is_candidate)), None)
    if path is None:
        return []
    source, reads = {"format": dialect.format, "path": path}, [_beside(path, "audio")]
    present, is_whole = _sample(path)
    if is_whole and not present:
        return [Proposal(source, is_packed=True, reads=reads)]
    # The file is the same whichever subset was downloaded.
    offered = [name for name in dialect.training if name in present or not present]
    chosen = sorted(offered, key=lambda name: -present.get(name, 0))[:1]
    notes = [
        f"{path}: `subset: {name}` is the largest for training whose audio seems to be here. "
        f"The others are {', '.join(it for it in dialect.training if it != name)}."
        for name in chosen
    ]
    splits = dict.fromkeys(chosen, "train")
    splits |= {it: it.lower() for it in dialect.held_out if it in present or not is_whole}
    return [
        Proposal(source | {"subset": subset}, split, True, reads, notes)
        for subset, split in splits.items()
    ]


def _beside(path: str, name: str) -> str:
    return os.path.join(os.path.dirname(path), name)


def _lists_audios(path: str) -> bool:
    with suppress(ArkwrightError):
        return re.search(r'"audios"\s*:\s*\[', next(read_blocks(path, "latin-1"), "")) is not None
    return False


def _sample(path: str) -> tuple[dict[str, float], bool]:
    """The share of each subset's first recordings that is on disk, and whether that was all."""
    listed, there, segments = Counter[str](), Counter[str](), 0
    # The run reports what is wrong with the file.
    with suppress(ArkwrightError):
        for _, _, recording in _recordings(path, None):
            with suppress(BadEntry, AttributeError, KeyError, TypeError):
                subsets = {name for it in recording["segments"] for name in _subsets(it)}
                listed.update(subsets)
                there.update(subsets if os.path.exists(_beside(path, recording["path"])) else ())
                segments += len(recording["segments"])
            if segments >= _SEGMENTS_TO_TRY:
                break
    # A few lost files do not make a smaller subset the better choice.
    shares = {name: round(there[name] / count, 1) for name, count in listed.items()}
    return shares, segments < _SEGMENTS_TO_TRY
