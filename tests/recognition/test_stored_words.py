"""Matching and checking on what two real models heard in a synthetic reading."""

import json
from pathlib import Path

import pytest

from arkwright.reasons import Reason
from arkwright.recognition.compare import error_rate
from arkwright.recognition.matching import cut_by_transcript, mend_cues
from arkwright.recognition.words import Piece, Word, text_of

STORED = json.loads(Path(__file__).with_name("lighthouse.json").read_text(encoding="utf-8"))
LINES = [Piece(start, end, text) for text, start, end in STORED["lines"]]
DURATION = LINES[-1].end + 0.5
UNSPOKEN = "The harbour was dredged twice in that century, at the cost of the parish."


@pytest.fixture(params=STORED["heard"])
def heard(request):
    words = map(str.split, STORED["heard"][request.param].split("|"))
    return [Word(text, *map(float, numbers)) for text, *numbers in words]


def with_numerals(text):
    return text.replace("eighteen seventy-four", "1874").replace("thirty-one", "31")


def heard_in(line, heard):
    return text_of(word for word in heard if line.start < (word.start + word.end) / 2 < line.end)


def test_a_faulty_transcript_gives_only_true_pieces_and_nearly_all_of_them(heard):
    # No introduction, two lines missing, the line that was read twice only once, and one too many.
    lines = [with_numerals(LINES[at].text) for at in (1, 2, 3, 4, 7, 8, 9, 10, 11, 12, 14, 15, 16)]
    text = " ".join([*lines[:8], UNSPOKEN, *lines[8:]])
    pieces, left_out = cut_by_transcript(text, heard, DURATION, 2, 30)
    for piece in pieces:
        said = [
            line for line in LINES if piece.start < line.end - 0.3 and line.start + 0.3 < piece.end
        ]
        whole = with_numerals(" ".join(line.text for line in said))
        assert piece.text in whole
        assert whole.startswith(piece.text) == (abs(piece.start - said[0].start) < 0.5)
        assert whole.endswith(piece.text) == (abs(piece.end - said[-1].end) < 0.5)
    assert sum(len(piece.text) for piece in pieces) > 0.9 * sum(map(len, lines))
    assert UNSPOKEN in [it.text for it in left_out if it.reason == Reason.TEXT_NOT_SPOKEN]


def test_shifted_cues_return_to_their_lines(heard):
    cues = [Piece(start * 1.04 + 7, end * 1.04 + 7, text) for start, end, text, _ in LINES[1:]]
    for cue, line in zip(mend_cues(cues, heard, DURATION).cues, LINES[1:], strict=True):
        assert cue[:2] == pytest.approx(line[:2], abs=0.5)


def test_right_transcripts_are_apart_from_swapped_and_halved_ones(heard):
    for line in LINES:
        spelt, words = heard_in(line, heard), line.text.split()
        wrong = {it.text for it in LINES} - {line.text}
        wrong |= {" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])}
        assert error_rate(with_numerals(line.text), spelt) < 0.3
        assert min(error_rate(with_numerals(text), spelt) for text in wrong) >= 0.3
