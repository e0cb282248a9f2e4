import json
import pickle
import random
import re
import shutil
import subprocess
import sys

import pytest
import sentencepiece

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.text import load_tokenizer
from arkwright.text.build import build_tokenizer
from arkwright.text.options import VocabOptions

WORDS = [
    *("THE", "A", "RIVER", "RIVERS", "MILL", "MILLER", "TURN", "TURNS", "TURNING", "WHEEL"),
    *("WATER", "COTTON", "SPIN", "SPINNING", "IT'S", "THREAD", "THREADS", "SLOW", "SLOWLY"),
    *("QUICK", "QUICKLY", "OVER", "UNDER", "BRIDGE"),
]
SYMBOLS = ["[NOISE]", "<LAUGH>", "{UM}"]
KINDS = [
    {"type": "char"},
    {"type": "word"},
    {"type": "bpe", "size": 60},
    {"type": "unigram", "size": 40},
]


def sentences(count, words=WORDS, seed=0):
    generator = random.Random(seed)
    return [" ".join(generator.choices(words, k=generator.randint(1, 9))) for _ in range(count)]


def build(folder, texts, seed=0, **options):
    return build_tokenizer(VocabOptions.parse(options), lambda: iter(texts), folder, seed)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def wenet_ids(folder, kind, symbols, text):
    """WeNet's training rules, from nothing but units.txt and the SentencePiece model."""
    ids = dict(line.split() for line in (folder / "units.txt").read_text("utf-8").splitlines())
    text = text.upper() if symbols or kind in ("bpe", "unigram") else text
    parts = re.split(r"(\[[^\[\]]+\]|<[^<>]+>|{[^{}]+})", text) if symbols else [text]
    tokens = []
    for part in filter(None, map(str.strip, parts)):
        if part in symbols:
            tokens.append(part)
        elif kind == "char":
            tokens += part.replace(" ", "▁")
        elif kind == "word":
            tokens += part.split(" ")
        else:
            model = sentencepiece.SentencePieceProcessor(str(folder / "sentencepiece.model"))
            for chinese, other in re.findall("([\u4e00-\u9fff])|([^\u4e00-\u9fff]+)", part):
                tokens += [chinese] if chinese else model.encode_as_pieces(other)
    return [int(ids.get(token, ids["<unk>"])) for token in tokens]


@pytest.mark.parametrize("options", KINDS)
def test_text_survives_the_round_trip_after_moving_and_pickling(tmp_path, options):
    texts = sentences(200, WORDS + SYMBOLS)
    built = build(tmp_path / "scratch", texts, symbols=SYMBOLS, **options)
    loaded = load_tokenizer(shutil.move(tmp_path / "scratch", tmp_path / "vocab"))
    shutil.rmtree(tmp_path / "vocab")
    tokenizer = pickle.loads(pickle.dumps(loaded))
    assert tokenizer.tokens[:3] == ["<blank>", "<unk>", "<sos/eos>"]
    assert tokenizer.tokens[3:] == sorted(tokenizer.tokens[3:], key=str.encode)
    assert len(tokenizer) == len(built)
    for text in [*texts, ""]:
        assert tokenizer.encode(text) == built.encode(text)
        assert tokenizer.decode(tokenizer.encode(text)) == text
        assert tokenizer.detokenize(tokenizer.tokenize(text)) == text


@pytest.mark.parametrize("symbols", [[], SYMBOLS])
@pytest.mark.parametrize("options", KINDS)
def test_ids_are_those_of_wenet(tmp_path, options, symbols):
    words = [*WORDS, *SYMBOLS, "[OTHER]", "水车", "用MILL纺纱", "A[NOISE]A", "かな", "，"]
    options = {**options, "size": 70} if "size" in options else options
    if options["type"] == "unigram":
        options["size"] = 50
    tokenizer = build(tmp_path, sentences(300, words), symbols=symbols, **options)
    for text in sentences(60, [*words, "ZÉBU", "新"], seed=1):
        assert tokenizer.encode(text) == wenet_ids(tmp_path, options["type"], symbols, text)


def test_chinese_characters_stand_alone_beside_english_pieces(tmp_path, caplog):
    texts = sentences(200, [*WORDS, "水车", "纺纱"])
    tokenizer = build(tmp_path / "a", texts, type="bpe", size=110)
    assert tokenizer.tokenize("水车 THE纺纱") == ["水", "车", "▁THE", "纺", "纱"]
    assert not caplog.text
    assert "▁水车" in build(tmp_path / "b", texts, type="bpe", size=110, split_cjk=False).tokens
    assert "leave vocab.split_cjk on" in caplog.text


def test_units_file_in_both_conventions(tmp_path):
    build(tmp_path, ["BA É"])
    assert (tmp_path / "units.txt").read_text("utf-8").split("\n") == [
        *("<blank> 0", "<unk> 1", "<sos/eos> 2", "A 3", "B 4", "É 5", "▁ 6", "")
    ]
    old = build(tmp_path, ["BA"], sos_eos="last", symbols=["[X]"])
    assert old.tokens == ["<blank>", "<unk>", "A", "B", "[X]", "<sos/eos>"]


def test_count_and_size_keep_the_commonest(tmp_path):
    texts = ["z z z y y b b a <unk> <blank>"]
    assert build(tmp_path, texts, type="word", min_count=2).tokens[3:] == ["b", "y", "z"]
    tokenizer = build(tmp_path, texts, type="word", size=5)
    assert tokenizer.tokens[3:] == ["b", "z"]
    assert tokenizer.encode("z a <blank> <sos/eos>") == [4, *[tokenizer.unknown_id] * 3]
    with pytest.raises(ArkwrightError, match="supports 4 to 7"):
        build(tmp_path, texts, type="word", size=3)
    with pytest.raises(ArkwrightError, match="min_count is 4, but this text supports 1 to 3"):
        build(tmp_path, texts, type="word", min_count=4)
    with pytest.raises(ArkwrightError, match="id -1"):
        tokenizer.decode([-1])


@pytest.mark.parametrize("kind", ["char", "word"])
def test_speech_without_transcripts_has_only_the_special_units(tmp_path, kind):
    assert build(tmp_path, [], type=kind).tokens == ["<blank>", "<unk>", "<sos/eos>"]


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_no_text_to_train_on_is_an_error(tmp_path, kind):
    with pytest.raises(ArkwrightError, match="no text"):
        build(tmp_path, [""], type=kind, size=30)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_the_workable_range_is_exact(tmp_path, kind):
    texts = sentences(100)

    def offered(size):
        with pytest.raises(ArkwrightError) as error:
            build(tmp_path, texts, type=kind, size=size)
        return tuple(map(int, re.search(r"supports (\d+) to (\d+)", str(error.value)).groups()))

    fewest, most = offered(5000)
    assert offered(fewest - 1) == offered(most + 1) == (fewest, most)
    for size in (fewest, (fewest + most) // 2, most):
        build(tmp_path, texts, type=kind, size=size)
        model = sentencepiece.SentencePieceProcessor(str(tmp_path / "sentencepiece.model"))
        assert len(model) == size


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_training_on_a_sample_is_repeatable_and_covers_every_character(tmp_path, kind):
    texts = [*sentences(500), "Ω", "Ж" * 70_000]
    options = {"type": kind, "size": 36, "sample_characters": 3000}
    tokenizer = build(tmp_path / "here", texts, **options)
    assert tokenizer.unknown_id not in tokenizer.encode(" ".join(texts))
    script = (
        "import json, pathlib, sys; from arkwright.text.build import *; job = json.load(sys.stdin);"
        "build_tokenizer(VocabOptions(**job[0]), lambda: job[1], pathlib.Path(job[2]), 0)"
    )
    job = json.dumps([options, texts, str(tmp_path / "there")])
    subprocess.run([sys.executable, "-c", script], input=job.encode(), check=True)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")
    build(tmp_path / "reseeded", texts, seed=1, **options)
    assert contents(tmp_path / "here") != contents(tmp_path / "reseeded")


@pytest.mark.parametrize(
    ("options", "warns"),
    [({"type": "bpe", "size": 40}, True), ({"symbols": ["[X]"]}, True), ({"type": "word"}, False)],
)
def test_lower_case_that_wenet_cannot_reach_is_warned_about(tmp_path, caplog, options, warns):
    build(tmp_path, [text.lower() for text in sentences(50)], **options)
    assert ("add `upper`" in caplog.text) == warns


def test_given_model_and_units_keep_their_ids(tmp_path, reference_data, caplog):
    model = reference_data / "real/librispeech.train_960_unigram5000.bpemodel"
    units = reference_data / "real/librispeech.words.txt"
    text = (reference_data / "real/text").read_text("utf-8").splitlines()[1].split(" ", 1)[1]
    tokenizer = build(tmp_path, [], type="unigram", model=str(model), units=str(units))
    assert (tmp_path / "units.txt").read_bytes() == units.read_bytes()
    assert (tmp_path / "sentencepiece.model").read_bytes() == model.read_bytes()
    assert (len(tokenizer), tokenizer.tokens[-1]) == (5002, "<sos/eos>")
    assert tokenizer.tokenize(text)[:4] == ["▁IT", "▁WAS", "▁THE", "▁FIRST"]
    assert tokenizer.encode(text) == wenet_ids(tmp_path, "unigram", [], text)
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert not caplog.text
    fitted = build(tmp_path, ["IT WAS 好é"], type="unigram", model=str(model))
    assert fitted.tokens[3:] == ["▁", "▁IT", "▁WAS", "好"]


def test_given_units_with_the_old_space_and_no_unknown(tmp_path, caplog):
    (tmp_path / "old").write_bytes(b"\xef\xbb\xbfB\t2\r\n<blank> 0\r\n\r\n<space> 1\r\n")
    tokenizer = build(tmp_path / "vocab", [], units=str(tmp_path / "old"))
    assert (tokenizer.encode("B B"), tokenizer.decode([2, 1, 2])) == ([2, 1, 2], "B B")
    assert "every space unknown" in caplog.text
    assert tokenizer.unknown_id is None
    with pytest.raises(ArkwrightError, match="'C' of 'BC' is not among the units"):
        tokenizer.encode("BC")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 0\nb\n", "units:2: expected a token and its id"),
        ("a 0\na 1\n", "units:2: 'a' is also on line 1"),
        ("a 0\nb 0\n", "units:2: id 0 is also on line 1"),
        ("a 0\nb 2\n", "id 1 is missing"),
        ("", "units: is empty"),
    ],
)
def test_bad_units_are_named(tmp_path, content, message):
    (tmp_path / "units").write_text(content)
    with pytest.raises(ArkwrightError, match=message):
        build(tmp_path / "vocab", [], units=str(tmp_path / "units"))


@pytest.mark.parametrize("content", [b"", b"a 0\nb 1\n"])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ArkwrightError, match="model is not a SentencePiece model"):
        build(tmp_path / "vocab", ["A"], type="bpe", model=str(tmp_path / "model"))


def test_a_folder_of_another_version_or_kind_is_refused(tmp_path):
    with pytest.raises(ArkwrightError, match="`vocab` rule"):
        load_tokenizer(tmp_path)
    (tmp_path / "settings.json").write_text('{"format_version": 2}')
    with pytest.raises(ArkwrightError, match="format version 2"):
        load_tokenizer(tmp_path)


def test_hugging_face_folder_keeps_its_ids(tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    original = tokenizers.ByteLevelBPETokenizer()
    original.train_from_iterator(sentences(50), 300, show_progress=False)
    original.add_tokens(["OVER THE"])
    text = "THE MILL OVER THE 河"
    expected = original.encode(text).ids
    original.enable_truncation(2)
    original.save(str(tmp_path / "tokenizer.json"))
    options = {"type": "huggingface", "name": str(tmp_path)}
    assert VocabOptions.parse(options).files() == [str(tmp_path / "tokenizer.json")]
    build(tmp_path / "vocab", [], **options)
    (tmp_path / "tokenizer.json").unlink()
    tokenizer = pickle.loads(pickle.dumps(load_tokenizer(tmp_path / "vocab")))
    assert tokenizer.encode(text) == expected
    assert tokenizer.decode(expected) == tokenizer.detokenize(tokenizer.tokenize(text)) == text
    assert "OVER<U+0020>THE" in tokenizer.tokenize(text)
    lines = (tmp_path / "vocab/units.txt").read_text("utf-8").splitlines()
    assert [line.split()[1] for line in lines] == [str(i) for i in range(len(tokenizer))]
    with pytest.raises(ArkwrightError, match="save_pretrained"):
        build(tmp_path / "vocab", [], **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "bpe"}, "either a `size` to train or a `model`"),
        ({"type": "bpe", "size": 9, "units": "u"}, "need the `model`"),
        ({"model": "m"}, "`model` has no effect with type char"),
        ({"units": "u", "min_count": 2}, "`min_count` has no effect"),
        ({"type": "huggingface"}, "needs a `name`"),
        ({"symbols": ["[a b]"]}, "without spaces"),
        ({"symbols": ["!SIL"]}, "must be written"),
    ],
)
def test_settings_that_contradict_are_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        VocabOptions.parse(options)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind["type"] != "word"], ids=str)
@pytest.mark.parametrize("mark", ["<unk>", "<UNK>"])
def test_a_spelt_unknown_mark_is_one_unknown_token(tmp_path, kind, mark):
    texts = [*sentences(200), f"THE {mark} MILL"]
    tokenizer = build(tmp_path / "plain", texts, **kind)
    listed = build(tmp_path / "listed", [*texts[:-1], "THE <unk> MILL"], symbols=["<unk>"], **kind)
    assert tokenizer.tokens == listed.tokens
    assert tokenizer.encode(texts[-1]) == listed.encode("THE <unk> MILL")
    assert tokenizer.decode(tokenizer.encode(texts[-1])) == "THE <unk> MILL"
    assert tokenizer.cut_tags(f"{mark} [cough] a < b > c") == ["[cough]"]


def test_a_tokenizer_saved_without_the_setting_keeps_its_ids(tmp_path):
    build(tmp_path, ["<k nu>"])
    assert load_tokenizer(tmp_path).tokenize("<unk>") == list("<unk>")


def test_invisible_units_are_named(tmp_path, caplog):
    build(tmp_path, ["a\ufe0f \u3164 ک\u200cه"])
    assert "invisible characters: U+3164, U+FE0F." in caplog.text


@pytest.mark.parametrize("kind", KINDS[2:])
def test_sentencepieces_own_ids(tmp_path, kind):
    texts = sentences(200, [*WORDS, "北风", *SYMBOLS])
    ours = build(tmp_path / "a", texts, **kind, ids="sentencepiece", symbols=SYMBOLS)
    file = tmp_path / "a/sentencepiece.model"
    model = sentencepiece.SentencePieceProcessor(str(file))
    assert ours.tokens[:6] == ["<blk>", "<sos/eos>", "<unk>", *sorted(SYMBOLS)]
    assert len(ours) == len(model) == kind["size"]
    frozen = build(tmp_path / "b", ["X"], type=kind["type"], model=str(file), ids="sentencepiece")
    for text in sentences(50, [*WORDS, "北风", *SYMBOLS, "??"], seed=1):
        assert ours.encode(text) == frozen.encode(text) == model.encode(text)
        assert "?" in text or ours.decode(ours.encode(text)) == text
    assert not {0, 1} & set(ours.encode("A <blk> <sos/eos>"))
