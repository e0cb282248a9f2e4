"""Hugging Face CTC and Whisper models behind one interface. Only loading one imports torch."""

from arkwright.recognition.models.loading import identify, load_recogniser, require_extra
from arkwright.recognition.models.options import RecogniserOptions
from arkwright.recognition.models.seams import Heard, join_heard

__all__ = [
    "Heard",
    "RecogniserOptions",
    "identify",
    "join_heard",
    "load_recogniser",
    "require_extra",
]
