"""Cutting by voice, and the model's text for the pieces, from given times and words."""

from itertools import pairwise

import numpy as np
import pytest

from arkwright.recognition.labelling import transcribe
from arkwright.recognition.voice import cut_by_voice
from arkwright.recognition.words import Cutting, Piece, Word


def spans(parts):
    return [(part.start, part.end) for part in parts]


def evenly(text, start, end, score=0.9):
    times = pairwise(np.linspace(start, end, len(text.split()) + 1).tolist())
    return [Word(word, *span, score) for word, span in zip(text.split(), times, strict=True)]


@pytest.mark.parametrize("seed", range(60))
def test_the_parts_tile_the_recording_and_no_speech_is_called_silence(seed):
    random = np.random.default_rng(seed)
    times = (random.exponential(random.choice([0.3, 1, 6]), 2 * (seed % 20)) + 0.002).cumsum()
    times = times - times[:1] * (seed % 2)
    speech, duration = times.reshape(-1, 2).tolist(), times.max(initial=0.1) + seed % 3 * 0.1234567
    least, most = random.choice([0, 1, 2]), random.choice([2.5, 5, 30])
    heard = [
        Word(f"w{at}", time, time + 0.1) for at, time in enumerate(np.arange(0, duration, 0.3))
    ]
    cut = cut_by_voice(speech, duration, least, most, heard)
    for cutting in (cut, transcribe(cut, heard, speech)):
        tiles = sorted(spans(cutting.pieces + cutting.left_out))
        assert [0, *(end for _, end in tiles)] == [*(start for start, _ in tiles), duration]
        assert all(start < end for start, end in tiles)
        assert all(
            least - 0.001 <= end - start <= most + 0.001 for start, end in spans(cutting.pieces)
        )
    for start, end in spans(one for one in cut.left_out if one.reason == "no_speech"):
        assert all(min(end, last) - max(start, first) < 0.001 for first, last in speech)
    texts = " ".join(part.text for part in sorted(cutting.pieces + cutting.left_out))
    assert texts.split() == [word.text for word in heard]


def test_it_cuts_at_the_longest_pauses_and_joins_what_is_short():
    speech = [(1, 5), (5.2, 8), (8.8, 12), (13.5, 14), (20, 20.5)]
    cutting = cut_by_voice(speech, 25, 2, 10)
    assert spans(cutting.pieces) == [(0.8, 8.2), (8.6, 14.2)]
    assert spans(one for one in cutting.left_out if one.reason == "too_short") == [(19.8, 20.7)]


def test_unbroken_speech_is_cut_between_words():
    heard = [Word("a", 0, 3.5), Word("b", 3.7, 5.5), Word("c", 5.5, 10)]
    assert spans(cut_by_voice([(0, 10)], 10, 1, 7, heard).pieces) == [(0, 3.6), (3.6, 10)]


def test_words_on_silence_are_left_out_and_a_late_word_stays_with_its_piece():
    speech = [(1, 4)]
    heard = [*evenly("No, no, no, it is", 1, 4), Word("late.", 4, 4.6), Word("you", 9, 10)]
    cutting = transcribe(cut_by_voice(speech, 12, 2, 30), heard, speech)
    (piece,) = cutting.pieces
    assert (piece.text, piece.words[-1].end) == ("No, no, no, it is late.", piece.end)
    found = [(one.reason, one.text) for one in cutting.left_out]
    assert found == [("no_speech", ""), ("invented_text", "you")]


@pytest.mark.parametrize(
    ("heard", "reason", "detail"),
    [
        (evenly("so I said, I said, I said, I said.", 0, 4), "invented_text", "repeats"),
        (evenly("ha" * 12, 0, 4), "invented_text", "repeats"),
        (evenly(" ".join(f"word{at}" for at in range(50)), 0, 4), "invented_text", "too much"),
        (evenly("thanks for watching", 0, 4, score=0.1), "invented_text", "confidence"),
        (evenly("only the start", 0, 1), "speech_without_text", "3.0 s"),
        ([], "speech_without_text", "no words"),
    ],
)
def test_text_that_cannot_be_trusted(heard, reason, detail):
    pieces, (left_out,) = transcribe(Cutting([Piece(0, 4)], []), heard, [(0, 4)])
    assert not pieces and left_out.reason == reason and detail in left_out.detail


def test_a_loop_spoils_every_piece_that_it_reaches():
    speech = [(0, 4), (7, 9), (12, 15)]
    heard = evenly("go on " * 4, 0, 4) + evenly("go on", 7, 9) + evenly("the end", 12, 15)
    cutting = transcribe(cut_by_voice(speech, 15, 1, 30), heard, speech)
    assert [piece.text for piece in cutting.pieces] == ["the end"]
