"""What was really said in a recording, and how well pieces of it keep to that."""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from aligning.faults import spelt_out
from aligning.recordings import LEVEL, RATE

# A cut inside a clip must be this far below the level of speech, in the audio without noise.
QUIET_DB = 15
# Clips that touch are taken to meet anywhere within this many seconds.
SEAM = 0.03


@cache
def plain(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z']+", spelt_out(text).lower()))


class Truth:
    def __init__(self, work: Path, name: str) -> None:
        self.clips = json.loads((work / f"{name}.clips.json").read_text())
        self.lines = [clip["text"] for clip in self.clips]
        self._clean, _ = soundfile.read(work / f"{name}.clean.wav", dtype="float32")
        self.duration = len(self._clean) / RATE
        if not (path := work / f"{name}.truth.json").exists():
            from aligning.peers import time_words

            path.write_text(json.dumps([time_words(work, name, clip) for clip in self.clips]))
        self._starts, self._ends = np.concatenate(json.loads(path.read_text())).T
        # A word is known by its line and place, so either reading of a repeated line will do.
        self._words = [(ws, at) for ws in map(plain, self.lines) for at in range(len(ws))]
        self._seconds = dict(zip(self._words, self._ends - self._starts, strict=True))

    def is_right(self, start: float, end: float, text: str, listen: bool = True) -> bool:
        """Without `listen`, it does not matter whether the cuts are quiet."""
        said = tuple(line[at] for line, at in self._within(start, end))
        return said == plain(text) and (not listen or all(map(self._is_pause, (start, end))))

    def score(
        self, pieces: list[tuple[float, float, str]], lines: list[str], listen: bool = True
    ) -> np.ndarray:
        """Seconds: of right pieces, of all pieces, of rightly written words kept, of all such."""
        right = [piece for piece in pieces if self.is_right(*piece, listen)]
        written = Counter((ws, at) for ws in map(plain, lines) for at in range(len(ws)))
        wanted = written & Counter(self._words)
        kept = wanted & Counter(word for piece in right for word in self._within(*piece[:2]))
        return np.array(
            [sum(end - start for start, end, _ in some) for some in (right, pieces)]
            + [sum(self._seconds[word] for word in some.elements()) for some in (kept, wanted)]
        )

    def _within(self, start: float, end: float) -> list[tuple[tuple[str, ...], int]]:
        middles = (self._starts + self._ends) / 2
        return self._words[slice(*np.searchsorted(middles, [start, end]))]

    def _is_pause(self, time: float) -> bool:
        if not any(clip["start"] + SEAM < time < clip["end"] - SEAM for clip in self.clips):
            return True
        around = self._clean[round((time - 0.01) * RATE) : round((time + 0.01) * RATE)]
        in_word = ((self._starts < time) & (time < self._ends)).any()
        return not in_word and around.std() < LEVEL * 10 ** (-QUIET_DB / 20)
