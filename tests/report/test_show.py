import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
from PIL import Image
from workflow_support import read_table

from arkwright.audio.convert import convert
from arkwright.cli.main import main


@pytest.fixture
def show(messy, capsys, monkeypatch):
    monkeypatch.chdir(messy.folder)

    def run(*arguments, results="results", code=0):
        assert main(["show", *map(str, (results, *arguments))]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return run


def fields(told):
    return {line[2:12].strip(): line[13:] for line in told.splitlines()[1:]}


def test_an_accepted_utterance(show, messy):
    told = show("bob-clipped")
    assert told.startswith("bob-clipped: accepted in train\n")
    found, folder = fields(told), messy.results / "train"
    assert found["text"] == "the red fox sleeps today"
    assert found["listed at"] == "train.jsonl:7"
    assert found["copies"] == "sp0.9-bob-clipped"
    assert found["attention"].startswith("Clipped audio")
    assert found["token ids"] == read_table(folder / "token_ids")["bob-clipped"]
    assert found["shard"].startswith(read_table(folder / "wav.scp")["bob-clipped"])
    assert found["features"] == f"{read_table(folder / 'feats.scp')['bob-clipped']} (198 frames)"


@pytest.mark.parametrize(
    ("key", "file", "speed"), [("ann-1", 1, 1), ("sp0.9-ann-1", 1, 0.9), ("cat-long", 13, 1)]
)
def test_audio_and_picture(show, tmp_path, key, file, speed):
    assert show(key, "--wav", tmp_path / "a.wav", "--png", tmp_path / "a.png").startswith(f"{key}:")
    source, rate = soundfile.read(f"audio/{file}.wav", dtype="int16")
    written, _ = soundfile.read(tmp_path / "a.wav", dtype="int16")
    np.testing.assert_array_equal(written, convert(source, rate, rate, speed))
    with Image.open(tmp_path / "a.png") as picture:
        assert len(picture.crop((100, 300, 1100, 550)).getcolors()) > 30


@pytest.mark.parametrize("key", ["cat-blip", "sp0.9-cat-blip"])
def test_a_rejected_utterance_and_the_copy_it_would_have_had(show, key):
    told = show(key)
    assert told.startswith("cat-blip: rejected from train\n")
    found = fields(told)
    assert found["reason"].startswith("too_short")
    assert (found["listed at"], found["text"]) == ("train.jsonl:13", "a blip")


def test_the_recording_is_the_users_own_file_where_the_manifest_names_it(show, messy, tmp_path):
    root = shutil.copytree(messy.results, tmp_path / "results [1]")
    path = root / "dev/manifest.parquet"
    table = pq.read_table(path)
    table = table.select([name for name in table.column_names if not name.startswith("recording")])
    pq.write_table(table, path)
    assert fields(show("eve-1", results=root))["recording"].endswith("audio/14.wav")
    place = {"": "/talks/one.mkv", "_start": 61.5, "_end": 64.0, "_channel": 0}
    for suffix, value in place.items():
        table = table.append_column(f"recording{suffix}", pa.array([value] * len(table)))
    pq.write_table(table, path)
    recording = fields(show("eve-1", results=root))["recording"]
    assert recording == "/talks/one.mkv, channel 0, from 61.5 to 64.0 s"


def test_control_characters_do_not_reach_the_terminal(show):
    assert "\\x1b[2J.wav: no such file" in show("dan-<b>gone</b>")


def test_a_key_in_two_splits(show, tmp_path):
    assert show("ann-0").count("ann-0: accepted in") == 2
    assert "choose one with --split" in show("ann-0", "--wav", tmp_path / "a.wav", code=1)
    assert (
        "train"
        not in fields(show("ann-0", "--split=dev", "--wav", tmp_path / "a.wav"))["listed at"]
    )
    assert "only dev, train" in show("ann-0", "--split", "test", code=1)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("BOB-silnt", "bob-silent"),
        ("broken", "dan-broken"),
        ("eve2", "eve:2"),
        ("eve\udcff2", "eve:2"),
    ],
)
def test_an_unknown_key_gets_the_nearest(show, typed, meant):
    assert f"The nearest are:\n  {meant}\n" in show(typed, code=1)


def test_refusals(show, tmp_path):
    mine = tmp_path / "mine.wav"
    mine.write_bytes(b"mine")
    assert "exists" in show("ann-1", "--wav", mine, code=1)
    assert mine.read_bytes() == b"mine"
    assert "no audio to write" in show("dan-<b>gone</b>", "--wav", tmp_path / "a.wav", code=1)
    assert "broken.wav" in show("dan-broken", "--png", tmp_path / "a.png", code=1)
    assert "not a results folder" in show("ann-1", results=tmp_path, code=1)
    assert list(tmp_path.iterdir()) == [mine]


def test_results_of_a_run_that_failed_or_was_damaged(show, messy, tmp_path):
    root = shutil.copytree(messy.results, tmp_path / "results")
    (root / "train/manifest.parquet").write_bytes(b"cut short")
    assert "manifest.parquet cannot be read" in show("ann-1", results=root, code=1)
    (root / "train/manifest.parquet").unlink()
    assert "rejected from train" in show("cat-long", results=root)
    assert "lists are not made yet" in show("ann-1", results=root, code=1)
    (root / "train/rejects.jsonl").write_bytes(b"{\n")
    assert "rejects.jsonl:1 is damaged" in show("ann-1", results=root, code=1)
