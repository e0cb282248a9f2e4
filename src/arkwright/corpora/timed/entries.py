"""From the cues of one recording to utterances and rejects, with their keys."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from arkwright.audio.limits import MAX_RECORDING_SECONDS
from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.headers import Headers
from arkwright.corpora.names import derive_key, times_in_key
from arkwright.corpora.source import Source
from arkwright.corpora.timed.cues import Cue
from arkwright.corpora.timed.files import WITH_LOCAL_SPEAKERS
from arkwright.corpora.timed.pairs import Pair, ending
from arkwright.corpora.timed.recordings import Recording
from arkwright.corpora.timed.timeline import Piece, arrange
from arkwright.corpora.trees import speaker_in_path
from arkwright.corpora.utterance import Entry, Reject, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.hashing import digest
from arkwright.reasons import Reason

# Not three letters, which `talk.old.srt` has too.
_LANGUAGE = re.compile(r"(?!cc\b)[a-z]{2}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*(?=-orig$|$)")
# Such a name in two recordings' subtitles is not one person.
_ANYONE = re.compile(
    r"(?:speaker|spk|(?:wo)?man|boy|girl|voice)(?:[-_ #]*\d+|[-_ ][A-Z])?", re.IGNORECASE
)
# By how much a last cue may outlast its audio: a caption lingers, and Whisper fills its window.
_LOOSE_ENDS = {"srt": 3, "vtt": 3, "json": 30}


class Entries:
    def __init__(self, source: Source, top: str, keys_have_folders: bool) -> None:
        self._source, self._top, self._keys_have_folders = source, top, keys_have_folders
        self._headers = Headers(source)
        self._rejected = Counter[str]()
        self.path_gave_a_speaker = False

    def of(self, pair: Pair, recording: Recording, cues: list[Cue]) -> Iterator[Entry]:
        options = self._source.options
        for cue in cues if pair.origin else ():
            cue.start, cue.end = (round(it + pair.origin, 6) for it in (cue.start, cue.end))
        pieces = arrange(cues, options.join_seconds, options.join_gap, options.pad_seconds)
        audio, defaults = AudioSource(recording.path), self._language(pair, recording)
        self._end_with_the_recording(audio, pieces, _LOOSE_ENDS.get(pair.annotation.kind, 0))
        named = [(piece, *self._name(piece.cue, pair, recording)) for piece in pieces]
        uses = Counter(key for piece, key, _ in named if not piece.cue.dropped)
        for piece, key, speaker in named:
            cue = piece.cue
            if cue.dropped:
                key = f"{key}-{cue.dropped.reason}" if key in uses else key
                yield self.reject(key, cue.dropped.reason, cue.dropped.detail, cue.place)
                continue
            if uses[key] > 1:
                key += "-" + digest(cue.text, cue.speaker, cue.start, repr(cue.end))[:8]
            fields = defaults | {"overlap": False} | cue.fields
            fields |= {"speaker": speaker} if speaker else {}
            fields |= {"tier": cue.tier.name} if cue.tier else {}
            span = Span(piece.start, piece.end if piece.end < math.inf else None, cue.channel)
            yield Utterance(key, audio, cue.text, speaker, cue.place, span, fields)

    def reject(self, key: str, reason: Reason, detail: str, place: str) -> Reject:
        """Rejects that would share a key are numbered."""
        self._rejected[key] += 1
        count = self._rejected[key]
        return Reject(key if count == 1 else f"{key}~{count}", reason, detail, place)

    def without_audio(self, pair: Pair, cues: list[Cue]) -> Iterator[Reject]:
        path, parts, stem, kind = pair.annotation
        name = f"{stem}.{kind}" if pair.name is None else pair.name
        detail = f"no recording fits the name {pair.name or stem!r:.200}"
        if kind == "ctm":
            detail += "; if these are Kaldi's utterances, write the CTM with times in the recording"
        for cue in cues:
            reason, why = (cue.dropped or (Reason.NO_AUDIO, detail))[:2]
            yield self.reject(
                derive_key((*parts[1:], name + _times(cue)), None), reason, why, cue.place
            )
        if not cues:
            yield self.reject(derive_key((*parts[1:], name), None), Reason.NO_AUDIO, detail, path)

    def key_of(self, recording: Recording) -> str:
        return derive_key(self._parts(recording, ""), None)

    def _parts(self, recording: Recording, times: str) -> tuple[str, ...]:
        return (*(recording.parts[1:] if self._keys_have_folders else ()), recording.stem + times)

    def _name(self, cue: Cue, pair: Pair, recording: Recording) -> tuple[str, str | None]:
        """Its key and its speaker."""
        options, times = self._source.options, _times(cue)
        speaker = speaker_in_path(self._source, self._top, recording.parts[1:], recording.path)
        self.path_gave_a_speaker |= speaker is not None
        is_local = options.local_speakers
        if is_local is None:
            kind = pair.annotation.kind
            is_anyone = kind in ("srt", "vtt") and bool(_ANYONE.fullmatch(cue.speaker or ""))
            is_local = kind in WITH_LOCAL_SPEAKERS or is_anyone
        if cue.speaker and is_local and not speaker:
            speaker = derive_key(self._parts(recording, f"-{cue.speaker}"), None)
            return speaker + times, speaker
        speaker = speaker or cue.speaker
        return derive_key(self._parts(recording, times), speaker or options.speaker), speaker

    def _language(self, pair: Pair, recording: Recording) -> dict[str, object]:
        parts = ending(pair.annotation, recording).split(".")[:-1]
        found = next(filter(None, map(_LANGUAGE.match, parts)), None)
        return {"lang": found[0]} if found and not self._source.options.lang else {}

    def _end_with_the_recording(
        self, audio: AudioSource, pieces: list[Piece], slack: float
    ) -> None:
        """Take back what padding or a loose time puts past the end; more would lose words."""
        length = None
        if slack or self._source.options.pad_seconds:
            with suppress(BadEntry):  # decoding will say so
                header = self._headers.of(audio)
                length = header.seconds or header.rough_seconds
        if length is None:
            return
        # Speech that begins after the end shows that the recording was cut short, or that its
        # container's length is a wrong guess.
        is_whole = all(it.cue.start < length for it in pieces if not it.cue.dropped)
        for piece in pieces:
            over = piece.cue.end - length
            if piece.cue.start < length < piece.end:
                is_last = is_whole and over <= slack
                piece.end = math.inf if is_last else piece.cue.end


def _times(cue: Cue) -> str:
    """The part of a key that tells a recording's cues apart. Padding is not in it."""
    if not (0 <= cue.start <= cue.end and cue.start <= MAX_RECORDING_SECONDS):
        return "-at" + re.split("[:#]", cue.place)[-1]
    times = times_in_key(cue.start, cue.end if cue.end <= 2 * MAX_RECORDING_SECONDS else None)
    return f"{times}-c{cue.channel}" if cue.channel else times
