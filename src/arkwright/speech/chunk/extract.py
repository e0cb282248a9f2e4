"""Features and CMVN sums of one chunk."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.audio.decode import decode_bytes
from arkwright.audio.encode import wav_header
from arkwright.errors import ArkwrightError
from arkwright.features.engines import make_engine
from arkwright.features.options import FeatureOptions
from arkwright.formats.ark import matrix_parts
from arkwright.progress import progress
from arkwright.speech.chunk.decode import ChunkDecoder
from arkwright.speech.chunk.feature_files import ARK_SUFFIX, ROWS_SUFFIX, SUMS_SUFFIX
from arkwright.speech.chunk.index import ChunkIndex, read_index, shard_path
from arkwright.speech.plan.files import Decoding, perturbed
from arkwright.store.facts import Extracted
from arkwright.store.job import Job

Samples = Iterator[tuple[str, np.ndarray]]
"""Keys, each with its samples."""


@dataclass(frozen=True)
class ExtractSettings:
    options: FeatureOptions
    keep: bool
    compress: bool
    is_first: bool
    """No job decodes the chunk before this one, so it writes the index."""
    raw_lists: bool = True
    """Of the first job, which writes the copies that they need."""


def extract_chunk(job: Job[ExtractSettings], audio: str, shards: list[Path]) -> None:
    """`shards` holds the record of the chunk's lossless shards, if it has any."""
    settings = job.settings
    decoder = ChunkDecoder(job, audio, settings.is_first and settings.raw_lists)
    index = read_index(shards[0]) if shards else None
    utterances = _from_shards(decoder, shards[0], index) if index else _from_sources(decoder)
    write_features(job, decoder.decoding, utterances, index or decoder.index)
    if settings.is_first:
        decoder.save_index()


def write_features(
    job: Job[ExtractSettings], decoding: Decoding, utterances: Samples, index: ChunkIndex
) -> None:
    """`index` need only be complete once `utterances` have ended."""
    settings, options = job.settings, job.settings.options
    engine = make_engine(options, decoding.sample_rate, decoding.seed)
    rows, total = [], np.zeros((2, options.dim + 1))

    def finish(key: str, matrix: np.ndarray) -> tuple[str, int, np.ndarray, Sequence[Any]]:
        parts = matrix_parts(matrix, settings.compress) if settings.keep else ()
        return key, len(matrix), engine.statistics(matrix), parts

    with (
        job.create(job.beside(ARK_SUFFIX), is_bulk=True) if settings.keep else nullcontext() as ark,
        job.create(job.beside(SUMS_SUFFIX)) as all_sums,
    ):
        for key, frames, sums, parts in engine.map(finish, utterances):
            total += sums
            all_sums.write(sums)
            name = f"{key} ".encode()
            rows.append((key, frames, 0 if ark is None else ark.size + len(name)))
            if ark is not None:
                ark.write(name, *parts)
    job.write(job.beside(ROWS_SUFFIX), json.dumps(rows))
    job.record.facts = Extracted(sums=total.tolist(), **index.facts)


def _from_sources(decoder: ChunkDecoder) -> Samples:
    for position, copies, _ in decoder.utterances():
        for speed, samples in copies.items():
            yield perturbed(decoder.entries[position].key, speed), samples


def _from_shards(decoder: ChunkDecoder, record: Path, index: ChunkIndex) -> Samples:
    """The same keys, samples and order as from the sources."""
    accepted, rate = index.accepted, decoder.decoding.sample_rate
    tar_of = cache(lambda shard: str(shard_path(record, shard)))
    for measured, copies in progress(accepted, "utterances", len(accepted)):
        for speed, num_samples, placement in copies:
            assert placement is not None
            key = perturbed(decoder.entries[measured.position].key, speed)
            tar = os.open(tar_of(placement.shard), os.O_RDONLY)
            try:
                data = os.pread(tar, placement.audio_size, placement.audio_offset)
            finally:
                os.close(tar)
            samples = _samples(data, wav_header(num_samples, rate))
            if samples is None or len(samples) != num_samples:
                problem = f"is damaged at {key}. Delete it and run again."
                raise ArkwrightError(f"{tar_of(placement.shard)} {problem}")
            yield key, samples


def _samples(data: bytes, header_if_wav: bytes) -> np.ndarray | None:
    if data.startswith(header_if_wav) and len(data) % 2 == 0:
        return np.frombuffer(data, "<i2", offset=len(header_if_wav))
    try:
        return decode_bytes(data).samples
    except ArkwrightError:
        return None
