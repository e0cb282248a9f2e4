"""What a reader yields: an utterance, or a reject."""

from dataclasses import dataclass
from typing import Any

from arkwright.audio.source import AudioSource, Span
from arkwright.manifest.rejects import Reject as Reject

WHOLE_RECORDING = Span()


@dataclass(slots=True)
class Utterance:
    key: str
    audio: AudioSource
    text: str | None
    """None in a source without transcripts."""
    speaker: str | None
    source: str
    """Where the entry was read: `file:line`, or a path alone if no list names it."""
    span: Span = WHOLE_RECORDING
    fields: dict[str, Any] | None = None
    """Metadata that travels to the outputs: task, lang, emotion, gender, extra and any other."""


Entry = Utterance | Reject
