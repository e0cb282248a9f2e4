"""A source's utterances on disk, while they are put in order. Memory holds little but keys."""

import json
import os
import secrets
from collections.abc import Iterator
from itertools import repeat
from json.encoder import encode_basestring_ascii as quoted
from typing import IO, Any, NamedTuple

import numpy as np
import xxhash

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.utterance import WHOLE_RECORDING, Utterance
from arkwright.speech.plan.files import COMPACT_JSON
from arkwright.speech.plan.row_groups import RowGroups

_LINES = 4


class Shelved(NamedTuple):
    """Some utterances' values as JSON, spelt as in a plan's parts."""

    audio: list[str]
    labels: list[str]
    sources: list[str]
    states: list[str]


class Order(NamedTuple):
    """Recordings by their first keys, and each one's utterances by key. A row group is one."""

    numbers: np.ndarray
    bounds: np.ndarray
    """Where in `numbers` each recording starts, and the last one ends."""


class Shelf:
    """Utterances are numbered as they come."""

    def __init__(self, file: IO[bytes]) -> None:
        self.keys: list[str] = []
        self._file, self._size, self._round = file, 0, 0
        self._ends, self._recordings = bytearray(8), bytearray()
        self._row_groups = RowGroups()
        self._index: tuple[np.ndarray, np.ndarray] | None = None

    def keep_later_ones_apart(self) -> None:
        """From now on, a recording is not joined with the same one among the earlier utterances."""
        self._round += 1

    def add(self, utterances: list[Utterance], locations: list[str], states: list[str]) -> None:
        """`locations` are as the plan spells them, and `states` are JSON."""
        if not utterances:
            return
        lines, identities = list[str](), list[bytes]()
        fields = _each_as_json([it.fields for it in utterances])
        for it, location, own, state in zip(utterances, locations, fields, states, strict=True):
            given, offset, size, is_command = it.audio
            is_file = not offset and size is None and not is_command
            part = _WHOLE_FILE if is_file else _plain_json(offset, size, is_command)
            if not is_file and it.audio.is_cell:
                self._row_groups.add(len(self.keys) + len(lines), it.audio)
            span = _WHOLE_SPAN if it.span is WHOLE_RECORDING else _plain_json(*it.span)
            speaker = "null" if it.speaker is None else quoted(it.speaker)
            text = "null" if it.text is None else quoted(it.text)
            lines.append(
                f"[{quoted(it.key)},[{quoted(location)},{part}],[{span}]]\n"
                f"[{speaker},{text},{own}]\n{quoted(it.source)}\n{state}\n"
            )
            identities.append(f"{part} {given}".encode("utf-8", "surrogatepass"))
        data = "".join(lines).encode()
        line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
        self._ends += (self._size + line_ends[_LINES - 1 :: _LINES]).astype(np.int64).tobytes()
        self._size += self._file.write(data)
        self._file.flush()
        self._recordings += b"".join(map(xxhash.xxh3_128_digest, identities, repeat(self._round)))
        self.keys += [it.key for it in utterances]
        self._index = None

    def read(self, numbers: np.ndarray) -> Shelved:
        ends, breaks = np.frombuffer(self._ends, np.int64), np.flatnonzero(np.diff(numbers) != 1)
        starts = ends[numbers[np.append(0, breaks + 1)]]
        sizes = ends[numbers[np.append(breaks, -1)] + 1] - starts
        runs = zip(sizes.tolist(), starts.tolist(), strict=True)
        data = b"".join([os.pread(self._file.fileno(), *run) for run in runs])
        if len(data) != sizes.sum():
            raise OSError(f"read {len(data):,} of {sizes.sum():,} bytes of a temporary file")
        lines = data.decode().split("\n")[:-1]
        return Shelved(*(lines[at::_LINES] for at in range(_LINES)))

    def utterances(self, numbers: np.ndarray) -> list[Utterance]:
        parts = (json.loads(f"[{','.join(part)}]") for part in self.read(numbers)[:3])
        return [
            Utterance(key, AudioSource(*audio), text, speaker, source, Span(*span), fields)
            for (key, audio, span), (speaker, text, fields), source in zip(*parts, strict=True)
        ]

    def of_recording(self, audio: AudioSource) -> list[Utterance]:
        numbers, identities = self._by_recording()
        identity = f"{_plain_json(*audio[1:])} {audio.location}".encode("utf-8", "surrogatepass")
        wanted = np.frombuffer(xxhash.xxh3_128_digest(identity, self._round), np.uint64)
        start, end = (identities[0].searchsorted(wanted[0], side) for side in ("left", "right"))
        found = numbers[start:end][identities[1, start:end] == wanted[1]]
        return self.utterances(found) if len(found) else []

    def sharing_a_recording(self) -> Iterator[list[Utterance]]:
        """Those of each recording that has several, in the order of their coming."""
        numbers, bounds = self._by_recording()[0], self._recording_bounds()
        several = np.flatnonzero(np.diff(bounds) > 1)
        for at in several[numbers[bounds[several]].argsort()]:
            yield self.utterances(numbers[bounds[at] : bounds[at + 1]])

    def order(self) -> Order:
        if not self.keys:
            return Order(np.zeros(0, np.int64), np.zeros(1, np.int64))
        numbers, bounds = self._by_recording()[0].astype(np.int32), self._recording_bounds()
        # The plan's memory peaks here. `sorted` would make an object of each number.
        self._index = None
        by_key = np.array(self.keys, object).argsort(kind="stable").astype(np.int32)
        ranks, firsts = np.empty_like(by_key), np.empty_like(by_key)
        ranks[by_key] = np.arange(len(by_key), dtype=np.int32)
        firsts[numbers] = np.minimum.reduceat(ranks[numbers], bounds[:-1]).repeat(np.diff(bounds))
        del ranks, numbers
        by_key = self._row_groups.join(firsts, by_key)
        ordered = by_key[firsts[by_key].argsort(kind="stable")]
        changes = np.flatnonzero(np.diff(firsts[ordered])) + 1
        return Order(ordered.astype(np.int64), np.concatenate([[0], changes, [len(ordered)]]))

    def _by_recording(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, with each recording's together, and the two halves of their identities."""
        if self._index is None:
            identities = np.frombuffer(self._recordings, np.uint64).reshape(-1, 2).T
            numbers = identities[0].argsort(kind="stable")
            self._index = numbers, identities.take(numbers, axis=1)
        return self._index

    def _recording_bounds(self) -> np.ndarray:
        identities = self._by_recording()[1]
        changes = np.flatnonzero((identities[:, 1:] != identities[:, :-1]).any(axis=0)) + 1
        return np.concatenate([[0], changes, [len(self.keys)]])


# These spell as `json` does, without a call of its encoder for each value.
def _plain_json(first: float, second: float | None, third: int | None) -> str:
    return f"{first},{second},{third}".replace("None", "null").lower()


_WHOLE_FILE, _WHOLE_SPAN = _plain_json(0, None, False), _plain_json(*WHOLE_RECORDING)


def _each_as_json(values: list[Any]) -> list[str]:
    mark = secrets.token_hex(8)
    marked = [mark] * (2 * len(values) - 1)
    marked[::2] = values
    return COMPACT_JSON.encode(marked)[1:-1].split(f',"{mark}",')
