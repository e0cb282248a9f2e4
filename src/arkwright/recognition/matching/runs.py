"""Runs of agreement: where text and speech differ no more than the model's own mistakes explain."""

from collections.abc import Iterator

from arkwright.recognition.matching.anchors import equal_blocks
from arkwright.recognition.matching.gaps import place_gaps
from arkwright.recognition.matching.links import PAUSE_IN_PHRASE, Link, explain, is_abbreviation
from arkwright.recognition.matching.sides import CLAUSE, Heard, Written
from arkwright.recognition.spelling import is_unspaced, spoken_length

# A longer silence may hold music, or speech that the model missed.
LONGEST_PAUSE = 2.0
# In letters. Fewer equal ones between two differences, as of "the", may be chance.
_CHANCE = 4
# The doubt that is let pass from a faultless model, and what each share of errors adds to it.
_DOUBT, _DOUBT_BY_ERRORS = 3.5, 80.0
_DOUBT_OF_OTHER_WORD, _CONFIDENT = 3.0, 0.95


def find_runs(written: Written, heard: Heard, across_pauses: bool = False) -> list[list[Link]]:
    """A run's links follow each other on both sides, and its first and last have both."""
    stretches = [
        (link, [] if equal else explain(link, written, heard))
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
        if written.weight(range(i, i + size)) > _CHANCE
    ]
    i = j = 0
    for block in place_gaps(blocks, written, heard):
        if written.weight(block.written) > _CHANCE:
            if (i, j) != (block.written.start, block.heard.start):
                yield Link(range(i, block.written.start), range(j, block.heard.start)), False
            yield block, True
            i, j = block.written.stop, block.heard.stop
    if (i, j) != (len(written), len(heard)):
        yield Link(range(i, len(written)), range(j, len(heard))), False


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
        pauses = sum(heard.pauses[at] > PAUSE_IN_PHRASE for at in link.heard[1:])
        commas = sum(written.breaks[at] >= CLAUSE for at in link.written[1:])
        return float("inf") if pauses > commas else link.edits
    if not link.edits or is_abbreviation(link.written, link.heard, written, heard):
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
            slip = longer <= 1.5 * shorter and link.edits <= max(0.6 * longer, _CHANCE)
            if slip or not link.edits:
                edits, letters = edits + link.edits, letters + longer
    return min(edits / max(letters, 1), 0.25)
