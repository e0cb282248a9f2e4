"""Words' edges are moved to the quiet between them."""

from itertools import pairwise

import numpy as np
import pytest

from arkwright.recognition.models.pauses import fit_to_pauses
from arkwright.recognition.words import SAMPLE_RATE, Word


def sound(*spans):
    """Four seconds of faint noise, which is loud in the spans."""
    samples = np.random.default_rng(0).normal(0, 0.002, 4 * SAMPLE_RATE)
    for start, end in spans:
        samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] *= 50
    return samples


def gap(left_end, right_start, samples, slack=0.0):
    words = [Word("a", 0.0, left_end), Word("b", right_start, 4.0)]
    left, right = fit_to_pauses(words, samples, slack)
    return pytest.approx((left.end, right.start), abs=0.02)


def test_words_grow_to_the_pause_and_over_the_closure_of_a_consonant():
    assert gap(1.0, 1.4, sound((0, 1.05), (1.1, 1.2), (1.35, 4))) == (1.2, 1.35)


def test_a_gap_without_a_pause_is_closed():
    start, end = gap(1.0, 1.3, sound((0, 4))).expected
    assert 1.0 <= start == end <= 1.3


def test_words_do_not_grow_far_into_music():
    assert gap(1.0, 3.0, sound((0, 2.7), (2.9, 4))) == (1.25, 2.9)


def test_only_slack_lets_a_word_give_a_pause_back():
    samples = sound((0, 1.9), (2.1, 4))
    assert gap(2.0, 2.0, samples) == (2.0, 2.0)
    assert gap(2.0, 2.0, samples, slack=0.16) == (1.9, 2.1)


@pytest.mark.parametrize("seed", range(20))
def test_words_stay_in_order_and_within_the_clip(seed):
    random = np.random.default_rng(seed)
    times = np.sort(random.choice([0, 4, *random.uniform(0, 4, 20)], 30)).reshape(-1, 2)
    samples = sound(*np.sort(random.uniform(0, 4, 12)).reshape(-1, 2)) * (seed > 1)
    words = [Word(str(at), *span) for at, span in enumerate(times.tolist())]
    fitted = fit_to_pauses(words, samples, slack=0.16 * (seed % 2))
    assert [word.text for word in fitted] == [word.text for word in words]
    assert all(a <= b for a, b in pairwise([0, *(t for word in fitted for t in word[1:3]), 4]))
