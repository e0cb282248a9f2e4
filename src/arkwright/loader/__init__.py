"""Loaders that turn prepared data into padded batches. Each is imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arkwright.loader.egs import EgsDataset
    from arkwright.loader.parallel import ParallelLoader
    from arkwright.loader.speech.loader import SpeechLoader
    from arkwright.loader.whisper.loader import WhisperLoader

__all__ = ["EgsDataset", "ParallelLoader", "SpeechLoader", "WhisperLoader"]

_MODULES = {
    "EgsDataset": "egs",
    "ParallelLoader": "parallel",
    "SpeechLoader": "speech.loader",
    "WhisperLoader": "whisper.loader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
