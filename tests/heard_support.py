"""Runs without a model: what it would hear is put where a killed job would have left it."""

import numpy as np
from workflow_support import noise, write_wav

from arkwright.audio.source import AudioSource
from arkwright.audio.stretches import map_stretches
from arkwright.recognition.models import RecogniserOptions, identify
from arkwright.recognition.voice import detector_version
from arkwright.speech.heard.cache import ALPHABET, add_to_journal, line_name, make_line, model_name
from arkwright.speech.heard.survey import samples_hash
from arkwright.store.names import HEARD

RATE = 8000
WORD_SECONDS = 0.4


def unloadable_model(project):
    """The `recogniser` section for a model that fails any job that has something new to hear."""
    (folder := project.folder / "model").mkdir(exist_ok=True)
    (folder / "config.json").write_text("{}")
    return {"model": "model"}


def record(project, name, script, seed=0):
    """Write noise in which `script` is heard: sentences, and pauses in seconds.

    Return the start and end of each sentence.
    """
    time, words, speech = 0.0, [], []
    for part in script:
        if isinstance(part, str):
            starts = time + WORD_SECONDS * np.arange(len(part.split()) + 1)
            spoken = zip(part.upper().split(), starts.tolist(), strict=False)
            words += [(word, at + 0.05, at + WORD_SECONDS - 0.05, 0.9) for word, at in spoken]
            speech.append((time, float(starts[-1])))
        time = speech[-1][1] if isinstance(part, str) else time + part
    write_wav(path := project.folder / name, noise([seed, *name.encode()], time, RATE), RATE)
    revision = identify(RecogniserOptions(model=str(project.folder / "model")))
    model, detector = model_name(revision), model_name(detector_version())
    lines = [make_line(line_name(model, ALPHABET), None)]
    for (start, end, _), hashed in map_stretches(samples_hash, AudioSource(str(path)), "mix", True):
        end = end or time
        inside = [(w, a - start, b - start, s) for w, a, b, s in words if start <= a and b <= end]
        voiced = [
            (max(a - start, 0), min(b, end) - start) for a, b in speech if b > start and a < end
        ]
        lines += [make_line(line_name(model, hashed), inside)]
        lines += [make_line(line_name(detector, hashed), voiced)]
    add_to_journal(project.results / HEARD / "killed.journal", lines)
    return speech
