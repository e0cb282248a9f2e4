"""Cutting a recording by a transcript that has no times."""

import gc
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from arkwright.reasons import Reason
from arkwright.recognition.matching import outcome
from arkwright.recognition.matching.cuts import choose_pieces
from arkwright.recognition.matching.links import Link, joined
from arkwright.recognition.matching.runs import find_runs
from arkwright.recognition.matching.sides import Heard, Written
from arkwright.recognition.words import Cutting, LeftOut, Piece, Word


@contextmanager
def _without_collector() -> Iterator[None]:
    """It would scan the words of a long recording again and again, and find no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collector()
def cut_by_transcript(
    text: str,
    heard: Sequence[Word],
    duration: float,
    min_seconds: float,
    max_seconds: float,
    alphabet: Collection[str] | None = None,
) -> Cutting:
    """Every word of `text` ends up in one piece, or in the text of one thing left out.

    `heard` is in order of time. `alphabet`, the model's, only explains a wrong transcript.
    """
    written, speech = Written(text), Heard(heard, duration)
    runs = find_runs(written, speech)
    if wrong := outcome.wrong_transcript(runs, written, speech, alphabet):
        return Cutting([], [wrong])
    pieces: list[Piece] = []
    left_out: list[LeftOut] = []
    found = []
    stops = [0, *(run[-1].written.stop for run in runs)]
    starts = [*(run[0].written.start for run in runs[1:]), len(written)]
    for run, room in zip(runs, map(range, stops, starts), strict=False):
        spans = choose_pieces(run, room, written, speech, min_seconds, max_seconds)
        if not spans and not outcome.is_sure(run, written, speech):
            continue
        found.append(joined(run[0], run[-1]))
        pieces += [_piece(run[span.start : span.stop], written, speech) for span in spans]
        for span in outcome.remaining(spans, len(run)):
            left_out.append(_uncut(joined(run[span.start], run[span.stop - 1]), written, speech))
    for span in outcome.remaining([link.heard for link in found], len(speech)):
        left_out += outcome.unwritten(span, speech)
    taken = [(it.start, it.end) for it in pieces]
    taken += [(it.start or 0.0, it.end) for it in left_out if it.end]
    left_out = sorted(left_out + outcome.silences(taken, duration), key=lambda it: it.start or 0)
    for span in outcome.remaining([link.written for link in found], len(written)):
        detail = "in the transcript, but not heard"
        left_out.append(LeftOut(None, None, Reason.TEXT_NOT_SPOKEN, detail, written.wording(span)))
    return Cutting(pieces, left_out)


def _piece(links: list[Link], written: Written, heard: Heard) -> Piece:
    text, speech, _ = joined(links[0], links[-1])
    words = outcome.as_written(text, outcome.unit_times(links, written, heard), written)
    return Piece(*heard.bounds(speech), written.wording(text), words)


def _uncut(link: Link, written: Written, heard: Heard) -> LeftOut:
    start, end = heard.bounds(link.heard)
    text = written.wording(link.written)
    if end <= start:
        return LeftOut(None, None, Reason.TEXT_NOT_SPOKEN, "heard, but given no time", text)
    detail = "matches the text, but makes no piece from pause to pause within the length limits"
    return LeftOut(start, end, Reason.SPEECH_WITHOUT_TEXT, detail, text)
