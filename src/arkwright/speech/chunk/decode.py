"""Decoding a chunk: each recording once, each utterance at every speed."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import xxhash

from arkwright.audio.convert import at_speeds, to_int16
from arkwright.audio.decode import AudioError, Clip, read_clips
from arkwright.audio.encode import encode
from arkwright.audio.quirks import HARMLESS
from arkwright.audio.source import AudioSource, Span
from arkwright.cores import shared_map
from arkwright.hashing import stable_hash
from arkwright.progress import progress
from arkwright.reasons import Reason
from arkwright.speech.chunk.index import (
    INDEX_SUFFIX,
    ChunkIndex,
    Copy,
    Failure,
    Measured,
    kept_path,
)
from arkwright.speech.plan.files import AudioEntry, read_audio
from arkwright.speech.plan.states import confirming, read_states
from arkwright.store.job import Job, changed_meanwhile

_FULL_SCALE = 32767
_PLAIN_WAV_HEADER_BYTES = range(44, 200)


class Accepted(NamedTuple):
    position: int
    copies: dict[float, np.ndarray]
    """Its samples, by speed."""
    rows: list[Copy]
    """In the index, for the packer to complete."""


class ChunkDecoder:
    """Yields a chunk's accepted utterances, and collects its index along the way."""

    def __init__(self, job: Job[Any], audio: str, raw_lists: bool = False) -> None:
        """With `raw_lists`, it also writes the copies that those need."""
        self.decoding, self.entries = read_audio(job.root, audio)
        self._job, self._audio, self._raw_lists = job, audio, raw_lists
        self._states = read_states(job.root, audio)
        self.index = ChunkIndex([], [])

    def utterances(self) -> Iterator[Accepted]:
        clips = progress(self._clips(), "utterances", len(self.entries))
        for position, clip, copies in shared_map(self._converted, clips, _size):
            if isinstance(clip, AudioError):
                self.index.rejected.append(Failure(position, clip.reason, str(clip)))
                continue
            rows = [Copy(speed, len(samples), None) for speed, samples in copies.items()]
            self.index.accepted.append((self._measure(position, clip), rows))
            yield Accepted(position, copies, rows)

    def save_index(self) -> None:
        self._job.write(self._job.beside(INDEX_SUFFIX), self.index.to_json())

    def _clips(self) -> Iterator[tuple[int, Clip | AudioError]]:
        recordings: dict[AudioSource, list[int]] = {}
        first_of_table: dict[str, str] = {}
        for position, entry in enumerate(self.entries):
            recordings.setdefault(entry.source, []).append(position)
            if entry.source.is_cell:
                first_of_table.setdefault(entry.source.location, entry.key)

        def shuffled(positions: list[int]) -> tuple[int, int]:
            """A table's cells come by row, so that each row group is read once."""
            key, source, _ = self.entries[positions[0]]
            key = first_of_table[source.location] if source.is_cell else key
            return stable_hash(self.decoding.seed, "order", key), source.offset

        return chain.from_iterable(map(self._clips_of, sorted(recordings.values(), key=shuffled)))

    def _clips_of(self, positions: list[int]) -> Iterator[tuple[int, Clip | AudioError]]:
        source = self.entries[positions[0]].source
        spans = [self.entries[position].span for position in positions]
        # A copy must fit the limit too, and the slowest is the longest.
        limit = self.decoding.max_seconds * min(self.decoding.speeds)
        try:
            with confirming(source, self._states[positions[0]]):
                for number, clip in read_clips(source, spans, self.decoding.channel, limit):
                    # As a reject it would outlast the file's return, which renames no chunk.
                    if isinstance(clip, AudioError) and clip.reason == Reason.MISSING_FILE:
                        raise changed_meanwhile(source.location, None)
                    yield positions[number], clip
        except OSError as error:
            error.filename = error.filename or source.location  # a failed read names no file
            raise

    def _converted(
        self, found: tuple[int, Clip | AudioError]
    ) -> tuple[int, Clip | AudioError, dict[float, np.ndarray]]:
        position, clip = found
        if isinstance(clip, AudioError):
            return position, clip, {}
        speeds = self.decoding.speeds
        copies = at_speeds(clip.samples, clip.sample_rate, self.decoding.sample_rate, speeds)
        try:
            return position, clip, dict(map(self._long_enough, speeds, copies))
        except AudioError as error:
            return position, error, {}

    def _long_enough(self, speed: float, samples: np.ndarray) -> tuple[float, np.ndarray]:
        rate, least = self.decoding.sample_rate, self.decoding.min_samples
        if len(samples) < least:
            at_speed = "" if speed == 1 else f" at speed {speed}"
            detail = f"lasts {len(samples) / rate:.3f} s{at_speed}, under {least / rate:g} s"
            raise AudioError(detail, Reason.TOO_SHORT)
        return speed, samples

    def _measure(self, position: int, clip: Clip) -> Measured:
        entry, samples = self.entries[position], np.ascontiguousarray(to_int16(clip.samples))
        peak = max(int(samples.max()), -int(samples.min()))
        clipped = 0
        if peak >= _FULL_SCALE:
            clipped = int(np.count_nonzero((samples >= _FULL_SCALE) | (samples <= -_FULL_SCALE)))
        is_kept = not self._trainers_can_read(entry, clip)
        if is_kept and self._raw_lists:
            with self._job.create(kept_path(self._job.root, self._audio, position)) as file:
                file.write(*encode(samples, clip.sample_rate, "wav"))
        return Measured(
            position,
            len(samples) / clip.sample_rate,
            clip.codec,
            clip.sample_rate,
            clip.channels,
            round(peak / 32768, 5),
            clipped,
            xxhash.xxh3_64_hexdigest(samples.data),
            is_kept,
            not is_kept and self._is_kaldi_wav(entry, clip),
            clip.quirks,
            clip.instead_of_mix,
        )

    def _trainers_can_read(self, entry: AudioEntry, clip: Clip) -> bool:
        """A raw list can name only a file and times, and WeNet takes that file's first channel."""
        channel = self.decoding.channel if entry.span.channel is None else entry.span.channel
        return (
            entry.source.is_whole_file
            and entry.source.location.isprintable()
            and (clip.channels == 1 or channel == 0)
            and HARMLESS.issuperset(clip.quirks)
        )

    def _is_kaldi_wav(self, entry: AudioEntry, clip: Clip) -> bool:
        path = entry.source.location
        return (
            (clip.codec, clip.channels, clip.sample_rate) == ("wav", 1, self.decoding.sample_rate)
            and entry.span == Span()
            and not clip.quirks
            and path.lower().endswith(".wav")
            and "|" not in path
            and os.path.getsize(path) - 2 * len(clip.samples) in _PLAIN_WAV_HEADER_BYTES
        )


def _size(found: tuple[int, Clip | AudioError]) -> int:
    return 0 if isinstance(found[1], AudioError) else found[1].samples.nbytes
