"""Where a transcript and what was heard differ, by the rules that `asr_cer` is counted by."""

from itertools import groupby, pairwise

from rapidfuzz.distance import Indel

from arkwright.recognition.compare import count_edits
from arkwright.recognition.spelling import find_units, fold

# A text in parts, each with whether the other text differs there.
Marked = list[tuple[str, bool]]


def differences(text: str, heard: str, limit: int) -> tuple[Marked, Marked]:
    """Of the first `limit` characters of each."""
    # More is compared than shown, as the cut would itself look like a difference.
    sides = [list(find_units(side[: 4 * limit])) for side in (text, heard)]
    written, spoken = ([unit[0] for unit in side] for side in sides)
    steps = Indel.opcodes(list(map(fold, written)), list(map(fold, spoken)))
    bounds: tuple[list[int], list[int]] = [], []
    for is_same, group in groupby(steps, lambda step: step.tag == "equal"):
        run = list(group)
        ours = slice(run[0].src_start, run[-1].src_end)
        theirs = slice(run[0].dest_start, run[-1].dest_end)
        if is_same or not count_edits(written[ours], spoken[theirs]):
            continue
        for own, units in zip(bounds, (sides[0][ours], sides[1][theirs]), strict=True):
            own.extend((units[0].start(), units[-1].end()) if units else ())
    return _marked(text, bounds[0], limit), _marked(heard, bounds[1], limit)


def _marked(text: str, bounds: list[int], limit: int) -> Marked:
    shown, spans = text[:limit], pairwise([0, *bounds, len(text)])
    parts = [(shown[start:end], at % 2 == 1) for at, (start, end) in enumerate(spans)]
    return [part for part in parts if part[0]] + [("…", False)] * (len(text) > limit)
