import pickle
import random
import re
import time
import unicodedata

import pytest

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.text import time_limit
from arkwright.text.normalize import make_normalizer
from arkwright.text.options import TextOptions


def normalizer(*steps, protect=()):
    return make_normalizer(TextOptions.parse({"normalize": steps, "protect": protect}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" a  b ", "a b"),
        ("a\tb\r\nc\u2028d\u00a0e\u3000f\x85g\x1fh", "a b c d e f g h"),
        ("cafe\u0301", "café"),
        ("e\x00\u0301 \x1b \x7fb\ufeff\x9c", "é b"),
        ("a\ud800", "a\ufffd"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("NaN １２", "NaN １２"),
        (" \t", ""),
    ],
)
def test_what_is_always_done(text, expected):
    assert normalizer()(text) == expected


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("lower", "ÄB İ", "äb i"),
        ("upper", "straße", "STRASSE"),
        ("nfkc", "ＡＢ１ ﬁ", "AB1 fi"),
        ("remove_punctuation", "“Well-known,” isn’t it? 'Yes'_", "Well known isn't it Yes"),
        ("remove_punctuation", "3.5% of R&D, $1,000.", "3.5% of R&D $1,000"),
        ("remove_punctuation", "你好，世界。OK！", "你好世界 OK"),
        ("remove_punctuation", "नमस्ते, दुनिया।", "नमस्ते दुनिया"),
        ("space_cjk", "用GPU训练 한국어", "用 GPU 训 练 한국어"),
        ("join_cjk", "广州 市 的 GPU 很 快 。 한국 어", "广州市的 GPU 很快。 한국 어"),
        ({"regex": r"(\d+)km", "replace": r"\1\tkm"}, "5km", "5 km"),
        ({"regex": r"\(.*?\)"}, "a (aside) b", "a b"),
    ],
)
def test_steps(step, text, expected):
    assert normalizer(step)(text) == expected


@pytest.mark.parametrize(
    "invisible", "\u200b\xad\u200e\u200f\u061c\u202b\u202c\u2060\u2063\u2068\U000e0041"
)
def test_layout_characters_are_removed(invisible):
    text = "_spin_ning _ e_\u0301 ภาษา_ไทย_".replace("_", invisible)
    assert normalizer()(text) == normalizer("lower")(text) == "spinning é ภาษาไทย"
    assert normalizer()(f"{invisible} \u200c\u200d") == ""


@pytest.mark.parametrize(
    "text",
    [
        "ශ්\u200dරී അവന്\u200d کتاب\u200cها ᠬᠠᠷ\u180eᠠ",
        "❤\ufe0f 🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
        "น้ำ ຄຳ ໜ້າ և ⴰⴽⵯ saⁿ kʷa don´t",
        "paral·lel צ׳יפס ג׳ורג׳ תנ״ך דו\"ח ג'ורג' བོད་སྐད ၎င်း သူ၏ ٣٫٥ м'яч c'hoari बर'नि",
    ],
)
def test_spelling_is_left_alone(text):
    assert normalizer("nfkc", "remove_punctuation", "lower")(text) == text


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("remove_punctuation", "O‘g‘il, tog‘. Mo‘’jiza", "O'g'il tog' Mo''jiza"),
        ("remove_punctuation", "‚Hallo‘, ‘so’ · a:b", "Hallo so a b"),
        ("remove_punctuation", "Ո՞վ է՝ կ՚ուզե՛մ։", "Ով է կ'ուզեմ"),
        ("remove_punctuation", "בית־ספר 'שלום'", "בית ספר שלום"),
        ("remove_punctuation", "ሰላም፡ዓለም። ཡིན་ནང་།", "ሰላም ዓለም ཡིན་ནང"),
        ("remove_punctuation", "他说：“约翰·李‘好’吧”", "他说约翰李好吧"),
        ("remove_punctuation", "‘사랑’이라는 말,그", "사랑이라는 말 그"),
        ("remove_punctuation", "दिल्ली,मुंबई", "दिल्ली मुंबई"),
        ("lower", "İZMİR ΟΔΟΣ GROẞ ᲥᲐᲠᲗ", "izmir οδος groß ქართ"),
        ("lower_turkic", "ILIK İÇİN I\u0307", "ılık için i"),
        ("upper_turkic", "ılık için", "ILIK İÇİN"),
        ("nfkc", "４ᵗʰ ｶﾞ ﻻ ทำ", "4th ガ لا ทำ"),
    ],
)
def test_steps_in_many_scripts(step, text, expected):
    assert normalizer(step)(text) == expected


@pytest.mark.parametrize(
    "pattern", ["\u200b", r"\u200b", r"[\u200a-\u200b]", r"\N{ZERO WIDTH SPACE}"]
)
def test_a_pattern_that_spells_an_invisible_character_sees_it(pattern):
    normalize = normalizer("lower", {"regex": pattern, "replace": " "})
    assert normalize("ខ្ញុំ\u200bទៅ A\xadB") == "ខ្ញុំ ទៅ ab"


def test_a_table_may_spell_invisible_characters(tmp_path):
    (tmp_path / "table").write_text("\u200b\t|\ngr\xadey\tgray\n", "utf-8")
    step = {"table": str(tmp_path / "table")}
    assert normalizer(step | {"match": "anywhere"})("a\u200bb") == "a|b"
    assert normalizer(step)("grey gr\xadey") == "gray gray"


def test_the_time_limit_is_for_each_text(monkeypatch):
    monkeypatch.setattr(time_limit, "LIMIT_SECONDS", 0.15)
    normalize, started = normalizer({"regex": "(a+)+$"}), time.process_time()
    while time.process_time() - started < 0.4:
        assert normalize("aaaaaaaaaa!") == "aaaaaaaaaa!"
    with pytest.raises(ArkwrightError, match=re.escape("'(a+)+$' of text.normalize passed")):
        normalize("a" * 60 + "!")
    assert normalize("baa") == "b"


def test_steps_apply_in_order():
    replace = {"regex": "A", "replace": "b"}
    assert normalizer("upper", replace)("a") == "b"
    assert normalizer(replace, "upper")("a") == "A"


def test_tags_are_protected_even_when_a_step_makes_them():
    steps = ({"regex": "%um", "replace": "[um]"}, "remove_punctuation", "upper")
    normalize = normalizer(*steps, protect=["<noise>", "[um]", "[um]!"])
    assert normalize("oh,<noise> %um [um]! [other]") == "OH <noise> [um] [um]! OTHER"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_table_takes_the_longest_match_in_one_pass(tmp_path, encoding):
    path = tmp_path / "table.tsv"
    lines = "a\tb\r\nb\tc\r\n\r\nnew\told\r\nnew york\tNYC\r\num\t\r\n1.\t\\1\r\n"
    path.write_bytes(lines.encode(encoding))
    words = normalizer({"table": str(path)})
    assert words("a b um new york new yorker 1. 12 ab") == "b c NYC old yorker \\1 12 ab"
    assert pickle.loads(pickle.dumps(words))("a") == "b"
    assert normalizer({"table": str(path), "match": "anywhere"})("ab") == "bc"
    assert TextOptions.parse({"normalize": ["lower", {"table": "t"}]}).files() == ["t"]


def test_table_of_single_words_may_use_spaces(tmp_path):
    (tmp_path / "table").write_text("colour  color\num\t\n")
    assert normalizer({"table": str(tmp_path / "table")})("um colour") == "color"


@pytest.mark.parametrize("line", ["a\tc", "x\ty\tz", "new york city", "\tb", "x;y", '"x"\t"y"'])
def test_ambiguous_table_line_is_named(tmp_path, line):
    (tmp_path / "table").write_text(f"a\tb\n{line}\n")
    with pytest.raises(ArkwrightError, match="table:2"):
        normalizer({"table": str(tmp_path / "table")})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("lowr", "normalize.0: .*nearest is 'lower'"),
        ({"regex": "("}, "cannot replace"),
        ({"regex": "a", "replace": r"\2"}, "invalid group"),
        ({"tabel": "x"}, "nearest valid one is 'table'"),
    ],
)
def test_bad_step_is_refused(step, message):
    with pytest.raises(ConfigError, match=message):
        normalizer(step)


def test_any_text_comes_out_fit_for_a_table():
    generator = random.Random(0)
    alphabet = [*map(chr, range(0x100)), *"\u0301\u2028\u3000\ufeff\udc80\ufdfaΐ中。  ´"]
    steps = ["lower", "upper", "nfkc", "remove_punctuation", "space_cjk", "join_cjk"]
    for _ in range(2000):
        normalize = normalizer(*generator.sample(steps, generator.randrange(3)))
        text = normalize("".join(generator.choices(alphabet, k=generator.randrange(12))))
        assert text == " ".join(text.split()) == unicodedata.normalize("NFC", text)
        assert not {"Cc", "Cs"} & set(map(unicodedata.category, text))
