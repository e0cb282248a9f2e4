"""Where a passage that only one side has begins and ends, if the words leave that open."""

from arkwright.recognition.matching.links import PAUSE_IN_PHRASE, Link
from arkwright.recognition.matching.sides import CLAUSE, Heard, Side, Written

# The most units that may be misheard between two blocks of one sentence.
_MISHEARD = 5


def place_gaps(blocks: list[Link], written: Written, heard: Heard) -> list[Link]:
    """The blocks of equal units, with the gaps between them moved to pauses. Some may be empty."""
    placed = blocks[:1]
    for block in blocks[1:]:
        for part in _drawn_back(placed[-1], block, written, heard):
            placed[-1:] = _slide(placed[-1], part, written, heard)
    return placed


def _drawn_back(left: Link, right: Link, written: Written, heard: Heard) -> list[Link]:
    """A sentence that one side has twice may be paired with half of each copy. Keep to the first.

    Gives `right`, of which the first part may have moved to just after `left`.
    """
    i, j = right.written.start, right.heard.start
    skipped, added = i - left.written.stop, j - left.heard.stop
    if min(skipped, added) > _MISHEARD or abs(skipped - added) <= _MISHEARD:
        return [right]
    if heard.pauses[j] > PAUSE_IN_PHRASE and written.breaks[i] >= CLAUSE:
        return [right]

    def equal(start: tuple[int, int]) -> int:
        size = 0
        while (
            size < len(right.heard)
            and written.folded[start[0] + size] == heard.folded[start[1] + size]
        ):
            size += 1
        return size

    near = range(min(skipped, added) + 2)
    starts = [
        (left.written.stop + n, j) if skipped > added else (i, left.heard.stop + n) for n in near
    ]
    x, y = max(starts, key=equal)
    size = equal((x, y))
    parts = (
        Link(range(x, x + size), range(y, y + size)),
        Link(right.written[size:], right.heard[size:]),
    )
    return [part for part in parts if part.heard]


def _slide(left: Link, right: Link, written: Written, heard: Heard) -> tuple[Link, Link]:
    """Move a passage that one side lacks to the best pauses, if the words at its ends allow it.

    In "The cat sat. The dog ran. The end", what is skipped could also be "dog ran. The".
    """
    side: Side
    if left.written.stop == right.written.start:
        side, start, stop = heard, left.heard.stop, right.heard.start
    elif left.heard.stop == right.heard.start:
        side, start, stop = written, left.written.stop, right.written.start
    else:
        return left, right
    back = on = 0
    units = side.folded
    while back < len(left.heard) and units[start - back - 1] == units[stop - back - 1]:
        back += 1
    while on < len(right.heard) and units[start + on] == units[stop + on]:
        on += 1

    def fitness(by: int) -> float:
        pauses = (min(heard.pauses[at + by], 0.5) for at in (left.heard.stop, right.heard.start))
        breaks = (written.breaks[at + by] for at in (left.written.stop, right.written.start))
        return sum(pauses) + 0.05 * sum(breaks)

    by = max(range(-back, on + 1), key=fitness)
    i, j = left.written.stop + by, left.heard.stop + by
    left = Link(range(left.written.start, i), range(left.heard.start, j))
    i, j = right.written.start + by, right.heard.start + by
    return left, Link(range(i, right.written.stop), range(j, right.heard.stop))
