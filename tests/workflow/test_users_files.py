"""No run and no clean harms a file of the user's, or a training run that is reading."""

import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from workflow_support import (
    Project,
    noise,
    read_jsonl,
    read_table,
    snapshot,
    write_corpus,
    write_jsonl,
    write_wav,
)

from arkwright.audio.source import AudioSource
from arkwright.cli.main import main
from arkwright.config import Config
from arkwright.config.users_files import check_apart, named_files
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import SpeechLoader
from arkwright.speech.plan.states import confirming
from arkwright.store.file_states import file_state

WANTED = {"train/text", "vocab/units.txt", "parallel/c/src.vocab"}


def check(path="data", recorded=(), **sections):
    splits = {"train": {"sources": [{"format": "kaldi", "path": path}]}}
    config = Config.parse({"splits": splits} | sections)
    check_apart(list(named_files(config)), Path("results"), WANTED, set(recorded))


def pairs(src="a", **options):
    return {"parallel": {"c": {"splits": {"train": {"src": src}}, **options}}}


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data/inner/text", "results/vocab/units.txt", "results/parallel/c/src.vocab"):
        Path(name).parent.mkdir(parents=True)
        Path(name).touch()


@pytest.mark.usefixtures("folders")
@pytest.mark.parametrize(
    ("links", "sections", "key"),
    [
        ({}, {"vocab": {"units": "results/vocab/units.txt"}}, "vocab"),
        ({"mine": "results/vocab/units.txt"}, {"vocab": {"units": "mine"}}, "vocab"),
        ({"v": "results/vocab"}, {"text": {"normalize": [{"table": "v/units.txt"}]}}, "text"),
        ({"results/train": "data"}, {}, "splits.train.sources.0"),
        ({"results/train": "data/inner"}, {}, "splits.train.sources.0"),
        ({"data/text": "results/train/text"}, {}, "splits.train.sources.0"),
        ({}, pairs("results/*/units.*"), "parallel.c.splits.train"),
        ({}, pairs(vocab={"src": {"file": "results/parallel/c/src.vocab"}}), "parallel.c.vocab"),
        ({}, {"vocab": {"units": "results/store/plan/x"}}, "vocab"),
    ],
)
def test_a_named_file_that_is_an_output_is_refused(links, sections, key):
    for link, target in links.items():
        os.symlink(os.path.abspath(target), link)
    with pytest.raises(ConfigError, match=f"^{key}: "):
        check(**sections)


@pytest.mark.usefixtures("folders")
def test_files_that_are_only_near_the_outputs_are_allowed():
    check(".", vocab={"units": "results/vocab/frozen.txt"})
    os.symlink(os.path.abspath("data/inner"), "results/train")
    check(recorded=["train/text"])
    with pytest.raises(ConfigError):
        check()


def test_a_vocabulary_is_frozen_by_a_copy_and_never_in_place(tmp_path):
    splits = {"train": {"sources": [write_corpus(tmp_path, "a", 6)]}}
    project = Project(tmp_path, {"splits": splits, "vocab": {"type": "bpe", "size": 30}})
    project.run("vocab")
    shutil.copytree(project.results / "vocab", tmp_path / "frozen")
    project.configure(vocab={"units": "results/vocab/units.txt"})
    assert "Copy it out of results" in project.fail("vocab")
    write_jsonl(tmp_path / "a.jsonl", [read_jsonl(tmp_path / "a.jsonl")[0] | {"txt": "quiz"}])
    given = {"units": "frozen/units.txt", "model": "frozen/sentencepiece.model"}
    project.configure(vocab={"type": "bpe", **given})
    assert project.run("vocab").jobs["fit_vocab"] == 1
    for path in map(tmp_path.joinpath, given.values()):
        assert (project.results / "vocab" / path.name).read_bytes() == path.read_bytes()


def test_a_subset_as_the_source_under_a_live_loader_and_then_a_clean(tmp_path):
    project = Project(
        tmp_path, {"splits": {"train": {"sources": [write_corpus(tmp_path, "a", 6)]}}}
    )
    project.run("cmvn")
    train = project.results / "train"
    cmvn = {"mode": "speaker", "path": train / "cmvn.scp"}
    loader = SpeechLoader(train / "shards.list", config={"cmvn": cmvn})
    (before,) = list(loader)
    (tmp_path / "subset").mkdir()
    for name in ("wav.scp", "text", "utt2spk"):
        lines = (train / name).read_text().splitlines(keepends=True)
        (tmp_path / "subset" / name).write_text("".join(lines[3:]))
    tar = Path(read_table(train / "wav.scp")["a2-005"].rpartition(":")[0])
    (tar.parent / "notes.txt").write_text("mine")
    project.configure(splits={"train": {"sources": [{"format": "kaldi", "path": "subset"}]}})
    project.run("cmvn")

    for live in (loader, pickle.loads(pickle.dumps(loader))):
        live.set_epoch(0)
        (after,) = list(live)
        np.testing.assert_array_equal(after["feats"], before["feats"])

    assert main(["clean", str(project.results), "--delete"]) == 0
    assert tar.exists() and (tar.parent / "notes.txt").exists()
    assert project.run("cmvn").jobs == {}


def test_audio_that_is_swapped_after_the_plan_is_never_stored(tmp_path):
    project = Project(
        tmp_path, {"splits": {"train": {"sources": [write_corpus(tmp_path, "a", 2)]}}}
    )
    write_wav(tmp_path / "other.wav", noise(9))
    (tmp_path / "swap.sh").write_text(
        "if [ -d results/store/records -a -e other.wav ]; then\n"
        "  mv a/a0-000.wav aside; mv other.wav a/a0-000.wav\nfi\n"
    )
    message = project.fail("shards", env={"BASH_ENV": "swap.sh"})
    assert "a0-000.wav has changed since the run began" in message
    (tmp_path / "aside").replace(tmp_path / "a/a0-000.wav")
    project.run("shards")
    assert any(
        (tmp_path / "a/a0-000.wav").read_bytes() in content
        for content in snapshot(project.results).values()
    )


def test_a_command_may_change_the_files_that_it_writes_but_not_find_others_changed(tmp_path):
    path, command = str(tmp_path / "file"), AudioSource("cat file", is_command=True)
    Path(path).write_text("a")
    planned = {path: file_state(path)}
    with confirming(command, planned):
        Path(path).write_text("its log")
    with pytest.raises(ArkwrightError, match="file has changed"), confirming(command, planned):
        pass


def test_parallel_text_that_is_swapped_during_the_run_is_never_stored(tmp_path):
    project = Project(tmp_path, pairs())
    (tmp_path / "a").write_text("one\n")
    (tmp_path / "swap.sh").write_text("echo another > a\n")
    assert "a has changed since" in project.fail(env={"BASH_ENV": "swap.sh"})


@pytest.mark.usefixtures("folders")
def test_a_source_inside_an_export_is_refused():
    splits = {"train": {"sources": [{"format": "jsonl", "path": "results/export/a/b/list"}]}}
    named = list(named_files(Config.parse({"splits": splits})))
    check_apart(named, Path("results"), WANTED, set(), ["export/other"])
    with pytest.raises(ConfigError, match="among the results"):
        check_apart(named, Path("results"), WANTED, set(), ["export/a"])
