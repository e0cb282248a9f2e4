"""Cutting a sorted corpus into chunks at points that its own keys decide."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import numpy.typing as npt
import xxhash


def cut_points(keys: Iterable[str], weights: npt.ArrayLike, mean_weight: int) -> list[int]:
    """The bounds of chunks, from 0 to the number of keys, that weigh `mean_weight` on average.

    A chunk starts at each key whose hash is the lowest within half that weight on either side.
    The choice is local, so an added or removed key rarely moves a bound and never a distant one;
    and no chunk is under half the mean, unless all the keys together are.
    """
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, keys)), np.uint64)
    if not len(hashes):
        return [0]
    positions = np.append(0, np.cumsum(weights))
    positions, total, reach = positions[:-1], positions[-1], math.ceil(mean_weight / 2)
    # Only the lowest hash of a stretch can be the lowest within reach.
    stretches = [0, *(np.flatnonzero(np.diff(positions // reach)) + 1).tolist(), len(hashes)]
    cuts = []
    for start, end in pairwise(stretches):
        lowest = start + hashes[start:end].argmin()
        position = positions[lowest]
        first, last = positions.searchsorted([position - reach + 1, position + reach])
        if reach <= position <= total - reach and first + hashes[first:last].argmin() == lowest:
            cuts.append(int(lowest))
    return [0, *cuts, len(hashes)]
