"""Pairing the equal units of two long sequences, in order and in about linear time.

Phrases that occur once on each side are paired first. They divide the rest into short stretches, in
which shorter phrases are unique. Unlike a least edit distance, this does not scatter a sentence
over a long passage that only one side has.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice

from rapidfuzz.distance import Levenshtein

# In units. Six are a phrase of words, but only one word of Thai.
_PHRASE_LENGTHS = (16, 6, 3, 2, 1)

Block = tuple[int, int, int]


def equal_blocks(written: Sequence[str], heard: Sequence[str]) -> list[Block]:
    """Each block's start on either side, and its length. Blocks do not touch on both sides."""
    numbers: dict[str, int] = {}
    a, b = ([numbers.setdefault(unit, len(numbers)) for unit in side] for side in (written, heard))
    blocks: list[Block] = []
    for i, j, length in _pair(a, b, 0, 0, _PHRASE_LENGTHS):
        if blocks and (i - blocks[-1][0]) == (j - blocks[-1][1]) == blocks[-1][2]:
            blocks[-1] = (*blocks[-1][:2], blocks[-1][2] + length)
        elif length:
            blocks.append((i, j, length))
    return blocks


def _pair(a: list[int], b: list[int], i: int, j: int, lengths: Sequence[int]) -> Iterator[Block]:
    """`i` and `j` are the places of `a` and `b` in the whole."""
    if not a or not b or not lengths:
        return
    x = y = 0
    for next_x, next_y, size in [*_phrase_blocks(a, b, lengths[0]), (len(a), len(b), 0)]:
        # Blocks grow into the stretch between them, but the recording's own ends are no evidence.
        head = tail = 0
        room = min(next_x - x, next_y - y)
        while size and tail < room and a[next_x - tail - 1] == b[next_y - tail - 1]:
            tail += 1
        while x and head < room - tail and a[x + head] == b[y + head]:
            head += 1
        if head:
            yield i + x, j + y, head
        x, y = x + head, y + head
        yield from _pair(a[x : next_x - tail], b[y : next_y - tail], i + x, j + y, lengths[1:])
        if size:
            yield i + next_x - tail, j + next_y - tail, size + tail
        x, y = next_x + size, next_y + size


def _phrase_blocks(a: list[int], b: list[int], length: int) -> list[Block]:
    if min(len(a), len(b)) < length:
        return []
    in_a, in_b = _places(a, length), _places(b, length)
    unique = [(x, y) for it, x in in_a.items() if x >= 0 and (y := in_b.get(it, -1)) >= 0]
    blocks: list[Block] = []
    for x, y in _longest_rising(unique) or _repeated_pairs(a, b, length, in_a.keys() & in_b):
        last_x, last_y, size = blocks[-1] if blocks else (0, 0, 0)
        if blocks and x - last_x == y - last_y <= size:
            blocks[-1] = last_x, last_y, x + length - last_x
        elif x >= last_x + size and y >= last_y + size:
            blocks.append((x, y, length))
    return blocks


def _phrases(units: list[int], length: int) -> Iterator[int]:
    """A hash of 64 bits for each."""
    return map(hash, zip(*(islice(units, n, None) for n in range(length)), strict=False))


def _places(units: list[int], length: int) -> dict[int, int]:
    """Where each phrase is, in order, or -1 if it is repeated."""
    places: dict[int, int] = {}
    for place, phrase in enumerate(_phrases(units, length)):
        places[phrase] = -1 if phrase in places else place
    return places


def _repeated_pairs(
    a: list[int], b: list[int], length: int, common: set[int]
) -> Iterator[tuple[int, int]]:
    """For a stretch where all that is common is repeated, as in a drill or a chant."""
    if not common:
        return
    numbers = {phrase: number for number, phrase in enumerate(common)}
    # Other phrases stay as places that match nothing, which keeps each repeat with its own.
    in_a = [numbers.get(phrase, len(numbers)) for phrase in _phrases(a, length)]
    in_b = [numbers.get(phrase, len(numbers) + 1) for phrase in _phrases(b, length)]
    for x, y, size in Levenshtein.opcodes(in_a, in_b).as_matching_blocks():
        yield from zip(range(x, x + size), range(y, y + size), strict=True)


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    ends: list[int] = []
    ranks = []
    for _, y in pairs:
        ranks.append(rank := bisect_left(ends, y))
        ends[rank : rank + 1] = [y]
    chain: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]
