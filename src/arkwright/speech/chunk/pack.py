"""Decoding one chunk into tar shards."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from arkwright.audio.encode import encode
from arkwright.formats.tar import archive_end, escape_key, member_header, member_padding
from arkwright.hashing import stable_hash
from arkwright.speech.chunk.decode import ChunkDecoder
from arkwright.speech.chunk.index import Placement, shard_suffix
from arkwright.speech.metadata import shard_members, travelling_fields
from arkwright.speech.plan.files import Labels, perturbed, read_labels
from arkwright.store.job import Job
from arkwright.store.output import Output


@dataclass(frozen=True)
class PackSettings:
    codec: Literal["wav", "flac", "opus"]
    utterances: int
    metadata: str


def pack_chunk(job: Job[PackSettings], audio: str, labels: str) -> None:
    decoder = ChunkDecoder(job, audio)
    decoding, all_labels = decoder.decoding, read_labels(job.root, labels)
    keys = [perturbed(entry.key, speed) for entry in decoder.entries for speed in decoding.speeds]
    shard_of = deal(keys, job.settings.utterances, decoding.seed)
    with ExitStack() as stack:
        shards: dict[int, Output] = {}
        for position, copies in decoder.utterances():
            for number, (speed, samples) in enumerate(copies.items()):
                key = perturbed(decoder.entries[position].key, speed)
                shard = shard_of[key]
                if shard not in shards:
                    shards[shard] = stack.enter_context(job.create(job.beside(shard_suffix(shard))))
                members = _members(
                    job.settings, samples, decoding.sample_rate, all_labels[position], speed
                )
                placement = Placement(
                    shard, *_append(shards[shard], key, members, job.settings.codec)
                )
                rows = decoder.latest_copies
                rows[number] = rows[number]._replace(placement=placement)
        for tar in shards.values():
            tar.write(archive_end(tar.size))
    decoder.save_index()
    job.record.facts = decoder.index.facts


def measure_chunk(job: Job[Any], audio: str) -> None:
    """Only find out what a chunk holds, for a run that makes neither shards nor features."""
    decoder = ChunkDecoder(job, audio)
    for _ in decoder.utterances():
        pass
    decoder.save_index()
    job.record.facts = decoder.index.facts


def deal(keys: Sequence[str], most: int, seed: int) -> dict[str, int]:
    """Shuffle `keys` over as few shards as hold at most `most` each."""
    count = math.ceil(len(keys) / most)
    shuffled = sorted(keys, key=lambda key: stable_hash(seed, "shard", key))
    return {key: rank % count for rank, key in enumerate(shuffled)}


def _members(
    settings: PackSettings, samples: np.ndarray, rate: int, labels: Labels, speed: float
) -> dict[str, list[Any]]:
    codec = settings.codec
    members: dict[str, list[Any]] = {} if labels.text is None else {"txt": [labels.text.encode()]}
    members[codec] = encode(samples, rate, codec)
    fields = travelling_fields(labels, settings.metadata, len(samples) / rate, speed)
    return members | {name: [value.encode()] for name, value in shard_members(fields).items()}


def _append(
    tar: Output, key: str, members: dict[str, list[Any]], codec: str
) -> tuple[int, int, int, int]:
    """Write one utterance; return the offset and size of all its members, and of its audio."""
    start, stem = tar.size, escape_key(key)
    places = {}
    for suffix, parts in members.items():
        size = sum(memoryview(part).nbytes for part in parts)
        tar.write(member_header(f"{stem}.{suffix}", size))
        places[suffix] = (tar.size, size)
        tar.write(*parts, member_padding(size))
    return start, tar.size - start, *places[codec]
