"""The character error rate of a transcript against what was heard."""

from random import Random

import pytest
from rapidfuzz.distance import Levenshtein

from arkwright.recognition.compare import error_rate


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("“Well,” she said — it’s a wood-cut!", "WELL SHE SAID IT'S A WOODCUT"),
        ("Straße", "STRASSE"),
        ("cafe\u0301 ﬁne", "CAFÉ FINE"),
        ("soft\u00adly\u200b", "SOFTLY"),
        ("İstanbul ırmak", "istanbul IRMAK"),
        ("كَتَبَ", "كتب"),
        ("за\u0301мок", "замок"),
        ("今天，天气很好。", "今 天 天 气 很 好"),
        ("It was built in 1874.", "IT WAS BUILT IN EIGHTEEN SEVENTY FOUR"),
        ("It was built in eighteen seventy-four.", "It was built in 1874."),
        ("It cost $3.50, or 20% more", "IT COST THREE DOLLARS FIFTY OR TWENTY PER CENT MORE"),
        ("the 15th of May", "THE FIFTEENTH OF MAY"),
        ("Henry VIII died", "HENRY THE EIGHTH DIED"),
        ("It cost $3.50 then", "It cost 3.50 dollars then"),
        ("about 1,000 men", "about 1000 men"),
        ("عام ١٩٦٤", "عام 1964"),
        ("他生于1964年", "他生于一九六四年"),
        ("", ""),
    ],
)
def test_spelling_that_cannot_be_heard_is_no_error(text, heard):
    assert error_rate(text, heard) == 0


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("some words", ""),
        ("", "SOME WORDS"),
        ("...", "SOME WORDS"),
        ("in 1874", "in 2951"),
        ("1874", "THE LIGHT WENT OUT"),
        ("she kept it for 31", "She kept it for 31 years and never lost a ship"),
        ("page 7", "PAGE SEVEN OF THE LEDGER IS MISSING"),
        ("今天天气很好", "THE WEATHER IS FINE"),
    ],
)
def test_other_words_are_errors(text, heard):
    assert error_rate(text, heard) >= 0.5


def test_marks_that_are_heard_count():
    assert error_rate("किताब", "कताब") == pytest.approx(1 / 5)


@pytest.mark.parametrize("seed", range(20))
def test_without_numerals_it_is_the_edit_distance_and_a_numeral_hides_no_other_error(seed):
    random = Random(seed)
    text, heard = ("".join(random.choices("abc ", k=40)) + "a" for _ in range(2))
    letters = text.replace(" ", ""), heard.replace(" ", "")
    assert error_rate(text, heard) == Levenshtein.distance(*letters) / len(letters[0])
    middle = "and then for many long years came"
    assert error_rate(f"{text} {middle} 42 men", f"{heard} {middle} forty two men") == (
        Levenshtein.distance(*letters) / (len(letters[0]) + len(middle.replace(" ", "")) + 4)
    )
