"""Hears each recording once, and keeps its words and the CTC model's emissions."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from arkwright.recognition.models import RecogniserOptions, load_recogniser
from arkwright.recognition.words import Word, text_of

CTC = "facebook/wav2vec2-base-960h"
FRAME = 0.02


@cache
def _recogniser(model: str):
    language = None if model == CTC else "en"
    return load_recogniser(RecogniserOptions(model=model, language=language))


def heard_words(work: Path, name: str, model: str = CTC) -> list[Word]:
    path = work / f"{name}.{Path(model).name}.json"
    if not path.exists():
        recogniser, windows = _recogniser(model), []
        if model == CTC:
            hook = recogniser._model.register_forward_hook(
                lambda _, __, output: windows.extend(output.logits.log_softmax(-1).numpy())
            )
        samples, rate = soundfile.read(work / f"{name}.wav", dtype="float32")
        (words,) = recogniser.hear([samples])
        if model == CTC:
            hook.remove()
            frames = _stitched(windows, recogniser)[: int(len(samples) / rate / FRAME)]
            np.save(work / f"{name}.emissions.npy", frames)
            (work / "vocabulary.json").write_text(json.dumps(recogniser.tokenizer.get_vocab()))
        path.write_text(json.dumps(words))
    return [Word(*word) for word in json.loads(path.read_text())]


def _stitched(windows: list[np.ndarray], recogniser) -> np.ndarray:
    """Neighbouring windows meet in the middle of their overlap."""
    half = round(recogniser.overlap / 2 / FRAME)
    stop = round(recogniser.window / FRAME) - half
    parts = [window[half:stop] for window in windows[:-1]]
    return np.concatenate([windows[0][:half], *parts, windows[-1][half:]])


def heard_clips(work: Path, name: str) -> list[str]:
    """Each clip heard on its own, as `check` hears an utterance."""
    if not (path := work / f"{name}.clips.heard.json").exists():
        samples, rate = soundfile.read(work / f"{name}.wav", dtype="float32")
        clips = json.loads((work / f"{name}.clips.json").read_text())
        parts = [samples[round(clip["start"] * rate) : round(clip["end"] * rate)] for clip in clips]
        path.write_text(json.dumps(list(map(text_of, _recogniser(CTC).hear(parts)))))
    return json.loads(path.read_text())
