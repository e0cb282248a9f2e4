"""Where to cut a run of agreement."""

from bisect import bisect_left
from itertools import pairwise

from arkwright.recognition.matching.links import Link
from arkwright.recognition.matching.outcome import agrees
from arkwright.recognition.matching.sides import (
    CLAUSE,
    INSIDE_WORD,
    SENTENCE,
    WORD,
    Heard,
    Written,
)

# Beyond the model's usual gap between words. Without punctuation it takes more to be believed.
_SHORTEST_PAUSE = {SENTENCE: 0.05, CLAUSE: 0.065, WORD: 0.15}
# What a piece pays for each of its ends, in seconds of speech that we would give up to avoid it.
_COST = {SENTENCE: -0.05, CLAUSE: 0.1, WORD: 0.3}
_COST_WITHOUT_PAUSE = 1.0
_MOST_MISSED = 3  # Units.


def choose_pieces(
    run: list[Link], room: range, written: Written, heard: Heard, shortest: float, longest: float
) -> list[range]:
    """The spans of links that keep the most speech, within the limits, for the best cuts.

    `room` is the run's text with all that was not heard on either side of it.
    """
    costs = _costs(run, written, heard, longest)
    before = range(run[0].written.start, room.start - 1, -1)
    after = range(run[-1].written.stop, room.stop + 1)
    for at, outwards in ((0, before), (len(run), after)):
        if _may_be_missed(outwards, written):
            costs.pop(at, None)
    cuts = sorted(costs)
    places = [run[at].heard.start if at < len(run) else run[-1].heard.stop for at in cuts]
    edges = [heard.edges(place) for place in places]
    starts = [start for _, start in edges]
    # The best value up to each cut, and where the piece that ends there starts, if one does.
    best: list[tuple[float, int | None]] = []
    for last, (end, _) in enumerate(edges):
        choice: tuple[float, int | None] = (best[-1][0] if best else 0.0, None)
        for first in range(bisect_left(starts, end - longest, hi=last), last):
            seconds = end - starts[first]
            if seconds < shortest or seconds <= 0:
                break
            # Each piece counts the pause after it too, or long pauses would never be cut at.
            kept = min(starts[last], end + 2) - starts[first]
            value = best[first][0] + kept - costs[cuts[first]] - costs[cuts[last]]
            if value > choice[0] and seconds <= longest:
                choice = value, first
        best.append(choice)
    pieces, last = [], len(cuts) - 1
    while last > 0:
        if (start := best[last][1]) is None:
            last -= 1
        else:
            pieces.append(range(cuts[start], cuts[last]))
            last = start
    return [span for span in reversed(pieces) if agrees(run[span.start : span.stop], written)]


def _may_be_missed(places: range, written: Written) -> bool:
    """Whether a run lacks only a few words of its clause, which may yet be in its margin."""
    ends = (n for n, at in enumerate(places) if written.breaks[at] >= CLAUSE)
    return 0 < next(ends, len(places) - 1) <= _MOST_MISSED


def _costs(run: list[Link], written: Written, heard: Heard, longest: float) -> dict[int, float]:
    """The links that a cut may come before, with its cost."""
    costs, pauseless, times = {}, {}, []
    for at in range(len(run) + 1):
        beside = run[max(at - 1, 0) : at + 1]
        i, j = (
            (run[at].written.start, run[at].heard.start)
            if at < len(run)
            else (run[-1].written.stop, run[-1].heard.stop)
        )
        times.append(heard.words[min(j, len(heard) - 1)].start)
        kind, pause = written.breaks[i], heard.pauses[j]
        # A word that only one side has could belong to either piece.
        if kind == INSIDE_WORD or not all(link.written and link.heard for link in beside):
            continue
        if pause >= _SHORTEST_PAUSE[kind]:
            costs[at] = _COST[kind] + 0.5 * max(0.2 - pause, 0)
        elif len(beside) == 2:
            pauseless[at] = _COST_WITHOUT_PAUSE + _COST[kind] - 4 * pause
    # Words are parted without a pause only where no piece could reach from one pause to the next.
    for first, last in pairwise(sorted({0, *costs, len(run)})):
        if times[last] - times[first] > longest - 0.5:
            costs |= {at: pauseless[at] for at in range(first, last) if at in pauseless}
    return costs
