"""Runs of agreement: where text and speech differ no more than the model's own mistakes explain."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from arkwright.recognition.compare import count_edits
from arkwright.recognition.matching.anchors import equal_blocks
from arkwright.recognition.matching.sides import CLAUSE, SENTENCE, Heard, Side, Written
from arkwright.recognition.spelling import is_unspaced, spoken_length

# A longer silence may hold music, or speech that the model missed.
LONGEST_PAUSE = 2.0
_PAUSE_IN_NUMERAL = 0.25
# In letters. Fewer equal ones between two differences, as of "the", may be chance.
_CHANCE = 4
_LONGEST_MISHEARING = 120
_ALIKE = 0.65
_SHAPES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 2))
# The doubt that is let pass from a faultless model, and what each share of errors adds to it.
_DOUBT, _DOUBT_BY_ERRORS = 4.0, 40.0
_DOUBT_OF_OTHER_WORD, _CONFIDENT = 3.0, 0.95


class Link(NamedTuple):
    """Units of the text and the heard units that they go with. Either may be empty."""

    written: range
    heard: range
    edits: int = 0


def joined(first: Link, last: Link) -> Link:
    return Link(
        range(first.written.start, last.written.stop), range(first.heard.start, last.heard.stop)
    )


def find_runs(written: Written, heard: Heard, across_pauses: bool = False) -> list[list[Link]]:
    """A run's links follow each other on both sides, and its first and last have both."""
    stretches = [
        (link, [] if equal else _explain(link, written, heard))
        for link, equal in _stretches(written, heard)
    ]
    limit = _DOUBT + _DOUBT_BY_ERRORS * _model_error_rate(stretches, written, heard)
    runs: list[list[Link]] = [[]]
    for stretch, links in stretches:
        for link in links or _one_by_one(stretch):
            if links and _doubt(link, written, heard) > limit:
                runs.append([])
            elif heard.pauses[link.heard.start] > LONGEST_PAUSE and not across_pauses:
                runs.append([link])
            else:
                runs[-1].append(link)
    for run in runs:
        whole = [at for at, link in enumerate(run) if link.written and link.heard]
        run[:] = run[whole[0] : whole[-1] + 1] if whole else []
    return [run for run in runs if run]


def _one_by_one(equal: Link) -> list[Link]:
    pairs = zip(equal.written, equal.heard, strict=True)
    return [Link(range(i, i + 1), range(j, j + 1)) for i, j in pairs]


def _stretches(written: Written, heard: Heard) -> Iterator[tuple[Link, bool]]:
    """Both sides from end to end, in stretches that are equal and that are not, by turns."""
    blocks = [
        Link(range(i, i + size), range(j, j + size))
        for i, j, size in equal_blocks(written.folded, heard.folded)
    ]
    for at in range(len(blocks) - 1):
        blocks[at : at + 2] = _slide(blocks[at], blocks[at + 1], written, heard)
    i = j = 0
    for block in blocks:
        if written.weight(block.written) > _CHANCE:
            if (i, j) != (block.written.start, block.heard.start):
                yield Link(range(i, block.written.start), range(j, block.heard.start)), False
            yield block, True
            i, j = block.written.stop, block.heard.stop
    if (i, j) != (len(written), len(heard)):
        yield Link(range(i, len(written)), range(j, len(heard))), False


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


def _explain(stretch: Link, written: Written, heard: Heard) -> list[Link]:
    """Take words that are spelt alike off both ends of a difference, and measure what remains."""
    ends: tuple[list[Link], list[Link]] = ([], [])
    text, speech = stretch[:2]
    for backwards in (False, True):
        while text and speech:
            likeness, n, m = max(
                (
                    _likeness(_end(text, n, backwards), _end(speech, m, backwards), written, heard),
                    -n,
                    -m,
                )
                for n, m in _SHAPES
                if n <= len(text) and m <= len(speech)
            )
            if likeness < _ALIKE:
                break
            pair = _end(text, -n, backwards), _end(speech, -m, backwards)
            ends[backwards].append(_measured(*pair, written, heard))
            text, speech = (text[:n], speech[:m]) if backwards else (text[-n:], speech[-m:])
    rest = [_measured(text, speech, written, heard)] if text or speech else []
    return [*ends[0], *rest, *reversed(ends[1])]


def _end(span: range, count: int, last: bool) -> range:
    return span[-count:] if last else span[:count]


def _likeness(text: range, speech: range, written: Written, heard: Heard) -> float:
    a, b = written.folded[text.start : text.stop], heard.folded[speech.start : speech.stop]
    if a != b and any(unit[0].isdigit() for unit in a + b):
        return 0.0
    if _is_abbreviation(text, speech, written, heard):
        return 0.9
    return Indel.normalized_similarity("".join(a), "".join(b))


def _is_abbreviation(text: range, speech: range, written: Written, heard: Heard) -> bool:
    """As "Dr." and "etc." are: a few letters and a stop, for longer words that have most of them."""
    if len(text) != 1 or not speech or written.breaks[text.stop] != SENTENCE:
        return False
    short, spoken = written.folded[text.start], heard.folded[speech.start : speech.stop]
    full = "".join(spoken)
    return (
        2 <= len(short) <= 4
        and len(short) + 3 <= len(full) <= 10
        and len(spoken) <= 2
        and short not in spoken
        and short[0] == full[0]
        and LCSseq.similarity(short, full) >= max(len(short) - 1, 2)
    )


def _measured(text: range, speech: range, written: Written, heard: Heard) -> Link:
    longest = max(written.weight(text), heard.weight(speech))
    if longest > _LONGEST_MISHEARING:
        return Link(text, speech, longest)
    if _is_abbreviation(text, speech, written, heard):
        return Link(text, speech, 1)
    units = written.units[text.start : text.stop], heard.units[speech.start : speech.stop]
    letters = sum(map(len, units[0] + units[1]))
    scale = (written.weight(text) + heard.weight(speech)) / letters
    return Link(text, speech, round(count_edits(*units) * max(scale, 1)))


def _doubt(link: Link, written: Written, heard: Heard) -> float:
    """A model misspells words, but seldom adds or drops them: a change of length counts twice."""
    units = written.units[link.written.start : link.written.stop]
    spoken = heard.units[link.heard.start : link.heard.stop]
    numerals = [any(unit[0].isdigit() for unit in side) for side in (units, spoken)]
    if (all(numerals) and link.edits) or (any(numerals) and not (units and spoken)):
        return float("inf")  # Another number, or one that the other side lacks.
    if not spoken and heard.pauses[link.heard.start] > LONGEST_PAUSE:
        return float("inf")
    shorter, longer = sorted((written.weight(link.written), heard.weight(link.heard)))
    if any(map(spoken_length, units + spoken)):
        # A numeral is said in one breath: after a pause comes something else.
        pauses = sum(heard.pauses[at] > _PAUSE_IN_NUMERAL for at in link.heard[1:])
        commas = sum(written.breaks[at] >= CLAUSE for at in link.written[1:])
        return float("inf") if pauses > commas else link.edits
    if not link.edits or _is_abbreviation(link.written, link.heard, written, heard):
        return 0.0
    doubt = link.edits + (longer - shorter) - 0.35 * shorter
    # Nor does it often write, and with confidence, a word that is nothing like the one said.
    unlike = link.edits >= 0.75 * longer and not is_unspaced((units or spoken)[0][0])
    sure = all(heard.words[at].score >= _CONFIDENT for at in link.heard)
    return doubt + _DOUBT_OF_OTHER_WORD * (unlike and (sure or not units))


def _model_error_rate(
    stretches: list[tuple[Link, list[Link]]], written: Written, heard: Heard
) -> float:
    """Judged by the differences of like length, as the others are more often the transcript's."""
    edits = letters = 0
    for stretch, links in stretches:
        for link in links or [stretch]:
            shorter, longer = sorted((written.weight(link.written), heard.weight(link.heard)))
            if not link.edits or (longer <= 1.5 * shorter and link.edits <= 0.6 * longer):
                edits, letters = edits + link.edits, letters + longer
    return min(edits / max(letters, 1), 0.25)
