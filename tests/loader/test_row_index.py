"""The row index gives just what the manifest and the tokenizer give, or is not used."""

import json
import pickle
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loader.corpus import SKIP, Characters, Said, assert_same_batches, write_lines, write_split

from arkwright import open_results
from arkwright.errors import ArkwrightError
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.epoch.labels import Labeller
from arkwright.manifest.row_index import index_path
from arkwright.speech.gather.row_index import write_row_index
from arkwright.speech.gather.tokens import write_tokens
from arkwright.store.job import Job, Order
from arkwright.store.names import STAGE_VERSIONS, gathering_record_path
from arkwright.text import load_tokenizer
from arkwright.text.saved import encode_settings

UNITS = ["<blank>", "<unk>", "a", "b", "▁", "风", "<sos/eos>"]
TEXTS = ["", "a", "b ▁a", "aa", "aab b", "b a a", "A <X> b", "风风 a", "\0?", "b" * 30]
EXTRAS = [None, None, {"votes": 2}, {"task": "<AGE>"}, {"speech_token": [1, 2, 3]}]
CHOICES = {
    "text": [{}, {"end_id": 2}, {"end_id": 0}],
    "filter": [
        *({}, {"required": ["text"]}, {"ctc_subsampling": 3}),
        {"min_tokens": 0, "max_tokens": 4, "max_frames": 12, "crop_tasks": ["<AGE>"]},
    ],
    "task_weights": [{}, {}, {"<AGE>": 2}, {"<AGE>": 0}],
    "order": [{}, {"access": "sequential"}, {"shuffle": False, "sort": "none"}],
}


def write_results(root, random, texts=TEXTS, kind="char"):
    """A split with speed copies, its vocabulary, and the index that the workflow's job writes."""

    def draw(values):
        return values[random.integers(len(values))]

    (vocabulary := root / "vocab").mkdir(parents=True)
    write_lines(vocabulary / "units.txt", [f"{unit} {n}" for n, unit in enumerate(UNITS)])
    (vocabulary / "settings.json").write_bytes(encode_settings({"type": kind, "symbols": []}))
    originals, spoken, speeds = {}, [], {}
    for number in range(25):
        key = f"{draw('az风')}.{number}"
        originals[key] = draw(texts)
        fields = {"speaker": draw("xyz"), "lang": draw([None, "en"]), "extra": draw(EXTRAS)}
        fields["task"] = draw([None, None, "<TRANSCRIBE>", "<CAPTION>"])
        fields = {name: value for name, value in fields.items() if value}
        if number == 24:
            fields, originals[key] = {"speaker": "rare"}, texts[-1] and "ab"
        for prefix, speed in (("", 1.0), ("sp0.9-", 0.9)):
            length = int(random.integers(800, 3000))
            spoken.append(Said(number, prefix + key, originals[key], length, fields))
            speeds[prefix + key] = speed
    source = write_split(root / "train", [spoken[n] for n in random.permutation(len(spoken))])
    table = pq.read_table(manifest := source.with_name("manifest.parquet"))
    speed = pa.array([speeds[key] for key in table["key"].to_pylist()])
    table = table.set_column(table.schema.get_field_index("speed"), "speed", speed)
    pq.write_table(table, manifest, row_group_size=int(random.integers(1, 60)))

    inputs = {"manifest": str(manifest), "tokenizer": list(map(str, vocabulary.iterdir()))}
    record = str(gathering_record_path(root, "token_ids", "train"))
    settings, split = {"version": STAGE_VERSIONS["tokens"]}, {"split": "train"}
    job = Job(Order("token_ids", "tokens", str(root), record, settings, split, inputs, {}, {}), {})
    write_tokens(job, load_tokenizer(vocabulary), manifest, tokens := root / "tokens.parquet")
    write_row_index(job, manifest, tokens)
    job.save_record()
    return source


@pytest.fixture
def labelled(monkeypatch):
    """The key of each sample whose text is looked at."""
    keys, label = [], Labeller.label
    monkeypatch.setattr(Labeller, "label", lambda self, it: keys.append(it.key) or label(self, it))
    return keys


def outcome(source, tokenizer, config=None):
    try:
        loader = SpeechLoader(source, tokenizer, {"features": None} | (config or {}))
        return (loader.state_dict(), loader.dropped, loader.skipped), list(loader)
    except ArkwrightError as error:
        return str(error), []


def assert_index_changes_nothing(source, tokenizer, config=None):
    facts, batches = outcome(source, tokenizer, config)
    index_path(source.parents[1], "train").unlink()
    plain_facts, plain_batches = outcome(source, tokenizer, config)
    assert facts == plain_facts
    assert_same_batches(batches, plain_batches)
    return batches


@pytest.mark.parametrize("seed", range(20))
def test_stored_lengths_give_what_tokenising_gives(tmp_path, labelled, seed):
    random = np.random.default_rng(seed)
    texts, kind = TEXTS + [None] * (seed % 4 == 0), "char" if seed % 5 else "word"
    source = write_results(tmp_path, random, texts, kind)
    config = {name: values[random.integers(len(values))] for name, values in CHOICES.items()}
    config |= {} if seed % 4 else {"filter": {"required": ["text"]}}
    config["text"] = config["text"] | {"speech_tokens": "echat"}
    if seed % 3 == 0:
        config["speakers"] = write_lines(tmp_path / "speakers", ["x 0", "y 1", "z 2", "rare 3"])
    SpeechLoader(source, tmp_path / "vocab", config)
    assert len(labelled) < 50
    if seed % 2:
        write_lines(source, random.permutation(source.read_text().splitlines())[:3])
    assert assert_index_changes_nothing(source, tmp_path / "vocab", config)


@pytest.mark.parametrize("read", [{}, SKIP])
@pytest.mark.parametrize(
    "case",
    [
        {"tokenizer": None},
        {"tokenizer": Characters()},
        {"text": {"osum_cleanup": True, "speech_tokens": "ignore"}},
        {"text": {"speech_tokens": "osum"}},
        {"filter": {"required": ["lang"]}},
        {"speakers": ["x 0", "y 1", "z 2"]},
        {"texts": [*TEXTS, None]},
        {"texts": [None]},
    ],
)
def test_other_labels_and_faults_are_met_as_without_an_index(tmp_path, case, read):
    config = {"text": {"speech_tokens": "ignore"}, "read": read} | case
    source = write_results(tmp_path, np.random.default_rng(1), config.pop("texts", TEXTS))
    if "speakers" in config:
        config["speakers"] = write_lines(tmp_path / "speakers", config["speakers"])
    tokenizer = config.pop("tokenizer", tmp_path / "vocab")
    assert assert_index_changes_nothing(source, tokenizer, config) or not read


def change_units(root):
    units = [unit for unit in UNITS if unit not in "ab"]
    write_lines(root / "vocab/units.txt", [f"{unit} {n}" for n, unit in enumerate(units)])


def change_type(root):
    (root / "vocab/settings.json").write_bytes(encode_settings({"type": "word", "symbols": []}))


def change_texts(root):
    table = pq.read_table(path := root / "train/manifest.parquet")
    place = table.schema.get_field_index("text")
    pq.write_table(table.set_column(place, "text", pa.array(["abab"] * len(table))), path)


def damage_index(root):
    path = index_path(root, "train")
    path.write_bytes(path.read_bytes().replace(b"aab b", b"bab b"))


def cut_index(root):
    index_path(root, "train").write_bytes(b"")


def remove_record(root):
    gathering_record_path(root, "token_ids", "train").unlink()


def age_record(root):
    path = gathering_record_path(root, "token_ids", "train")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"settings": {"version": 0}}))


@pytest.mark.parametrize(
    "change",
    [change_units, change_type, change_texts, damage_index, cut_index, remove_record, age_record],
)
def test_stored_lengths_are_not_used_once_anything_differs(tmp_path, labelled, change):
    source = write_results(tmp_path, np.random.default_rng(0))
    config = {"text": {"speech_tokens": "ignore"}}
    SpeechLoader(source, tmp_path / "vocab", config)
    assert len(labelled) < 40
    change(tmp_path)
    labelled.clear()
    SpeechLoader(source, tmp_path / "vocab", config)
    assert len(labelled) == 50
    assert assert_index_changes_nothing(source, tmp_path / "vocab", config)


def test_a_tokenizer_that_was_altered_in_memory_counts_for_itself(tmp_path):
    source = write_results(tmp_path, np.random.default_rng(0))
    tokenizer = load_tokenizer(tmp_path / "vocab")
    tokenizer.splitter.keep_whole({"aab": "a"})
    assert assert_index_changes_nothing(source, tokenizer, {"read": SKIP})


def test_a_loader_and_its_pickle_outlive_a_rerun(tmp_path):
    source = write_results(tmp_path, np.random.default_rng(0))
    loader = SpeechLoader(source, tmp_path / "vocab", {"read": SKIP})
    before, pickled = list(loader), pickle.dumps(loader)
    write_lines(tmp_path / "other", ["x"]).replace(index_path(tmp_path, "train"))
    assert_same_batches(loader, before)
    assert_same_batches(pickle.loads(pickled), before)


def test_the_workflows_index_spares_the_tokenising(demo_results, tmp_path, labelled):
    root = tmp_path / "results"
    shutil.copytree(demo_results, root, ignore=shutil.ignore_patterns("*.ark", "*.tar"))
    source, config = root / "train/shards.list", {"filter": {"ctc_subsampling": 4}}
    open_results(root)["train"].loader({"features": None})
    SpeechLoader(source, load_tokenizer(root / "vocab"), config)
    assert 0 < len(labelled) < 10
    assert assert_index_changes_nothing(source, root / "vocab", config)
