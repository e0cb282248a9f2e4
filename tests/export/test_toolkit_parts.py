"""What the exports for WeNet and ESPnet decide, and the warnings about consumers' own faults."""

import json
import random
from importlib import import_module

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from arkwright.config import Config
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.export import espnet_tables, wenet_lists
from arkwright.export.lhotse_cuts import in_random_order
from arkwright.export.wenet_tokens import WenetTokens
from arkwright.speech.gather.consumer_faults import warn_of_consumer_faults
from arkwright.text.build import build_tokenizer
from arkwright.text.options import VocabOptions

WORDS = ["RED", "GREEN", "FOX", "RUNS", "北风", "[NOISE]"]
STRINGS = ("key", "original_key", "text", "original_speaker", "fields", "extra")


def write_manifest(folder, *rows):
    """Rows are given by their text, or as their columns."""
    table = []
    for number, row in enumerate(rows):
        row = {"text": "HI"} | row if isinstance(row, dict) else {"text": row}
        row = {name: json.dumps(it) if isinstance(it, dict) else it for name, it in row.items()}
        table.append({"key": f"k{number}", "original_key": f"k{number}", "speed": 1.0, **row})
    schema = pa.schema(dict.fromkeys(STRINGS, pa.string()) | {"speed": pa.float64()})
    (folder / "train").mkdir(exist_ok=True)
    pq.write_table(pa.Table.from_pylist(table, schema), folder / "train/manifest.parquet")
    return folder / "train/manifest.parquet"


def sentences(seed):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(1, 6))) for _ in range(40)]


def build(folder, texts, **options):
    return build_tokenizer(VocabOptions.parse(options), lambda: iter(texts), folder, 0)


def describe(name, options=None, splits=("train", "dev"), **sections):
    sources = {"sources": [{"format": "jsonl", "path": "a.jsonl"}]}
    sections |= {"splits": dict.fromkeys(splits, sources), "export": {name: options}}
    config = Config.parse(sections)
    return import_module(f"arkwright.export.{name}").describe(config, config.export[name])


ANN = {"original_speaker": "ann", "fields": {"speaker": "ann"}}
DESCRIBED = ANN | {"fields": {"speaker": "ann", "gender": "f"}}
TOKENS = {"extra": {"speech_token": [1]}}


@pytest.mark.parametrize(
    ("row", "metadata", "has_shards", "warning"),
    [
        ("<s> HI", "auto", True, "that of k1 hold <s>"),
        ("HI </s>", "never", True, "hold </s>"),
        ("ROOM #0", "auto", True, "hold #0"),
        ("ROOM #01 A#0", "auto", True, None),
        (None, "auto", True, None),
        (ANN, "auto", True, None),
        (ANN, "always", True, "WeNet fails"),
        ({"original_speaker": "ann"}, "always", True, "WeNet fails"),
        (DESCRIBED, "auto", True, "WeNet fails"),
        (DESCRIBED, "never", True, None),
        (ANN | {"fields": {"speaker": "ann", "task": "<S2T>"}}, "auto", True, None),
        (TOKENS, "auto", True, "OSUM"),
        (TOKENS, "auto", False, None),
        ({"extra": {"note": "speech_token"}}, "auto", True, None),
    ],
)
def test_a_consumers_fault_is_told_only_where_it_applies(
    tmp_path, caplog, row, metadata, has_shards, warning
):
    warn_of_consumer_faults(write_manifest(tmp_path, "HI", row), metadata, has_shards)
    assert [warning in it for it in caplog.messages] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("rows", "needs_table", "warning"),
    [
        ([ANN, "HI"], False, None),
        ([DESCRIBED, DESCRIBED], True, None),
        ([DESCRIBED, "HI"], False, "Only some"),
        (["HI", None], False, "without a transcript"),
    ],
)
def test_wenet_gets_a_speaker_table_if_it_needs_one(tmp_path, caplog, rows, needs_table, warning):
    manifests = {"train": write_manifest(tmp_path, *rows)}
    assert wenet_lists.shards_need_speakers(manifests, "auto") == needs_table
    assert [warning in it for it in caplog.messages] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("red fox", {"type": "bpe", "size": 30}),
        ("red fox", {"symbols": ["[NOISE]"]}),
        ("北风北风", {"type": "bpe", "size": 40, "split_cjk": False}),
        ("A <unk> [NOISE] B", {}),
        ("A <blank>", {"type": "word"}),
        ("RED <blk>", {"type": "bpe", "size": 30, "ids": "sentencepiece"}),
    ],
)
def test_other_ids_in_wenet_are_refused(tmp_path, text, options):
    build(tmp_path, [*sentences(0), text], **options)
    WenetTokens(tmp_path).check(write_manifest(tmp_path, "RED FOX", None))
    with pytest.raises(ArkwrightError, match="give 1 transcripts other ids than ours, such as k1"):
        WenetTokens(tmp_path).check(write_manifest(tmp_path, "RED FOX", text))


@pytest.mark.parametrize(
    "options",
    [
        {"symbols": ["[NOISE]"]},
        {"type": "word", "sos_eos": "last"},
        {"type": "bpe", "size": 24},
        {"type": "bpe", "size": 28, "ids": "sentencepiece"},
    ],
)
def test_espnets_ids_spell_our_tokens(tmp_path, options):
    ours = build(tmp_path, sentences(1), **options)
    theirs = espnet_tables.EspnetTokens(tmp_path)
    assert [*theirs.tokens[:2], theirs.tokens[-1]] == ["<blank>", "<unk>", "<sos/eos>"]
    assert len(set(theirs.tokens)) == len(theirs.tokens) == len(ours)
    for text in [*sentences(2), "RED ?"]:
        ids = ours.encode(text)
        renumbered = list(map(int, theirs.renumbered(" ".join(map(str, ids))).split()))
        spelt = [theirs.tokens[it].replace("<space>", "▁") for it in renumbered]
        assert spelt == [ours.tokens[it] for it in ids]
        assert renumbered == ids or options.get("sos_eos") != "last"


def test_espnet_gets_no_line_without_ids(tmp_path, caplog):
    size = len(build(tmp_path, ["HI"]))
    split = write_manifest(tmp_path, None, "HI").parent
    (split / "token_ids").write_text("k0\nk1 3 4\n")
    tables = espnet_tables.text_tables(split, espnet_tables.EspnetTokens(tmp_path))
    lines = [list(tables[name]) for name in ("text", "text_int", "text_shape")]
    assert lines == [["k1 HI"], ["k1 2 3"], [f"k1 2,{size}"]]
    espnet_tables.warn_of_untranscribed(split)
    assert "1 utterances have no tokens, such as k0" in caplog.text


def test_cuts_keep_their_order_when_others_come(tmp_path):
    lines = [(f"k{it}", f"{it}\n".encode() * (it % 3 + 1)) for it in range(50)]
    many, few = (list(in_random_order(it, 0, tmp_path)) for it in (lines, lines[:20]))
    assert sorted(many) == sorted(line for _, line in lines)
    assert [line for line in many if line in few] == few != [line for _, line in lines[:20]]
    assert many != list(in_random_order(lines, 1, tmp_path))


def test_espnets_splits_are_chosen_only_where_that_is_clear():
    roles = describe("espnet", splits=("train", "test", "dev")).settings["roles"]
    assert roles == {"train": "train", "valid": "dev"}
    assert describe("espnet", {"valid": "train"}, ["train"]).settings["roles"]["valid"] == "train"
    for splits, options, message in [
        (("train", "a", "b"), {}, "^set `valid` to one of"),
        (("train",), {}, "needs a split to validate on. Add one"),
        (("train1", "train2"), {"train": "train1"}, "needs a split to validate on. Add one"),
        (("train1", "train2", "dev"), {}, "^set `train` to one of"),
        (("train", "dev"), {"train": "other"}, "no split 'other'; set `train` to one of"),
    ]:
        with pytest.raises(ConfigError, match=message):
            describe("espnet", options, splits)


@pytest.mark.parametrize(
    ("name", "options", "features", "message"),
    [
        ("wenet", {}, {"snip_edges": False, "sample_scale": "unit"}, "sample_scale, features.snip"),
        ("espnet", {"audio": False}, {"enabled": False}, "there is no speech"),
        ("lhotse", {}, {"frame_shift": 30}, "shorter than their shift"),
    ],
)
def test_features_that_a_toolkit_cannot_have_are_refused(name, options, features, message):
    with pytest.raises(ConfigError, match=message):
        describe(name, options, features=features)
