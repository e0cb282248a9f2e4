"""When Whisper's tokens were spoken, from where its decoder attended to the audio."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from arkwright.recognition.words import SAMPLE_RATE, Word

FRAME = 0.02  # Seconds.
_SMOOTHING, _USUAL_TOKEN, _LONGEST_TOKEN, _EDGE = 7, 20, 50, 3  # Frames.
# A frame is quiet if it is far below the word's loudest, or little above the background. In power.
_BELOW_LOUDEST, _ABOVE_BACKGROUND = 0.01, 2
_SHORTEST_PAUSE = 8  # Frames. Less may be the closure of a consonant.


def token_times(attention: np.ndarray, spellings: list[bytes]) -> list[tuple[float, float]]:
    """Each token's start and end, from weights by head, token (and last the end mark) and frame."""
    spread = attention.std(axis=1, keepdims=True) + 1e-9
    weights = (attention - attention.mean(axis=1, keepdims=True)) / spread
    weights = np.pad(weights, [(0, 0), (0, 0), (_SMOOTHING // 2,) * 2], mode="edge")
    smooth = np.sort(sliding_window_view(weights, _SMOOTHING, axis=2))[..., _SMOOTHING // 2]
    edges = best_path(smooth.mean(axis=0)).tolist()

    # The path also shares out silence, music, and speech that the model passed over.
    attended = attention.mean(axis=0)
    attended[:, :_EDGE] = attended[:, -_EDGE:] = 0  # Attention rests there when it has no aim.
    spans = []
    for own, (first, last) in zip(attended, pairwise(edges), strict=False):
        if last - first > _LONGEST_TOKEN:
            first += int(sliding_window_view(own[first:last], _LONGEST_TOKEN).sum(axis=1).argmax())
            last = first + _LONGEST_TOKEN
        spans.append((first, last))

    # A phrase's first token may be anywhere in the pause before it, but belongs with the second.
    is_mark = [True, *map(_is_mark, spellings)]
    for at, (second, end) in enumerate(spans[1:]):
        opens = is_mark[at : at + 3] == [True, False, False]
        if opens and second - edges[at] > _LONGEST_TOKEN:
            second = max(second, end - _USUAL_TOKEN)
            spans[at : at + 2] = (second - _USUAL_TOKEN, second), (second, end)
    return [(first * FRAME, last * FRAME) for first, last in spans]


def _is_mark(spelling: bytes) -> bool:
    text = spelling.decode(errors="ignore")
    return bool(text) and not any(map(str.isalnum, text))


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
    """Tokens have the pauses around them. A word keeps only its loudest run of sound."""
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
        trimmed.append(word)
    return trimmed
