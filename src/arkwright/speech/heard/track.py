"""What becomes of one track's entries, given what was heard in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from arkwright.audio.source import Span
from arkwright.corpora.names import times_in_key
from arkwright.reasons import Reason
from arkwright.recognition.compare import error_rate, why_unwritable
from arkwright.recognition.labelling import transcribe
from arkwright.recognition.matching import cut_by_transcript, mend_cues
from arkwright.recognition.voice import cut_by_voice
from arkwright.recognition.words import Cutting, LeftOut, Piece, Word, text_of
from arkwright.speech.heard.files import Recipe
from arkwright.speech.heard.rows import Row


class Sound(NamedTuple):
    """A track or a part of one, timed from its own start."""

    seconds: float
    words: Sequence[Word] = ()
    speech: Sequence[tuple[float, float]] = ()
    alphabet: Sequence[str] | None = None

    def part(self, start: float, end: float) -> "Sound":
        """A word belongs where its middle is."""
        first = bisect_left(self.words, start, key=_middle)
        last = bisect_left(self.words, end, key=_middle) if end < self.seconds else len(self.words)
        begun = bisect_right(self.speech, start, key=lambda span: span[1])
        spoken = self.speech[begun : bisect_left(self.speech, end, key=lambda span: span[0])]
        speech = [(max(one, start) - start, min(other, end) - start) for one, other in spoken]
        return Sound(end - start, _from(self.words[first:last], start, end), speech, self.alphabet)


class Dropped(NamedTuple):
    key: str
    source: str
    why: LeftOut
    """With the recording's times."""


Fate = Row | Dropped


def fates(row: Row, sound: Sound, start: float, end: float, recipe: Recipe) -> Iterator[Fate]:
    """Of an entry that runs from `start` to `end` in the track."""
    own, segment, text = sound.part(start, end), recipe.segment, row.labels.text or ""
    if segment is None and not recipe.transcribe:
        yield _checked(row, text, own)
        return
    if segment is None:
        cutting = Cutting([Piece(0.0, own.seconds)], [])
    else:
        limits = (own.seconds, segment.min_seconds, segment.max_seconds)
        if segment.by == "transcript":
            cutting = cut_by_transcript(text, own.words, *limits, own.alphabet)
        else:
            cutting = cut_by_voice(own.speech, *limits, own.words)
    if recipe.transcribe:
        cutting = transcribe(cutting, own.words, own.speech)
    origin = "model" if recipe.transcribe else "aligned" if text else None
    for piece in cutting.pieces:
        labelled = _labelled(row, piece, own, origin)
        if segment is None:
            yield labelled
        else:
            times = _in_track(piece.start, start, end), _in_track(piece.end, start, end)
            yield _moved(labelled, row.entry.key + times_in_key(*times), *times)
    if segment is None:
        yield from (Dropped(row.entry.key, row.source, it) for it in cutting.left_out)
    else:
        yield from _dropped(row.entry.key, row.source, cutting.left_out, start, end)


def mended(rows: list[Row], sound: Sound) -> Iterator[Fate]:
    """Cues keep their keys. What lies between them is named after the first."""
    spans = (row.entry.span for row in rows)
    cues = [
        Piece(it.start, it.end or sound.seconds, row.labels.text or "")
        for it, row in zip(spans, rows, strict=True)
    ]
    mending = mend_cues(cues, sound.words, sound.seconds, sound.alphabet)
    for row, cue in zip(rows, mending.cues, strict=True):
        if isinstance(cue, LeftOut):
            yield Dropped(row.entry.key, row.source, cue)
        else:
            times = (_in_track(it, 0.0, sound.seconds) for it in (cue.start, cue.end))
            yield _moved(_labelled(row, cue, sound, "aligned"), row.entry.key, *times)
    first = rows[0]
    yield from _dropped(f"{first.entry.key}-gap", first.source, mending.left_out, 0, sound.seconds)


def _checked(row: Row, text: str, sound: Sound) -> Fate:
    if sound.alphabet and (why := why_unwritable(normalize("NFKC", text), "".join(sound.alphabet))):
        return Dropped(row.entry.key, row.source, LeftOut(None, None, Reason.WRONG_TRANSCRIPT, why))
    return row._replace(heard=_columns("given", text, sound.words, sound.words))


def _labelled(row: Row, piece: Piece, sound: Sound, origin: str | None) -> Row:
    if origin is None:
        return row
    words = _from(piece.words, piece.start, piece.end)
    heard = words if origin == "model" else sound.part(piece.start, piece.end).words
    columns = _columns(origin, piece.text, heard, words)
    return row._replace(labels=row.labels._replace(text=piece.text), heard=columns)


def _columns(
    origin: str, text: str, heard: Sequence[Word], words: Sequence[Word]
) -> dict[str, Any]:
    spelt = text_of(heard)
    rate = None if origin == "model" else round(error_rate(text, spelt), 4)
    return {"text_origin": origin, "asr_text": spelt, "asr_cer": rate, "words": words}


def _moved(row: Row, key: str, start: float, end: float) -> Row:
    span = Span(start, end, row.entry.span.channel)
    return row._replace(entry=row.entry._replace(key=key, span=span))


def _dropped(
    key: str, source: str, left_out: list[LeftOut], start: float, end: float
) -> Iterator[Dropped]:
    unspoken = 0
    for it in left_out:
        first, last = (_in_track(time or 0.0, start, end) for time in (it.start, it.end))
        if last > first:
            yield Dropped(
                key + times_in_key(first, last), source, it._replace(start=first, end=last)
            )
        elif it.text or it.reason != Reason.NO_SPEECH:
            unspoken += 1
            yield Dropped(
                f"{key}-unspoken-{unspoken:04}", source, it._replace(start=None, end=None)
            )


def _in_track(time: float, start: float, end: float) -> float:
    """In whole milliseconds, as keys are, but for the two ends of the entry."""
    if time < 0.001:
        return start
    return end if start + time > end - 0.001 else round(start + time, 3)


def _from(words: Sequence[Word], start: float, end: float) -> list[Word]:
    def within(time: float) -> float:
        return round(min(max(time, start), end) - start, 3)

    return [Word(it.text, within(it.start), within(it.end), round(it.score, 3)) for it in words]


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2
