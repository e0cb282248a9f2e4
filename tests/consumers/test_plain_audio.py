import wave

import numpy as np
import pytest
from export_support import KEYS, run_manual
from workflow_support import read_manifest, read_table

import arkwright

pytestmark = pytest.mark.consumers


def test_every_key_has_a_file_of_its_samples(copied):
    for name in ("train", "dev-1"):
        split, folder = (
            arkwright.open_results(copied.results)[name],
            copied.results / "export/audio",
        )
        paths = read_table(folder / name / "wav.scp")
        assert list(paths) == list(read_manifest(copied.results / name))
        assert sorted(paths.values()) == sorted(map(str, (folder / name).glob("*.wav")))
        for key, path in paths.items():
            with wave.open(path) as file:
                assert file.getparams()[:3] == (1, 2, 16000)
                assert np.array_equal(np.frombuffer(file.readframes(-1), "<i2"), split.audio(key))


def test_the_table_has_the_labels(copied, monkeypatch):
    monkeypatch.chdir(copied.folder)
    rows = {row["key"]: row for row in run_manual("Plain audio")["rows"]}
    manifest = read_manifest(copied.results / "train")
    paths = read_table(copied.results / "export/audio/train/wav.scp")
    assert {key: row["text"] for key, row in rows.items()} == {
        key: row["text"] for key, row in manifest.items()
    }
    assert all(path.endswith(f"/{rows[key]['file_name']}") for key, path in paths.items())
    assert [rows[key]["gender"] for key in KEYS[:2]] == ["", "f"]
    assert rows["two"]["speech_token"] == "[3, 1]"
