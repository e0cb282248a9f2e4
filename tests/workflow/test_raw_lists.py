"""The switch `raw_lists`."""

import shlex
import subprocess

import numpy as np
import pytest
from workflow_support import Project, noise, read_table, snapshot, write_jsonl, write_wav

import arkwright
from arkwright.audio.decode import decode_bytes
from arkwright.audio.source import AudioSource, Span
from arkwright.cli.main import main
from arkwright.config import Config
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.export import wenet
from arkwright.speech.gather.wav_entry import Original, wav_entry

SPLITS = {"train": {"sources": [{"format": "jsonl", "path": "train.jsonl"}]}}


def loose_files(project):
    return sorted(project.results.glob("store/audio/*/*.wav"))


def test_switching_leaves_nothing_stale_and_keeps_the_features(tmp_path, monkeypatch):
    """Two of the three recordings are mixed from two channels, so raw lists need copies."""
    monkeypatch.chdir(tmp_path)
    mono = [noise(seed) for seed in range(3)]
    for number, samples in enumerate(mono):
        write_wav(tmp_path / f"{number}.wav", np.stack([samples] * (1 + (number > 0)), axis=1))
    lines = [{"key": f"u{it}", "wav": f"{it}.wav", "txt": "a b"} for it in range(3)]
    write_jsonl(tmp_path / "train.jsonl", lines)
    config = {"splits": SPLITS, "shards": {"enabled": False}, "cmvn": {"modes": []}}
    project = Project(tmp_path, config)
    project.run("features", "tokens")
    before, (ark,) = snapshot(project.results), project.results.glob("store/features/*.ark")
    inode = ark.stat().st_ino
    assert len(loose_files(project)) == 2

    project.configure(raw_lists=False)
    project.run("features", "tokens")
    main(["clean", "results", "--delete"])
    assert not loose_files(project)
    assert not {"train/data.list", "train/format.data"} & snapshot(project.results).keys()
    assert [it.stat().st_ino for it in project.results.glob("store/features/*.ark")] == [inode]
    train = arkwright.open_results("results")["train"]
    assert train.to_pandas("audio_path")["audio_path"].isna().tolist() == [False, True, True]
    assert np.array_equal(train.audio("u1"), mono[1])
    main(["show", "results", "u2", "--wav", "shown.wav"])
    assert np.array_equal(decode_bytes((tmp_path / "shown.wav").read_bytes()).samples, mono[2])
    command = shlex.split(read_table(project.results / "train/wav.scp")["u1"])[:-1]
    assert np.array_equal(decode_bytes(subprocess.check_output(command)).samples, mono[1])

    project.configure(raw_lists=True)
    project.run("features", "tokens")
    assert snapshot(project.results) == before
    assert ark.stat().st_ino == inode


def test_what_needs_the_copies_says_so():
    piped = Original(AudioSource("cat a.wav", is_command=True), Span(), "mix", None, False)
    with pytest.raises(ArkwrightError, match="raw_lists: true"):
        wav_entry("python", None, piped, 16000, 1)
    config = Config.parse({"splits": SPLITS, "raw_lists": False})
    outputs = wenet.describe(config, wenet.Options()).outputs
    assert "train/shard.list" in outputs and "train/raw.list" not in outputs
    with pytest.raises(ConfigError, match="raw_lists: true"):
        wenet.describe(config, wenet.Options(speakers=True))
