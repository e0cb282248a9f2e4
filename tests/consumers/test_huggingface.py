import io
import json
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile
from export_support import KEYS, run_manual
from workflow_support import read_manifest

import arkwright

pytestmark = pytest.mark.consumers


@pytest.fixture
def datasets(copied, monkeypatch, tmp_path):
    import datasets

    monkeypatch.chdir(copied.folder)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return datasets


def test_the_folder_loads_with_every_row_and_its_samples(copied, datasets):
    loaded = run_manual("Hugging Face")["dataset"]
    assert sorted(loaded) == ["dev_1", "train"]
    for name, rows in loaded.cast_column("audio", datasets.Audio(decode=False)).items():
        split = arkwright.open_results(copied.results)[name.replace("_", "-")]
        manifest = read_manifest(copied.results / name.replace("_", "-"))
        assert sorted(rows["key"]) == sorted(manifest)
        for row in rows:
            samples, rate = soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="int16")
            assert rate == 16000 and np.array_equal(samples, split.audio(row["key"]))
            assert all(row[it] == manifest[row["key"]][it] for it in ("text", "duration", "gender"))


def test_the_card_and_each_file_give_the_same_types(datasets):
    text, real = datasets.Value("string"), datasets.Value("float64")
    expected = {
        **dict.fromkeys(["key", "text", "speaker", "original_key", "gender", "odd"], text),
        **dict.fromkeys(["duration", "speed", "snr"], real),
        "audio": datasets.Audio(16000),
        "votes": datasets.Value("int64"),
        "speech_token": datasets.List(datasets.Value("int64")),
    }
    train = datasets.load_dataset("results/export/huggingface", split="train")
    alone = datasets.load_dataset("parquet", data_files="results/export/huggingface/data/dev*")
    assert train.features == alone["train"].features == expected
    rows = {row["key"]: row for row in train.remove_columns("audio")}
    found = [[rows[key][it] for it in ("speaker", "votes", "snr")] for key in KEYS[:2]]
    assert found == [[None, None, 0.5], ["ann", 1, 1.0]]
    assert [json.loads(rows[key]["odd"]) for key in KEYS[:2]] == [0, {"a": None}]
    assert rows["two"]["speech_token"] == [3, 1]


def test_shards_load_once_their_columns_are_named(copied, datasets):
    variables = run_manual("Reading the shards instead")
    manifest = read_manifest(copied.results / "train")
    found = {unquote(it["__key__"]): (it["txt"], it["gender"]) for it in variables["dataset"]}
    assert found == {
        key: (row["text"], row["gender"] and row["gender"].encode())
        for key, row in manifest.items()
    }
    with pytest.raises(ValueError, match="same types"):
        datasets.load_dataset("webdataset", data_files=variables["shards"])
