"""Drawing the chunks of each archive: one length per archive, and speakers in equal shares."""

import math
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from arkwright.config.egs import EgsOptions
from arkwright.egs.plan_files import DIAGNOSTIC, TRAINING, VALIDATION
from arkwright.egs.selection import Candidate, Selection
from arkwright.hashing import stable_hash

_DIAGNOSTIC_FRAMES = 100_000
# A chunk that is still a repeat after this many draws is left out: its speaker has few others.
_DRAWS = 20


class Allocation(NamedTuple):
    kind: str
    number: int
    frames: int
    chunks: list[tuple[Candidate, int]]
    """Each utterance and first frame, shuffled."""


class _Pool:
    """Utterances to draw from, and how many chunks each label has had."""

    def __init__(self, kind: str, utterances: list[Candidate], seed: int) -> None:
        self._kind, self._seed = kind, seed
        self._utterances = sorted(utterances, key=attrgetter("label", "key"))
        self._labels = np.array([each.label for each in self._utterances])
        self._frames = np.array([each.frames for each in self._utterances])
        self._served = np.zeros(self._labels[-1] + 1, int)
        self.total_frames = int(self._frames.sum())
        firsts = np.unique(self._labels, return_index=True)[1]
        longest = np.sort(np.maximum.reduceat(self._frames, firsts))
        self.length_for_all = int(longest[0])
        self.length_for_most = int(longest[(len(longest) - 1) // 2])

    def draw(self, number: int, length: int, budget: float, limit: int) -> Allocation:
        """About `budget` frames, but one chunk per speaker at least and `limit` frames at most."""
        random = np.random.default_rng(stable_hash(self._seed, self._kind, number)).random
        fitting = np.flatnonzero(self._frames >= length)
        labels, firsts, counts = np.unique(
            self._labels[fitting], return_index=True, return_counts=True
        )
        wanted = min(max(round(budget / length), len(labels)), limit // length)
        # Speakers take turns. The last, partial round goes to those who have had least.
        speakers = np.resize(np.lexsort((random(len(labels)), self._served[labels])), wanted)
        chunks: dict[tuple[int, int], None] = {}
        for _ in range(_DRAWS):
            offsets = (random(len(speakers)) * counts[speakers]).astype(int)
            picks = fitting[firsts[speakers] + offsets]
            starts = (random(len(picks)) * (self._frames[picks] - length + 1)).astype(int)
            repeats = []
            for index, chunk in enumerate(zip(picks.tolist(), starts.tolist(), strict=True)):
                if chunk in chunks:
                    repeats.append(index)
                chunks[chunk] = None
            speakers = speakers[repeats]
        drawn = np.array(list(chunks))[np.argsort(random(len(chunks)), kind="stable")]
        np.add.at(self._served, self._labels[drawn[:, 0]], 1)
        located = [(self._utterances[pick], start) for pick, start in drawn.tolist()]
        return Allocation(self._kind, number, length, located)


def allocate(selection: Selection, options: EgsOptions, seed: int) -> Iterator[Allocation]:
    """The training archives, then those for validation and diagnostics. None is empty."""
    limit = options.frames_per_archive
    pool = _Pool(TRAINING, selection.training, seed)
    frames = pool.total_frames * options.repeats
    count = max(options.min_archives, math.ceil(frames / limit))
    for number, length in enumerate(_training_lengths(pool, count, options, seed), 1):
        yield pool.draw(number, length, frames / count, limit)
    if not selection.heldout:
        return
    pools = [
        _Pool(VALIDATION, selection.heldout, seed),
        _Pool(DIAGNOSTIC, selection.diagnostic, seed),
    ]
    longest = min(options.max_frames, *(pool.length_for_most for pool in pools))
    spaced = np.geomspace(options.min_frames, longest, options.diagnostic_archives)
    # Equal lengths could give one key twice in the joined lists.
    lengths = sorted({round(length) for length in spaced.tolist()})
    for pool in pools:
        for number, length in enumerate(lengths, 1):
            yield pool.draw(number, length, min(pool.total_frames, _DIAGNOSTIC_FRAMES), limit)


def _training_lengths(pool: _Pool, count: int, options: EgsOptions, seed: int) -> list[int]:
    """Uniform lengths that most speakers can fill, one from each equal part of the range."""
    random = np.random.default_rng(stable_hash(seed, "lengths")).random
    choices = min(options.max_frames, pool.length_for_most) - options.min_frames + 1
    shares = (np.arange(count) + random(count)) / count
    lengths = options.min_frames + (shares * choices).astype(int)
    lengths[0] = min(lengths[0], pool.length_for_all)
    return lengths[np.argsort(random(count), kind="stable")].tolist()
