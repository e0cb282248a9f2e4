"""Share an epoch's batches among ranks so that all take the same number of steps."""

from typing import NamedTuple

import numpy as np

from arkwright.loader.batching import Batches


class Share(NamedTuple):
    """One rank's part of an epoch."""

    batches: Batches
    repeats: int = 0
    """Items served a second time, over all ranks, to even out the steps."""
    left_out: int = 0
    """Items of this rank for which an epoch of a set length has no step."""


def deal_in_turn(batches: Batches, rank: int, world_size: int) -> Share:
    """Ranks take batches in turn; the last step is filled with the batches just before it."""
    total = len(batches)
    missing = -total % world_size
    repeated = (total - 1 - np.arange(missing)) % max(total, 1)
    dealt = np.concatenate([np.arange(total), repeated])
    return Share(batches.take(dealt[rank::world_size]), int(batches.sizes[repeated].sum()))


def deal_in_runs(batches: Batches, rank: int, world_size: int) -> Share:
    """Each rank takes one run of neighbouring batches, and so reads its own part of the files.

    A run that is one batch short also takes the batch that follows it.
    """
    total = len(batches)
    steps = -(-total // world_size)
    firsts = np.arange(world_size) * total // world_size
    dealt = firsts[:, None] + np.arange(steps)
    sizes = batches.sizes
    return Share(batches.take(dealt[rank]), int(sizes[dealt].sum() - sizes.sum()))


def split_steps(steps: Batches, rank: int, world_size: int) -> Share:
    """Cut each of `steps`, a run of neighbours for all ranks together, into a batch per rank.

    Make `steps` with `world_size` times the batch size. A short step is cut evenly, and items are
    repeated only where it has fewer of them than there are ranks.
    """
    sizes = steps.sizes
    starts = steps.starts + sizes * rank // world_size
    stops = np.maximum(steps.starts + sizes * (rank + 1) // world_size, starts + 1)
    return Share(Batches(steps.items, starts, stops), int(np.maximum(world_size - sizes, 0).sum()))


def fit_steps(share: Share, steps: int) -> Share:
    """Give a share exactly `steps` batches, none larger than it was.

    Too few become enough by halving the largest, and only then by repeating. Of too many, the
    last are left out.
    """
    batches = share.batches
    if len(batches) >= steps or not len(batches):
        left_out = int(batches.sizes[steps:].sum())
        return Share(batches.take(slice(steps)), share.repeats, left_out)
    while len(batches) < steps and batches.sizes.max() > 1:
        sizes = batches.sizes
        largest = np.argsort(-sizes, kind="stable")[: steps - len(batches)]
        halved = largest[sizes[largest] > 1]
        middles = batches.starts[halved] + sizes[halved] // 2
        starts = np.insert(batches.starts, halved + 1, middles)
        batches = Batches(batches.items, starts, np.insert(batches.stops, halved, middles))
    return Share(
        batches.take(np.arange(steps) % len(batches)), share.repeats + steps - len(batches)
    )
