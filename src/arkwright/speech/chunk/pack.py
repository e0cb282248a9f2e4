"""Decoding one chunk into tar shards."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from arkwright.audio.encode import encode
from arkwright.cores import shared_map
from arkwright.formats.tar import archive_end, escape_key, member_header, member_padding
from arkwright.hashing import stable_hash
from arkwright.speech.chunk.decode import Accepted, ChunkDecoder
from arkwright.speech.chunk.early import pass_on
from arkwright.speech.chunk.index import Copy, Placement, shard_suffix
from arkwright.speech.metadata import shard_members, travelling_fields
from arkwright.speech.plan.files import Labels, perturbed, read_labels
from arkwright.store.job import Job
from arkwright.store.output import Output


@dataclass(frozen=True)
class PackSettings:
    codec: Literal["wav", "flac", "opus"]
    utterances: int
    metadata: str
    raw_lists: bool = True


def pack_chunk(job: Job[PackSettings], audio: str, labels: str) -> None:
    decoder = ChunkDecoder(job, audio, job.settings.raw_lists)
    with closing(_packed(job, decoder, read_labels(job.root, labels))) as packed:
        pass_on(job, decoder, packed)
    decoder.save_index()
    job.record.facts = decoder.index.facts


def _packed(
    job: Job[PackSettings], decoder: ChunkDecoder, all_labels: list[Labels]
) -> Generator[tuple[str, np.ndarray], None, None]:
    """Each key and its samples, once they are in a shard."""
    decoding = decoder.decoding
    keys = [perturbed(entry.key, speed) for entry in decoder.entries for speed in decoding.speeds]
    shard_of = deal(keys, job.settings.utterances, decoding.seed)
    settings, rate = job.settings, decoding.sample_rate

    def encoded(it: Accepted) -> tuple[Accepted, list[dict[str, list[Any]]]]:
        own = all_labels[it.position]
        return it, [_members(settings, samples, rate, own, at) for at, samples in it.copies.items()]

    results: Iterator[Any] = map(encoded, decoder.utterances())
    if settings.codec != "wav":
        results = shared_map(encoded, decoder.utterances(), lambda it: 2 * it.rows[0].num_samples)
    with ExitStack() as stack:
        shards: dict[int, Output] = {}
        for (position, samples, rows), copies in results:
            for number, members in enumerate(copies):
                speed, num_samples, _ = rows[number]
                key = perturbed(decoder.entries[position].key, speed)
                shard = shard_of[key]
                if shard not in shards:
                    path = job.beside(shard_suffix(shard))
                    # Without a follower, `extract` may be about to read it.
                    shards[shard] = stack.enter_context(job.create(path, job.follower is not None))
                place = _append(shards[shard], key, members, settings.codec)
                rows[number] = Copy(speed, num_samples, Placement(shard, *place))
                yield key, samples[speed]
        for tar in shards.values():
            tar.write(archive_end(tar.size))


def measure_chunk(job: Job[Any], audio: str, raw_lists: bool = True) -> None:
    """Only find out what a chunk holds, for a run that makes neither shards nor features."""
    decoder = ChunkDecoder(job, audio, raw_lists)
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
    pieces, end, places = [], start, {}
    for suffix, parts in members.items():
        size = sum(map(len, parts))
        header, padding = member_header(f"{stem}.{suffix}", size), member_padding(size)
        places[suffix] = (end + len(header), size)
        pieces += [header, *parts, padding]
        end += len(header) + size + len(padding)
    tar.write(*pieces)
    return start, end - start, *places[codec]
