"""A corpus with all that an exporter can trip over, and the manual's code."""

import re

import numpy as np
import soundfile
from workflow_support import ROOT, noise, write_corpus, write_jsonl, write_wav

KEYS = ["a.b", "x/../y", "take-sub1", "take", "Take", "北%41", "-rf", ".x", "007", "é" * 200]


def write_awkward_corpus(folder):
    """Return the `splits` section."""
    lines = []
    for number, key in enumerate(KEYS):
        rate = 8000 if number % 3 == 0 else 16000
        # The seconds of 4,004 samples, times the rate, round down to 4,003.
        write_wav(folder / f"{number}.wav", noise(number, 1, rate)[: 4004 + number // 2], rate)
        line = {"key": key, "wav": f"{number}.wav", "txt": f'say "{number}", 北'}
        line |= {"gender": "f", "speaker": "ann", "votes": str(number)} if number % 2 else {}
        lines.append(line | {"snr": number or 0.5, "odd": [number, {"a": None}][number % 2]})
    soundfile.write(folder / "long.flac", noise(20, 3), 16000)
    for number, start in enumerate([0, 4004 / 16000, 1.5]):
        times = {"start": start, "end": start + 0.7}
        lines.append({"key": f"seg{number}", "wav": "long.flac", "txt": "part", **times})
    write_wav(folder / "two.wav", np.stack([noise(21), noise(22)], axis=1))
    lines.append({"key": "two", "wav": "two.wav", "txt": "=1+1", "speech_token": [3, 1]})
    write_jsonl(folder / "awkward.jsonl", lines)
    write_wav(folder / "mute.wav", noise(23))
    write_jsonl(folder / "mute.jsonl", [{"key": "mute", "wav": "mute.wav"}])
    dev = [write_corpus(folder, "b", 3), {"format": "jsonl", "path": "mute.jsonl"}]
    return {
        "train": {"sources": [{"format": "jsonl", "path": "awkward.jsonl"}]},
        "dev-1": {"sources": dev, "speed_perturb": [0.9, 1.0]},
    }


def run_manual(heading):
    """Run the first Python under this heading of docs/exports.md; return its variables."""
    page = (ROOT / "docs/exports.md").read_text(encoding="utf-8")
    variables = {}
    exec(re.search(rf"# {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1], variables)
    return variables
