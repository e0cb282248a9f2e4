"""When Whisper's tokens were spoken, from where its decoder attended to the audio."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from arkwright.recognition.words import SAMPLE_RATE, Word

FRAME = 0.02  # Seconds.
_SMOOTHING = 7  # Frames.
# A frame is quiet if it is far below the word's loudest, or little above the background. In power.
_BELOW_LOUDEST, _ABOVE_BACKGROUND = 0.01, 2
_SHORTEST_PAUSE = 8  # Frames. Less may be the closure of a consonant.


def token_edges(attention: np.ndarray) -> np.ndarray:
    """When each token begins, in seconds, from weights by head, token and frame."""
    spread = attention.std(axis=1, keepdims=True) + 1e-9
    weights = (attention - attention.mean(axis=1, keepdims=True)) / spread
    weights = np.pad(weights, [(0, 0), (0, 0), (_SMOOTHING // 2,) * 2], mode="edge")
    smooth = np.sort(sliding_window_view(weights, _SMOOTHING, axis=2))[..., _SMOOTHING // 2]
    return best_path(smooth.mean(axis=0)) * FRAME


def best_path(gain: np.ndarray) -> np.ndarray:
    """Share the frames (columns) among the tokens (rows) in order, for the most gain in all.

    Returns each token's first frame. A token may get none.
    """
    tokens, frames = gain.shape
    before = np.pad(gain.cumsum(axis=1, dtype=np.float64), [(0, 0), (1, 0)])
    best = before[0]  # By the frame at which the tokens so far end.
    starting_at = []
    for row in before[1:]:
        starting_at.append(best - row)
        best = row + np.maximum.accumulate(starting_at[-1])
    firsts = np.zeros(tokens, int)
    for token in range(tokens - 1, 0, -1):
        firsts[token] = frames = int(starting_at[token - 1][: frames + 1].argmax())
    return firsts


def without_pauses(words: list[Word], samples: np.ndarray) -> list[Word]:
    """The path gives every pause to some token. A word keeps only its loudest run of sound."""
    size = round(FRAME * SAMPLE_RATE)
    power = np.square(samples[: len(samples) // size * size]).reshape(-1, size).mean(axis=1)
    background = np.quantile(power[power > 0], 0.1) if power.any() else 0
    trimmed = []
    for word in words:
        first = round(word.start / FRAME)
        own = power[first : round(word.end / FRAME)]
        quiet = max(own.max(initial=0) * _BELOW_LOUDEST, background * _ABOVE_BACKGROUND)
        if (loud := np.flatnonzero(own > quiet)).size:
            runs = np.split(loud, np.flatnonzero(np.diff(loud) > _SHORTEST_PAUSE) + 1)
            run = first + runs[np.argmax([own[run].sum() for run in runs])]
            word = word._replace(start=int(run[0]) * FRAME, end=int(run[-1] + 1) * FRAME)
        # Music, or speech that the model passed over, is given to the word after it.
        trimmed.append(word._replace(start=max(word.start, word.end - _longest(word.text))))
    return trimmed


def _longest(text: str) -> float:
    """The seconds that slow speech may take."""
    return 0.8 + sum(0.6 if letter.isdigit() else 0.12 for letter in text)
