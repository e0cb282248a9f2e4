"""Giving true times to cues whose own are loose or shifted."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

from arkwright.reasons import Reason
from arkwright.recognition.matching import outcome
from arkwright.recognition.matching.links import Link, joined
from arkwright.recognition.matching.runs import find_runs
from arkwright.recognition.matching.sides import Heard, Written
from arkwright.recognition.words import LeftOut, Piece, Word

# How far a short cue's shift may be from that of the sure cue before or after it, in seconds.
_LOOSENESS = 3.0


class Mending(NamedTuple):
    """The pieces among `cues`, and `left_out`, cover the recording with no gap or overlap."""

    cues: list[Piece | LeftOut]  # One for each cue given, in that order. A LeftOut has no times.
    left_out: list[LeftOut]


def mend_cues(
    cues: Sequence[Piece],
    heard: Sequence[Word],
    duration: float,
    alphabet: Collection[str] | None = None,
) -> Mending:
    """Cues are found by their text and order, so a shift or drift of any size is mended."""
    order = sorted(range(len(cues)), key=lambda number: cues[number].start)
    written, speech = Written(*(cues[number].text for number in order)), Heard(heard, duration)
    runs = find_runs(written, speech, across_pauses=True)
    if wrong := outcome.wrong_transcript(runs, written, speech, alphabet):
        return Mending([wrong._replace(start=None, end=None, text=c.text) for c in cues], [wrong])
    found: dict[int, list[Link]] = {}
    sure = []
    starts = [part.start for part in written.parts]
    for run in runs:
        first = bisect_left(starts, run[0].written.start)
        last = bisect_left(starts, run[-1].written.stop)
        is_sure = outcome.is_sure(run, written, speech)
        for at in range(first, last):
            if links := _links_of(written.parts[at], run, written):
                found[at] = links
                sure += [at] * is_sure
    shifts = {
        at: speech.words[found[at][0].heard.start].start - cues[order[at]].start for at in found
    }
    detail = "the cue's text was not heard as written"
    mended: list[Piece | LeftOut] = [
        LeftOut(None, None, Reason.TEXT_NOT_SPOKEN, detail, cue.text) for cue in cues
    ]
    spans = []
    for at, links in found.items():
        # A lone "Yes." is heard in many places, so it must have moved as its neighbours have.
        near = bisect_left(sure, at)
        expected = [shifts[other] for other in sure[max(near - 1, 0) : near + 1]]
        text, span, _ = joined(links[0], links[-1])
        start, end = speech.bounds(span)
        if end > start and any(abs(shifts[at] - shift) <= _LOOSENESS for shift in expected):
            words = outcome.as_written(text, outcome.unit_times(links, written, speech), written)
            mended[order[at]] = Piece(start, end, cues[order[at]].text, words)
            spans.append(span)
    left_out = [
        it
        for span in outcome.remaining(spans, len(speech))
        for it in outcome.unwritten(span, speech)
    ]
    taken = [(it.start or 0.0, it.end) for it in (*mended, *left_out) if it.end]
    left_out += outcome.silences(taken, duration)
    return Mending(mended, sorted(left_out, key=lambda it: it.start or 0))


def _links_of(cue: range, run: list[Link], written: Written) -> list[Link]:
    """None, unless the cue begins and ends with words that were heard."""
    first = bisect_right(run, cue.start, key=lambda link: link.written.stop)
    links = run[first : bisect_left(run, cue.stop, key=lambda link: link.written.start)]
    if not links or not links[0].heard or not links[-1].heard:
        return []
    whole = joined(links[0], links[-1]).written == cue
    return links if whole and outcome.agrees(links, written) else []
