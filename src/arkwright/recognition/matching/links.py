"""Links between written and heard units, and how a stretch that differs is taken apart."""

from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from arkwright.recognition.compare import count_edits
from arkwright.recognition.matching.sides import CLAUSE, SENTENCE, Heard, Written
from arkwright.recognition.spelling import is_unspaced, spoken_length

# In seconds. A longer pause parts two phrases.
PAUSE_IN_PHRASE = 0.25
_SLIP, _LONGEST_MISHEARING = 3, 120  # Letters.
_ALIKE = 0.65
# How many written and heard units may go together, as "woodcut" and "wood cut" do.
_SHAPES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 2))


class Link(NamedTuple):
    """Units of the text and the heard units that they go with. Either may be empty."""

    written: range
    heard: range
    edits: int = 0


def joined(first: Link, last: Link) -> Link:
    return Link(
        range(first.written.start, last.written.stop), range(first.heard.start, last.heard.stop)
    )


def explain(stretch: Link, written: Written, heard: Heard) -> list[Link]:
    """The smallest links that a difference comes to without more edits."""
    whole = _measured(stretch.written, stretch.heard, written, heard)
    if halves := _parted(whole, written, heard) or _without_edge(whole, written, heard):
        return [link for half in halves for link in explain(half, written, heard)]
    links = _peeled(whole, written, heard)
    return links if sum(link.edits for link in links) <= whole.edits else [whole]


def _parted(whole: Link, written: Written, heard: Heard) -> list[Link]:
    """Mistakes on both sides of a sentence's end are two, so that it can still be cut at."""
    text, speech, edits = whole
    if len(speech) < 2 or edits > _LONGEST_MISHEARING:
        return []
    j = max(range(1, len(speech)), key=lambda at: heard.pauses[speech[at]])
    if heard.pauses[speech[j]] > PAUSE_IN_PHRASE:
        for i in range(1, len(text)):
            if written.breaks[text[i]] >= CLAUSE:
                sides = (text[:i], speech[:j]), (text[i:], speech[j:])
                halves = [_measured(*half, written, heard) for half in sides]
                if sum(half.edits for half in halves) <= edits:
                    return halves
    return []


def _without_edge(whole: Link, written: Written, heard: Heard) -> list[Link]:
    """Part a slip at the end of a phrase from a passage beside it that only one side has."""
    text, speech, _ = whole
    if not text or not speech:
        return []
    breaks = [at for at in range(len(text) + 1) if written.breaks[text.start + at] >= CLAUSE]
    pauses = [
        at for at in range(len(speech) + 1) if heard.pauses[speech.start + at] > PAUSE_IN_PHRASE
    ]
    for end in (0, -1) if breaks and pauses else ():
        i, j = breaks[end], pauses[end]
        sides = (text[:i], speech[:j]), (text[i:], speech[j:])
        if all(sides[end]) and any(sides[end + 1]):
            halves = [_measured(*half, written, heard) for half in sides]
            # There is no telling where the words of a numeral end.
            units = [written.units[at] for at in sides[end][0]]
            if halves[end].edits <= _SLIP and not any(map(spoken_length, units)):
                return halves
    return []


def _peeled(whole: Link, written: Written, heard: Heard) -> list[Link]:
    """Take words that are spelt alike off both ends, and measure what remains."""
    ends: tuple[list[Link], list[Link]] = ([], [])
    text, speech, _ = whole
    for backwards in (False, True):
        while text and speech:
            pairs = [
                (text[-n:], speech[-m:]) if backwards else (text[:n], speech[:m])
                for n, m in _SHAPES
                if n <= len(text) and m <= len(speech)
            ]
            likenesses = [_likeness(*pair, written, heard) for pair in pairs]
            if max(likenesses) < _ALIKE:
                break
            pair = pairs[likenesses.index(max(likenesses))]
            ends[backwards].append(_measured(*pair, written, heard))
            n, m = map(len, pair)
            text, speech = (text[:-n], speech[:-m]) if backwards else (text[n:], speech[m:])
    rest = [_measured(text, speech, written, heard)] if text or speech else []
    return [*ends[0], *rest, *reversed(ends[1])]


def _likeness(text: range, speech: range, written: Written, heard: Heard) -> float:
    a, b = written.folded[text.start : text.stop], heard.folded[speech.start : speech.stop]
    if any(unit[0].isdigit() or is_unspaced(unit[0]) for unit in a + b):
        return float(a == b)
    if is_abbreviation(text, speech, written, heard):
        return 0.9
    return Indel.normalized_similarity("".join(a), "".join(b))


def is_abbreviation(text: range, speech: range, written: Written, heard: Heard) -> bool:
    """As "Dr." and "etc." are: a few letters and a stop, for longer words that have them."""
    if len(text) != 1 or len(speech) not in (1, 2) or written.breaks[text.stop] != SENTENCE:
        return False
    short, spoken = written.folded[text.start], heard.folded[speech.start : speech.stop]
    full = "".join(spoken)
    return (
        2 <= len(short) <= 4
        and len(short) + 3 <= len(full) <= 10
        and short[0] == full[0]
        and short not in spoken
        and all(heard.pauses[at] <= PAUSE_IN_PHRASE for at in speech[1:])
        # "Mrs." has a letter that is not said.
        and LCSseq.similarity(short, full) >= max(len(short) - (len(spoken) == 1), 2)
    )


def _measured(text: range, speech: range, written: Written, heard: Heard) -> Link:
    """Edits are counted by weight, as lengths are."""
    longest = max(written.weight(text), heard.weight(speech))
    if longest > _LONGEST_MISHEARING:
        return Link(text, speech, longest)
    if is_abbreviation(text, speech, written, heard):
        return Link(text, speech, 1)
    units = written.units[text.start : text.stop], heard.units[speech.start : speech.stop]
    letters = sum(map(len, units[0] + units[1]))
    scale = (written.weight(text) + heard.weight(speech)) / letters
    return Link(text, speech, round(count_edits(*units) * max(scale, 1)))
