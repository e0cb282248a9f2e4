"""NIST's STM, RTTM and CTM: a line for each cue, which names its recording."""

import math
import re
from collections.abc import Callable, Iterable, Iterator

from arkwright.corpora.timed.cues import Cue, Dropped, faulty
from arkwright.corpora.timed.markup import set_label
from arkwright.corpora.values import BadEntry, SpanParser
from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import COMMENT_MARKS
from arkwright.reasons import Reason

Lines = Iterable[tuple[int, str]]

_UNSTATED = ("<NA>", "NA")
_WORD_IN_ANGLES = re.compile(r"<(unk|sil|(spoken_)?noise|laugh(ter)?|music)>", re.IGNORECASE)
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")
_MAX_NESTING = 8
_OTHER_RTTM_TYPES = frozenset({
    "A/P", "CB", "EDIT", "FILLER", "IP", "LEXEME", "NO_RT_METADATA", "NON-LEX", "NON-SPEECH",
    "NOSCORE", "SEGMENT", "SPKR-INFO", "SU",
})  # fmt: skip


def parse_stm(path: str, lines: Lines) -> list[Cue]:
    return _parse(path, lines, _stm_cue, 0)


def parse_rttm(path: str, lines: Lines) -> list[Cue]:
    cues = _parse(path, lines, _rttm_cue, 1)
    # Diarisers write one label for all, whatever they did with the channels.
    if not any(cue.channel for cue in cues):
        for cue in cues:
            cue.channel = None
    return cues


def parse_ctm(path: str, lines: Lines) -> list[Cue]:
    return list(_first_alternatives(_parse(path, lines, _ctm_cue, 0)))


def recordings_named(lines: Lines, is_rttm: bool) -> list[str]:
    return list(dict.fromkeys([*cells[is_rttm:], ""][0] for _, cells in _rows(lines)))


def _rows(lines: Lines) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        cells = line.split()
        if cells and not cells[0].startswith(";;") and cells[0] not in COMMENT_MARKS:
            yield number, cells


class _Row:
    def __init__(self, place: str, cells: list[str], times: SpanParser) -> None:
        self.place, self.cells, self._times = place, cells, times

    def needs(self, count: int, names: str, most: float = math.inf) -> None:
        if not count <= len(self.cells) <= most:
            raise BadEntry(f"it has {len(self.cells)} fields, where these belong: {names}")

    def seconds(self, *columns: int) -> float:
        """The sum of the columns."""
        return round(sum(self._times.seconds(self.cells[i], self.place) or 0 for i in columns), 9)


def _parse(path: str, lines: Lines, make: Callable[[_Row], Cue], name_column: int) -> list[Cue]:
    cues, labels, times = [], [], SpanParser()
    for number, cells in _rows(lines):
        try:
            cue = make(_Row(f"{path}:{number}", cells, times))
        except BadEntry as fault:
            cue = faulty(f"{path}:{number}", str(fault), fault.reason)
        cue.recording, label, *_ = [*cells[name_column:], "", ""]
        cues.append(cue)
        labels.append(label.upper())
    # The labels count from 1, but some tools write 0.
    first = 0 if "0" in labels else 1
    for cue, label in zip(cues, labels, strict=True):
        if re.fullmatch("[A-H]", label):
            cue.channel = ord(label) - ord("A")
        elif re.fullmatch("0|[1-9][0-9]?", label):
            cue.channel = int(label) - first
        elif label not in _UNSTATED and not cue.dropped:
            detail = f"{label!r:.60} is not a channel, such as 1, 2, A or B"
            cue.dropped = Dropped(Reason.BAD_CHANNEL, detail)
    return cues


def _stm_cue(row: _Row) -> Cue:
    row.needs(5, "recording, channel, speaker, start, end, text")
    speaker, words = row.cells[2], row.cells[5:]
    cue = Cue(row.place, row.seconds(3), row.seconds(4))
    cue.speaker = None if speaker in _UNSTATED else speaker
    if words and re.fullmatch("<[^<>]*>", words[0]) and not _WORD_IN_ANGLES.fullmatch(words[0]):
        label = words.pop(0)[1:-1]
        if label not in ("", "NA"):
            cue.fields["stm_label"] = label
        if gender := {"male", "female"}.intersection(label.lower().split(",")):
            cue.fields["gender"] = min(gender)
    text = " ".join(words)
    if "ignore_time_segment_in_scoring" in text.lower():
        cue.dropped = Dropped(Reason.NO_SPEECH, "it is marked ignore_time_segment_in_scoring")
    for _ in range(_MAX_NESTING):
        text = _ALTERNATIVES.sub(lambda it: "" if it[1].strip() == "@" else it[1], text)
    return set_label(cue, text)


def _rttm_cue(row: _Row) -> Cue:
    kind = row.cells[0].upper()
    if kind in _OTHER_RTTM_TYPES:
        detail = f"it is of the type {kind}, not SPEAKER"
        return Cue(row.place, dropped=Dropped(Reason.NO_SPEECH, detail, is_pause=True))
    if kind != "SPEAKER":
        raise BadEntry(f"{row.cells[0]!r:.60} is not a type of RTTM, such as SPEAKER")
    row.needs(8, "SPEAKER, recording, channel, start, duration, <NA>, <NA>, name, <NA>, <NA>", 10)
    cue = Cue(row.place, row.seconds(3), row.seconds(3, 4))
    cue.speaker = None if row.cells[7] in _UNSTATED else row.cells[7]
    if cue.start == cue.end:
        cue.dropped = Dropped(Reason.NO_SPEECH, "the turn has no length", is_pause=True)
    return cue


def _ctm_cue(row: _Row) -> Cue:
    row.needs(5, "recording, channel, start, duration, word, and perhaps a score", 8)
    word = row.cells[4]
    if word.upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
        return Cue(row.place, fields={"mark": word.upper()})
    if word == "@":
        return set_label(Cue(row.place), "")
    cue = Cue(row.place, row.seconds(2), row.seconds(2, 3))
    if len(row.cells) > 5 and row.cells[5] not in _UNSTATED:
        try:
            cue.fields["confidence"] = row.seconds(5)
        except BadEntry:
            raise BadEntry(f"{row.cells[5]!r:.60} follows the word, and is no score") from None
    # NIST's later form ends with a type and a speaker.
    if len(row.cells) == 8 and row.cells[7].upper() not in (*_UNSTATED, "UNKNOWN", "NULL"):
        cue.speaker = row.cells[7]
    return set_label(cue, word)


def _first_alternatives(cues: list[Cue]) -> Iterator[Cue]:
    opened, others = "", list[Cue]()
    for cue in cues:
        mark = cue.fields.get("mark")
        if mark == "<ALT_END>":
            detail = "it is an alternative to the words before it"
            for other in others:
                other.dropped = Dropped(Reason.DUPLICATE, detail, is_pause=True)
            opened, others = "", []
        elif mark == "<ALT>":
            opened = opened or cue.place
        elif mark and opened:
            break
        elif not mark:
            others += [cue] if opened else []
            yield cue
    if opened:
        raise ArkwrightError(f"{opened}: these alternatives have no <ALT_END>")
