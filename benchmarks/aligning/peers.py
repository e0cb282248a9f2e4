"""Other aligners, on the emissions that our words came from. Each gives a score for each line."""

import json
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

import ctc_segmentation
import numpy as np
import torch
from torchaudio.functional import forced_align, merge_tokens

from aligning.hearing import FRAME
from aligning.truth import plain
from arkwright.recognition.matching.sides import share_pause

Scored = list[tuple[float, float, str, float]]


@cache
def _emissions(work: Path, name: str) -> tuple[np.ndarray, dict[str, int]]:
    vocabulary = json.loads((work / "vocabulary.json").read_text())
    return np.load(work / f"{name}.emissions.npy"), vocabulary


def _ids(text: str, vocabulary: dict[str, int]) -> list[int]:
    return [vocabulary[letter] for letter in "|".join(plain(text)).upper()]


def _align(emissions: np.ndarray, parts: list[list[int]], space: int) -> list[list]:
    """The spans of each part's tokens."""
    targets = [token for part in parts for token in (*part, space)][:-1]
    path, scores = forced_align(torch.from_numpy(emissions)[None], torch.tensor([targets]))
    spans = merge_tokens(path[0], scores[0].exp())
    bounds = [0, *accumulate(len(part) + 1 for part in parts)]
    return [spans[start : stop - 1] for start, stop in pairwise(bounds)]


def _cut(times: list[tuple[float, float]], lines: list[str], scores: list[float]) -> Scored:
    """From the times of each line's first and last letters, with the margins that ours have."""
    cuts = [share_pause(a[1], b[0]) for a, b in pairwise([(0, -np.inf), *times, (np.inf, 0)])]
    return [
        (before[1], after[0], line, score)
        for (before, after), line, score in zip(pairwise(cuts), lines, scores, strict=True)
    ]


def time_words(work: Path, name: str, clip: dict) -> list[tuple[float, float]]:
    """The reference: one clip's true words, aligned within its known times."""
    emissions, vocabulary = _emissions(work, name)
    first, last = round(clip["start"] / FRAME), round(clip["end"] / FRAME)
    words = [_ids(word, vocabulary) for word in plain(clip["text"])]
    spans = _align(emissions[first:last], words, vocabulary["|"])
    return [((first + word[0].start) * FRAME, (first + word[-1].end) * FRAME) for word in spans]


def with_forced_align(work: Path, name: str, lines: list[str]) -> Scored:
    """A star token, which matches anything, takes up speech before and after the transcript."""
    emissions, vocabulary = _emissions(work, name)
    star = [emissions.shape[1]]
    parts = [star, *(_ids(line, vocabulary) for line in lines), star]
    spans = _align(np.pad(emissions, ((0, 0), (0, 1))), parts, vocabulary["|"])[1:-1]
    times = [(line[0].start * FRAME, line[-1].end * FRAME) for line in spans]
    scores = [np.average([t.score for t in line], weights=list(map(len, line))) for line in spans]
    return _cut(times, lines, scores)


def with_ctc_segmentation(work: Path, name: str, lines: list[str]) -> Scored:
    emissions, vocabulary = _emissions(work, name)
    config = ctc_segmentation.CtcSegmentationParameters(
        char_list=sorted(vocabulary, key=vocabulary.get), index_duration=FRAME
    )
    tokens = [np.array(_ids(line, vocabulary)) for line in lines]
    matrix, starts = ctc_segmentation.prepare_token_list(config, tokens)
    times, scores, _ = ctc_segmentation.ctc_segmentation(config, emissions, matrix)
    found = ctc_segmentation.determine_utterance_segments(config, starts, scores, times, lines)
    # Its own ends are at the start of a line's last letter, which is inside the word.
    letters = [(times[start + 1], times[stop - 1] + FRAME) for start, stop in pairwise(starts)]
    return _cut(letters, lines, [score for _, _, score in found])


PEERS = {"`ctc-segmentation`": with_ctc_segmentation, "`forced_align`": with_forced_align}
