import pytest

from arkwright.config.parallel import ParallelOptions
from arkwright.parallel.respelling import is_respelt, respells_given_words, signs_of_change
from arkwright.text.parallel.options import TokenFormat
from arkwright.text.parallel.vocabulary import Vocabulary
from arkwright.text.pieces import train_model
from arkwright.text.splitters import PieceSplitter

PIECES = {"vocab": {"type": "bpe", "size": 50}}


def corpus(*steps, **options):
    splits = {"train": {"tsv": "pairs.tsv"}}
    return ParallelOptions.parse({"splits": splits, "trg_text": {"normalize": steps}} | options)


@pytest.mark.parametrize(
    ("options", "same", "changed"),
    [
        (corpus(), "grün İ <unk> 北风", "grü\xadn"),
        (corpus("lower"), "GRÜN", "İZ"),
        (corpus("nfkc"), "ＡＢ", "น้ำ"),
        (corpus("remove_punctuation"), "it's, so", "l·l"),
        (corpus({"regex": "a", "replace": "b"}), "grün", "\u200e"),
        (corpus("lower", **PIECES), "a < b", "a <UNK>"),
    ],
)
def test_only_chunks_that_may_be_spelt_otherwise_are_renamed(options, same, changed):
    signs = signs_of_change(options)
    assert not is_respelt(bytearray(same.encode() + b"\xff"), signs)
    assert is_respelt(bytearray(changed.encode()), signs)


def test_a_table_may_affect_any_chunk_and_byte_mode_none():
    assert is_respelt(bytearray(b"a"), signs_of_change(corpus({"table": "t"})))
    assert not is_respelt(bytearray("\u200b".encode()), signs_of_change(corpus(byte_mode=True)))


@pytest.mark.parametrize(("word", "expected"), [("grün", False), ("grü\xadn", True)])
def test_a_given_vocabulary_is_read_again_if_it_is_respelt(tmp_path, word, expected):
    (tmp_path / "v").write_text(f"<s>\n<e>\n<unk>\n{word}\n", "utf-8")
    assert respells_given_words(corpus(vocab={"src": {"file": str(tmp_path / "v")}})) == expected


def test_pieces_keep_the_unknown_mark_whole():
    model = train_model(["a b < unk >"], "bpe", 9, 1000, 0)
    tokens = ["<s>", "<e>", "<unk>", *PieceSplitter(model).pieces()]
    vocabulary = Vocabulary(tokens, TokenFormat(), model)
    assert vocabulary.encode("a <unk> b") == [*vocabulary.encode("a"), 2, *vocabulary.encode("b")]
