"""What a match comes to: words with times, what is left over, or a transcript that is wrong."""

from collections.abc import Collection, Iterator

from arkwright.reasons import Reason
from arkwright.recognition.compare import why_unwritable
from arkwright.recognition.matching.links import Link, joined
from arkwright.recognition.matching.runs import LONGEST_PAUSE
from arkwright.recognition.matching.sides import INSIDE_WORD, Heard, Written, share_out
from arkwright.recognition.words import LeftOut, Word

# In letters: unrelated texts share shorter phrases by chance.
_SURE_LENGTH = 20
_MOST_EDITS = 0.35
_LEAST_SHARE = 0.1
_QUOTED = 200


def agrees(links: list[Link], written: Written) -> bool:
    """Mistakes that are each let pass can still be too many together."""
    letters = written.weight(joined(links[0], links[-1]).written)
    return sum(link.edits for link in links) <= _MOST_EDITS * letters


def is_sure(run: list[Link], written: Written, heard: Heard) -> bool:
    whole = joined(run[0], run[-1])
    letters = min(written.weight(whole.written), heard.weight(whole.heard))
    needed = min(_SURE_LENGTH, 0.6 * written.weight(range(len(written))))
    return letters - sum(link.edits for link in run) >= needed and agrees(run, written)


def wrong_transcript(
    runs: list[list[Link]], written: Written, heard: Heard, alphabet: Collection[str] | None
) -> LeftOut | None:
    """The whole recording, if next to nothing of the shorter side is in the other."""
    if not written or not heard:
        return None
    spans = [joined(run[0], run[-1]) for run in runs if is_sure(run, written, heard)]
    found = max(
        sum(written.weight(span.written) for span in spans) / written.weight(range(len(written))),
        sum(heard.weight(span.heard) for span in spans) / heard.weight(range(len(heard))),
    )
    if found >= _LEAST_SHARE:
        return None
    if not (detail := why_unwritable("".join(written.folded), "".join(alphabet or heard.folded))):
        detail = (
            f"only {found:.0%} matches: the transcript is of another recording, or the model is "
            f"for another language. Heard: {_quote(heard, range(len(heard)))}"
        )
    text = written.wording(range(len(written)))
    return LeftOut(0.0, heard.duration, Reason.WRONG_TRANSCRIPT, detail, text)


def _quote(heard: Heard, span: range) -> str:
    text = heard.wording(span[:_QUOTED])
    return text if len(text) < _QUOTED else text[:_QUOTED] + "…"


def unit_times(links: list[Link], written: Written, heard: Heard) -> list[Word]:
    """A word for each unit of the text. Its score is the model's, less the share of edits."""
    words = []
    for link in links:
        spoken = heard.words[link.heard.start : link.heard.stop]
        lengths = [len(written.folded[at]) for at in link.written]
        if len(spoken) == len(lengths):
            times = [(word.start, word.end) for word in spoken]
        elif spoken:
            times = share_out(spoken[0].start, spoken[-1].end, lengths)
        else:
            before, after = heard.words[link.heard.start - 1 : link.heard.start + 1]
            times = share_out(before.end, after.start, lengths)
        score = min((word.score for word in spoken), default=0.0)
        score *= max(1 - link.edits / max(sum(lengths), 1), 0)
        words += [Word("", *time, score) for time in times]
    return words


def as_written(span: range, times: list[Word], written: Written) -> list[Word]:
    """Join the units of each word, such as "forty-two", and give it the user's spelling."""
    starts = [at for at in span if at == span.start or written.breaks[at] != INSIDE_WORD]
    words = []
    for start, stop in zip(starts, [*starts[1:], span.stop], strict=True):
        units = times[start - span.start : stop - span.start]
        score = round(min(unit.score for unit in units), 3)
        time = round(units[0].start, 3), round(units[-1].end, 3)
        words.append(Word(written.wording(range(start, stop)), *time, score))
    return words


def unwritten(span: range, heard: Heard) -> Iterator[LeftOut]:
    """Heard units that have no text, divided at long pauses."""
    starts = [at for at in span if at == span.start or heard.pauses[at] > LONGEST_PAUSE]
    for part in map(range, starts, [*starts[1:], span.stop]):
        start, end = heard.bounds(part)
        if end > start:
            yield LeftOut(start, end, Reason.SPEECH_WITHOUT_TEXT, f"heard: {_quote(heard, part)}")


def remaining(spans: list[range], count: int) -> list[range]:
    """What ordered spans leave of `range(count)`."""
    starts, stops = [0, *(s.stop for s in spans)], [*(s.start for s in spans), count]
    return [span for span in map(range, starts, stops) if span]


def silences(taken: list[tuple[float, float]], duration: float) -> list[LeftOut]:
    taken = sorted(taken)
    starts, ends = [0.0, *(end for _, end in taken)], [*(start for start, _ in taken), duration]
    gaps = zip(starts, ends, strict=True)
    return [
        LeftOut(*gap, Reason.NO_SPEECH, "no words were heard") for gap in gaps if gap[1] > gap[0]
    ]
