"""What recordings say of their rate and length, for the few times that depend on it."""

import os
from contextlib import ExitStack, suppress
from typing import NamedTuple

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.source import Source
from arkwright.corpora.spelling import Spellings
from arkwright.corpora.values import BadEntry
from arkwright.reasons import Reason

_REMEMBERED = 100_000
_WAV_HEADER_BYTES = 44
_SAME_SECONDS = 0.011


class Header(NamedTuple):
    rate: int
    seconds: float | None
    """None where only decoding would tell."""
    rough_seconds: float | None = None
    """What the container says then."""


class Headers:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._spellings = Spellings(source.watch)
        self._known: dict[AudioSource, Header] = {}
        self._wav_bytes_a_second = 0

    def of(self, audio: AudioSource) -> Header:
        """Raises BadEntry."""
        if audio not in self._known:
            if len(self._known) >= _REMEMBERED:
                self._known.clear()
            self._known[audio] = self._read(self._on_disk(audio))
        return self._known[audio]

    def seconds(self, audio: AudioSource) -> float | None:
        try:
            return self.of(audio).seconds
        except BadEntry:  # decoding will say so
            return None

    def lasts_over(self, audio: AudioSource, seconds: float) -> bool:
        try:
            length = self.of(audio).seconds
        except BadEntry:
            return False
        if length is not None:
            return length > seconds
        from arkwright.audio.decode import AudioError, read_clip

        try:
            read_clip(self._on_disk(audio), Span(seconds, seconds + _SAME_SECONDS))
        except AudioError:
            return False
        return True

    def has_size_for(self, audio: AudioSource, seconds: float) -> bool:
        """Whether it is as large as a WAV of this length, like the last one, would be."""
        if self._wav_bytes_a_second and not audio.offset:
            try:
                size = os.stat(audio.location).st_size - _WAV_HEADER_BYTES
            except OSError:
                return False
            return abs(size / self._wav_bytes_a_second - seconds) < _SAME_SECONDS
        return False

    def _on_disk(self, audio: AudioSource) -> AudioSource:
        if audio.is_command:
            raise BadEntry("a command's output has no known rate; give the times in seconds")
        if not self._source.exists(audio.location):
            if not (found := self._spellings.only_fit(audio.location)):
                raise BadEntry(self._spellings.why_missing(audio.location), Reason.MISSING_FILE)
            self._source.watch(found)
            return audio._replace(location=found)
        return audio

    def _read(self, audio: AudioSource) -> Header:
        from arkwright.audio.decoders.detect import open_recording
        from arkwright.audio.errors import AudioError
        from arkwright.audio.recording import Seekable
        from arkwright.audio.window import open_window

        self._wav_bytes_a_second = 0
        try:
            with open_window(audio, False) as window, ExitStack() as resources:
                recording = open_recording(window, resources, known_complete=False)
        except AudioError as error:
            raise BadEntry(f"{audio.location}: {error}", error.reason) from None
        rate = recording.sample_rate
        if not isinstance(recording, Seekable):
            return Header(rate, _stated_seconds(audio), recording.stated_seconds)
        if audio.location.lower().endswith(".wav") and recording.length:
            width = os.path.getsize(audio.location) // recording.length
            self._wav_bytes_a_second = rate * width
        return Header(rate, recording.length / rate)


def _stated_seconds(audio: AudioSource) -> float | None:
    import soundfile

    if audio.is_whole_file:
        with suppress(RuntimeError), soundfile.SoundFile(os.fsencode(audio.location)) as file:
            return file.frames / file.samplerate
    return None
