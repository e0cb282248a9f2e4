"""One rate, channel count and sample type for a recording whose parts differ."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from arkwright.audio import limits
from arkwright.audio.channels import instead_of_mix, mono
from arkwright.audio.convert import to_float, to_int16
from arkwright.audio.decoders.clock import Jump, ignoring_jumps
from arkwright.audio.errors import AudioError
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Stream, check_format
from arkwright.reasons import Reason


class Block(NamedTuple):
    rate: int
    frames: np.ndarray


def uniform(items: Iterable[Block | Jump], quirks: set[Quirk]) -> Iterator[np.ndarray | Jump]:
    """Every block in the format of the first. Jumps pass through."""
    first = latest = None
    changes = 0
    for form, run in groupby(items, _format):
        if form is None:
            yield from (item for item in run if not isinstance(item, Block))
            continue
        first = first or form
        changes += form != (latest or form)
        latest = form
        blocks = (item.frames for item in run if isinstance(item, Block))
        if form == first:
            yield from blocks
            continue
        if changes > limits.MAX_FORMAT_CHANGES:
            problem = f"the rate or channels change over {limits.MAX_FORMAT_CHANGES:,} times"
            raise AudioError(problem, Reason.OVER_LIMIT)
        check_format(*form[:2])
        quirks.add(Quirk.FORMAT_CHANGES)
        rate, channels, dtype = first
        floats = (_with_channels(to_float(block), channels) for block in blocks)
        for block in floats if form[0] == rate else resampled(floats, form[0], rate, channels):
            yield to_int16(block) if dtype == np.int16 else block


def joined(parts: Iterator[Stream], quirks: set[Quirk]) -> Stream:
    """Files that lie one after another. Each is opened when the one before has been read."""
    first = next(parts)

    def blocks(timed: bool) -> Iterator[Block]:
        for part in chain([first], parts):
            if part is not first:
                quirks.add(Quirk.JOINED)
            for frames in part.timed_blocks if timed and part.timed_blocks else part.blocks:
                yield Block(part.sample_rate, frames)

    plain, timed = (ignoring_jumps(uniform(blocks(it), quirks), quirks) for it in (False, True))
    return first._replace(blocks=plain, timed_blocks=first.timed_blocks and timed)


def resampled(
    blocks: Iterable[np.ndarray], rate: int, target_rate: int, channels: int
) -> Iterator[np.ndarray]:
    import soxr

    resampler = soxr.ResampleStream(rate, target_rate, channels)
    for block in blocks:
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.empty((0, channels), np.float32), last=True)


def _format(item: Block | Jump) -> tuple[int, int, np.dtype] | None:
    return (item.rate, item.frames.shape[1], item.frames.dtype) if isinstance(item, Block) else None


def _with_channels(frames: np.ndarray, channels: int) -> np.ndarray:
    if frames.shape[1] == channels:
        return frames
    alone = instead_of_mix([frames])
    return np.repeat(mono(frames, "mix" if alone is None else alone)[:, None], channels, axis=1)
