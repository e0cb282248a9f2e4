"""The job that copies one chunk, and where it gets the audio from."""

import os
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from arkwright.audio.decode import decode_bytes
from arkwright.audio.encode import encode
from arkwright.errors import ArkwrightError
from arkwright.export.copies import rows_of
from arkwright.export.copy_plan import read_copy_plan
from arkwright.hashing import file_checksum
from arkwright.manifest.reader import Row
from arkwright.progress import progress
from arkwright.speech.chunk.decode import ChunkDecoder
from arkwright.speech.plan.files import perturbed
from arkwright.store.facts import Decoded
from arkwright.store.job import Job
from arkwright.store.names import EXPORT_PLANS, RECORD_SUFFIX, STORE
from arkwright.store.records import read_record

# These say where the samples are, so no copy is named by them.
_PLACES = ["shard", "audio_offset", "audio_size", "audio_path", "start", "speed"]
_LOSSLESS = {b"RIFF": "wav", b"fLaC": "flac"}


class ChunkAudio:
    def __init__(self, job: Job[Any], audio: str, rows: list[Row]) -> None:
        self._job, self._audio, self.rows = job, audio, rows

    def encoded(self, codec: str) -> Iterator[tuple[Row, bytes]]:
        """Each row in turn, with a file of exactly the samples that its features came from."""
        found = self._from_shards(codec) if self._shard_codec else self._from_sources(codec)
        return zip(self.rows, progress(found, "utterances", len(self.rows)), strict=True)

    @cached_property
    def _shard_codec(self) -> str | None:
        """None unless there are lossless shards."""
        first = self.rows[0]
        return first["shard"] and _LOSSLESS.get(_member(first)[:4])

    def _from_shards(self, codec: str) -> Iterator[bytes]:
        for shard in {row["shard"] for row in self.rows}:
            self._check(self._job.root / STORE / "shards" / os.path.basename(shard))
        for row in self.rows:
            data = _member(row)
            if codec != self._shard_codec:
                data = b"".join(encode(decode_bytes(data).samples, row["sample_rate"], codec))
            yield data

    def _check(self, tar: Path) -> None:
        """Damage that was copied would get a good checksum, and outlast the shard's repair."""
        record = read_record(tar.with_name(tar.name.partition(".")[0] + RECORD_SUFFIX))
        if file_checksum(tar) != record.files[self._job.relative(tar)][1]:
            raise ArkwrightError(f"{tar} is damaged. Delete it and run again.")

    def _from_sources(self, codec: str) -> Iterator[bytes]:
        decoder = ChunkDecoder(self._job, self._audio)
        decoded = (
            (perturbed(decoder.entries[position].key, speed), samples)
            for position, copies, _ in decoder.utterances()
            for speed, samples in copies.items()
        )
        for row in self.rows:
            samples = next((samples for key, samples in decoded if key == row["key"]), None)
            if (
                samples is None
                or decoder.index.accepted[-1][0].audio_hash != row["audio_hash"]
                or len(samples) != row["num_samples"]
            ):
                raise ArkwrightError(
                    f"The source of {row['key']} no longer gives the samples that it gave before. "
                    "Use lossless shards, which keep them."
                )
            yield b"".join(encode(samples, row["sample_rate"], codec))


def _member(row: Row) -> bytes:
    with open(row["shard"], "rb", buffering=0) as file:
        return os.pread(file.fileno(), row["audio_size"], row["audio_offset"])


def copy_chunk(job: Job[Any], exporter: str, name: str) -> None:
    plan = read_copy_plan(job.root / EXPORT_PLANS / f"{exporter}.json")
    planned = {copy.name: copy for copy in plan.copies}[name]
    rows = list(rows_of(job.root / planned.table, [*plan.columns, *_PLACES]))
    import_module(plan.module).copy(job, ChunkAudio(job, planned.audio, rows), **plan.settings)
    seconds = sum(row["num_samples"] / row["sample_rate"] for row in rows)
    job.record.facts = Decoded(audio_seconds=seconds)
