"""Cutting a sorted corpus into chunks at points that its own keys decide."""

from collections.abc import Sequence
from itertools import accumulate

from arkwright.hashing import stable_hash


def cut_points(keys: Sequence[str], weights: Sequence[int], mean_weight: int) -> list[int]:
    """The bounds of chunks, from 0 to `len(keys)`, that weigh `mean_weight` on average.

    A chunk starts at each key whose hash is the lowest within half that weight on either side.
    The choice is local, so an added or removed key rarely moves a bound and never a distant one;
    and no chunk is under half the mean, unless all the keys together are.
    """
    hashes = [stable_hash(key) for key in keys]
    positions = [0, *accumulate(weights)]
    reach, total = mean_weight / 2, positions[-1]
    is_cut = [reach <= position <= total - reach for position in positions[:-1]]
    rising: list[int] = []  # earlier keys that no later one has yet undercut
    for index, value in enumerate(hashes):
        while rising and hashes[rising[-1]] > value:
            undercut = rising.pop()
            if positions[index] - positions[undercut] < reach:
                is_cut[undercut] = False
        if rising and positions[index] - positions[rising[-1]] < reach:
            is_cut[index] = False
        rising.append(index)
    return [0, *(index for index, cut in enumerate(is_cut) if cut), len(keys)] if keys else [0]
