"""Fetching, measuring and decoding the signal that a sample points to."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby

import numpy as np

from arkwright.audio.decode import Channel, Clip, decode_bytes, read_clip
from arkwright.audio.decoders.detect import open_recording
from arkwright.audio.errors import AudioError
from arkwright.audio.recording import Seekable
from arkwright.audio.source import AudioSource, Span
from arkwright.audio.window import Window, open_window
from arkwright.formats.ark import load_matrix
from arkwright.formats.tar import escape_key, member_header
from arkwright.loader.speech.options import ReadOptions
from arkwright.loader.speech.sample import FILE, MATRIX, MEMBER, Sample, SampleError, blaming
from arkwright.loader.speech.sources.storage import is_url, read_url_range, unreadable

STORED_FRAMES_PER_SECOND = 100
_SHARD_CODECS = ("wav", "flac", "opus")

Fetched = Sample | SampleError


def fetch(samples: Sequence[Sample], options: ReadOptions) -> list[Fetched]:
    """The samples with their members or matrices, which are read file by file and forwards."""
    results: list[Fetched] = list(samples)
    wanted = sorted(
        (sample.kind, sample.path, sample.offset, place)
        for place, sample in enumerate(samples)
        if sample.kind in (MEMBER, MATRIX)
    )
    for (kind, path), entries in groupby(wanted, lambda entry: entry[:2]):
        places = [entry[-1] for entry in entries]
        group = [samples[place] for place in places]
        fetched = map(_with_matrix, group) if kind == MATRIX else _members(path, group, options)
        for place, result in zip(places, fetched, strict=True):
            results[place] = result
    return results


def decode(sample: Sample, channel: Channel) -> Clip:
    with blaming(sample):
        if sample.kind == FILE:
            channel = channel if sample.channel is None else sample.channel
            return read_clip(AudioSource(sample.path, sample.offset), Span(*sample.part), channel)
        return decode_bytes(sample.data, channel)


def with_length(sample: Sample) -> Sample:
    """Fill in an unknown length: from the header, or by decoding if that does not tell."""
    if sample.length:
        return sample
    with blaming(sample):
        if sample.kind == MATRIX:
            return sample._replace(length=len(_matrix(sample)), rate=STORED_FRAMES_PER_SECOND)
    if known := _length_in_header(sample):
        return sample._replace(length=known[0], rate=known[1])
    clip = decode(sample, 0)
    return sample._replace(length=len(clip.samples), rate=clip.sample_rate)


def _length_in_header(sample: Sample) -> tuple[int, int] | None:
    if sample.kind == FILE and sample.part != (0, None):
        return None
    try:
        with ExitStack() as resources:
            if sample.kind == FILE:
                source = AudioSource(sample.path, sample.offset)
                window = resources.enter_context(open_window(source, preload=False))
            else:
                window = Window.of(sample.data)
            recording = open_recording(window, resources, known_complete=False)
    except AudioError:
        return None  # Decoding gives the error, with the file's name.
    if isinstance(recording, Seekable) and recording.length:
        return recording.length, recording.sample_rate
    return None


def _matrix(sample: Sample) -> np.ndarray:
    matrix = load_matrix(sample.part)
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise sample.error("unreadable_features", f"{sample.part} is not a matrix of numbers")
    return matrix.astype(np.float32, copy=False)


def _with_matrix(sample: Sample) -> Fetched:
    try:
        with blaming(sample):
            matrix = _matrix(sample)
    except SampleError as error:
        return error
    if len(matrix) != sample.length:
        problem = f"{sample.part} has {len(matrix)} frames, but {sample.length} are on record"
        return sample.error("unreadable_features", problem)
    return sample._replace(data=matrix)


def _members(shard: str, samples: list[Sample], options: ReadOptions) -> Iterator[Fetched]:
    done = 0
    try:
        blocks = _from_url(shard, samples, options) if is_url(shard) else _from_file(shard, samples)
        for sample, block in zip(samples, blocks, strict=True):
            done += 1
            yield _with_audio(sample, block)
    except SampleError as error:
        for sample in samples[done:]:
            yield SampleError(f"{error} (key {sample.key})", error.reason)


def _from_file(shard: str, samples: list[Sample]) -> Iterator[memoryview]:
    try:
        with open(shard, "rb", buffering=0) as file:
            for sample in samples:
                file.seek(sample.offset)
                yield memoryview(file.read(sample.size))
    except OSError as error:
        raise unreadable(shard, error) from None


def _from_url(url: str, samples: list[Sample], options: ReadOptions) -> Iterator[memoryview]:
    for run in _adjacent(samples):
        start, stop = run[0].offset, run[-1].offset + run[-1].size
        block = memoryview(read_url_range(url, start, stop - start, options))
        for sample in run:
            yield block[sample.offset - start :][: sample.size]


def _adjacent(samples: Iterable[Sample]) -> list[list[Sample]]:
    runs: list[list[Sample]] = []
    for sample in samples:
        if not runs or sample.offset > runs[-1][-1].offset + runs[-1][-1].size:
            runs.append([])
        runs[-1].append(sample)
    return runs


def _with_audio(sample: Sample, block: memoryview) -> Fetched:
    """The member's own header proves that these bytes are this utterance's."""
    offset, size = sample.part
    start, stem = offset - sample.offset, escape_key(sample.key)
    if len(block) < sample.size:
        return sample.error("unreadable_shard", "the shard is cut short")
    for codec in _SHARD_CODECS:
        header = member_header(f"{stem}.{codec}", size)
        if block[max(start - len(header), 0) : start].tobytes() == header:
            return sample._replace(data=block[start : start + size])
    problem = f"no such member is at byte {offset:,}: the shard is damaged or not the manifest's"
    return sample.error("unreadable_shard", problem)
