"""The loader and the training example, on what the workflow really writes."""

import re
import subprocess
import sys

import kaldiio
import numpy as np
import pytest
from loader.corpus import targets_of
from workflow_support import ROOT, Project, noise, read_table, write_jsonl, write_wav

from arkwright.loader import SpeechLoader


@pytest.mark.parametrize("split", ["train", "dev"])
@pytest.mark.parametrize(
    "name", ["shards.list", "data.list", "format.data", "format.feats.data", "feats.scp"]
)
def test_every_list_gives_the_stored_features_and_ids(demo_results, split, name, caplog):
    folder = demo_results / split
    stored, ids = kaldiio.load_scp(str(folder / "feats.scp")), read_table(folder / "token_ids")
    speakers = read_table(folder / "utt2spk")
    loader = SpeechLoader(folder / name, demo_results / "vocab", {"batch": {"max_frames": 2000}})
    batches, keys = list(loader), []
    assert len(batches) == len(loader)
    for batch in batches:
        keys += batch["keys"]
        for row, (key, target) in enumerate(zip(batch["keys"], targets_of(batch), strict=True)):
            feats = batch["feats"][row, : batch["feats_lengths"][row]]
            np.testing.assert_array_equal(feats, stored[key])
            assert target == list(map(int, ids[key].split()))
            assert batch["speaker"][row] == speakers[key]
    is_raw = name in ("data.list", "format.data")
    assert sorted(keys) == sorted(k for k in stored if not (is_raw and re.match(r"sp\d", k)))
    assert not caplog.text


def test_speaker_ids_and_statistics(demo_results):
    table = demo_results / "vocab/speakers.txt"
    cmvn = {"mode": "speaker", "path": demo_results / "train/cmvn.scp"}
    config = {"speakers": table, "cmvn": cmvn, "batch": {"size": 1}}
    frames = {int(number): [] for number in read_table(table).values()}
    for batch in SpeechLoader(demo_results / "train/shards.list", config=config):
        frames[batch["speaker"][0]].append(batch["feats"][0])
    for feats in map(np.concatenate, frames.values()):
        np.testing.assert_allclose(feats.mean(axis=0), 0, atol=1e-3)
        np.testing.assert_allclose(feats.std(axis=0), 1, atol=1e-3)


@pytest.mark.parametrize("speeds", [[1.0], [0.9, 1.1]])
def test_raw_lists_keep_the_speaker_and_channel_that_were_prepared(tmp_path, caplog, speeds):
    left = noise(0)
    write_wav(tmp_path / "call.wav", np.stack([left, noise(1)], axis=1))
    line = {"wav": "call.wav", "txt": "a", "speaker": "ann", "channel": 0}
    lines = [line | {"key": "ann-0"}, line | {"key": "ann-1", "start": 0.1, "end": 0.3}]
    write_jsonl(tmp_path / "calls.jsonl", lines)
    split = {"sources": [{"format": "jsonl", "path": "calls.jsonl"}], "speed_perturb": speeds}
    project = Project(tmp_path, {"splits": {"train": split}})
    project.run("lists", "tokens")
    for shard in project.results.rglob("*.tar"):
        shard.unlink()
    for name in ("data.list", "format.data"):
        (batch,) = SpeechLoader(project.results / "train" / name, config={"features": None})
        assert (batch["keys"], batch["speaker"]) == (["ann-0", "ann-1"], ["ann", "ann"])
        np.testing.assert_array_equal(batch["pcm"][0] * 32768, left)
        np.testing.assert_array_equal(batch["pcm"][1, :3200] * 32768, left[1600:4800])
    assert not caplog.text


@pytest.mark.models
def test_the_ctc_example_learns_the_training_set_on_two_ranks(demo_results):
    command = [sys.executable, ROOT / "examples/train_ctc.py", demo_results]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert "on each of 2 ranks" in done.stdout
    assert float(re.search(r"training set: ([\d.]+)%", done.stdout)[1]) < 30
