"""What every recogniser does: cut clips into windows, batch them by length, and join the words."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from arkwright.recognition.models.seams import Heard, join_heard
from arkwright.recognition.words import SAMPLE_RATE, Word


class Recogniser(ABC):
    # The characters that the model can write, in its own case; None if it writes any script.
    alphabet: frozenset[str] | None = None
    # All in seconds. A batch has one window at least.
    window = 30.0
    overlap = 4.0
    padding_step = 0.5
    batch_seconds = 0.0

    def hear(self, clips: Sequence[np.ndarray]) -> list[list[Word]]:
        """The words of each clip: mono samples at 16 kHz, from -1 to 1.

        Padding changes what some models hear. So a window's padding follows from its own length
        alone, and only windows of one padded length share a batch.
        """
        step = round(self.padding_step * SAMPLE_RATE)
        by_length = defaultdict(list)
        for index, clip in enumerate(clips):
            for first, last in self._windows(len(clip)):
                by_length[math.ceil((last - first) / step) * step].append((index, first, last))

        heard: list[list[Heard]] = [[] for _ in clips]
        for length, windows in sorted(by_length.items(), reverse=True):
            size = max(1, int(self.batch_seconds * SAMPLE_RATE / length))
            for at in range(0, len(windows), size):
                batch = windows[at : at + size]
                samples = np.zeros((len(batch), length), np.float32)
                for row, (index, first, last) in zip(samples, batch, strict=True):
                    row[: last - first] = clips[index][first:last]
                seconds = [(last - first) / SAMPLE_RATE for _, first, last in batch]
                found = self.hear_batch(samples, seconds)
                for (index, first, last), words in zip(batch, found, strict=True):
                    heard[index].append(Heard(first / SAMPLE_RATE, last / SAMPLE_RATE, words))
        return [
            _within(join_heard(parts), len(clip) / SAMPLE_RATE)
            for parts, clip in zip(heard, clips, strict=True)
        ]

    @abstractmethod
    def hear_batch(self, samples: np.ndarray, seconds: list[float]) -> list[list[Word]]:
        """The words in each row, of which the first `seconds` are not padding."""

    def _windows(self, length: int) -> list[tuple[int, int]]:
        window, overlap = round(self.window * SAMPLE_RATE), round(self.overlap * SAMPLE_RATE)
        firsts = range(0, max(length - overlap, min(length, 1)), window - overlap)
        return [(first, min(first + window, length)) for first in firsts]


def _within(words: list[Word], duration: float) -> list[Word]:
    """A model may write a clip's last letters in the padding."""
    return [
        Word(text, min(start, duration), min(end, duration), score)
        for text, start, end, score in words
    ]
