import random

import pytest

from arkwright.recognition.compare import error_rate
from arkwright.report.heard.differences import differences


def bracketed(text, heard, limit=100):
    sides = differences(text, heard, limit)
    return ["".join(f"[{part}]" if differs else part for part, differs in it) for it in sides]


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("The owl, it's said, sleeps.", "THE OWL IT'S SAID SLEEPS"),
        ("The [red] fox runs [far, far away].", "THE [GREY] FOX RUNS"),
        ("the fox runs", "[AND SO] THE FOX RUNS"),
        (
            "In 1455 the wood-cutters had [won].",
            "IN FOURTEEN FIFTY FIVE THE WOODCUTTERS HAD [LOST]",
        ),
        ("Room [12] is free", "Room [13] is free"),
        ("北风和[太阳]。", "北风和[月亮]"),
        ("[Nothing was said].", ""),
    ],
)
def test_only_what_counts_as_an_error_is_marked(text, heard):
    plain = (it.replace("[", "").replace("]", "") for it in (text, heard))
    assert bracketed(*plain) == [text, heard]


def test_the_end_of_what_is_shown_is_no_difference():
    assert bracketed("Oh, no, it is far away", "OH NO IT IS FAR AWAY", 11) == [
        *("Oh, no, it …", "OH NO IT IS…")
    ]


def test_the_texts_stay_whole_and_an_error_always_shows():
    draw, words = random.Random(1), ["a", "Fox,", "fox", "owl", "北", "风", "<b>", "—", "runs."]
    for _ in range(300):
        texts = [" ".join(draw.choices(words, k=draw.randrange(6))) for _ in range(2)]
        sides = differences(*texts, 100)
        assert ["".join(part for part, _ in side) for side in sides] == texts
        assert any(differs for side in sides for _, differs in side) == (error_rate(*texts) > 0)
