"""A change redoes only what it touches, and ends with the results of a fresh run."""

import ctypes
import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from workflow_support import (
    Project,
    assert_same_as_fresh_run,
    assert_same_files,
    noise,
    read_jsonl,
    read_manifest,
    read_table,
    snapshot,
    write_corpus,
    write_jsonl,
    write_wav,
)

from arkwright.cli.main import main
from arkwright.hashing import file_checksum

CHUNK_RULES = {"pack", "extract"}
LISTS = {"account", "write_manifest", "split_lists"}
LAST = {"provenance", "write_report"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reruns") / "a project")
    splits = {"train": {"sources": [write_corpus(project.folder, "train", 14)]}}
    project.configure({"splits": splits, "chunks": {"utterances": 6}, "shards": {"utterances": 4}})
    assert project.run().jobs["pack"] > 1
    shutil.copytree(project.folder, project.folder.with_name("backup"))
    return project


@pytest.fixture
def project(finished):
    """The finished project, restored in its own place, since its lists hold absolute paths."""
    shutil.rmtree(finished.folder, ignore_errors=True)
    shutil.copytree(finished.folder.with_name("backup"), finished.folder)
    return finished


def chunk_jobs(outcome):
    return {rule: count for rule, count in outcome.jobs.items() if rule in CHUNK_RULES}


def edit_list(project, change):
    lines = read_jsonl(project.folder / "train.jsonl")
    change(lines)
    write_jsonl(project.folder / "train.jsonl", lines)


def fix_a_transcript(project):
    edit_list(project, lambda lines: lines[4].update(txt="a new text"))


def obey_permissions():
    """Take from a child of root its right to read and write any file."""
    drop_capability, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0) == 0


def first_chunk_file(project, table):
    return Path(
        next(iter(read_table(project.results / "train" / table).values())).rpartition(":")[0]
    )


def test_no_change_and_reordered_keys_do_nothing(project):
    config = yaml.safe_load((project.folder / "config.yaml").read_bytes())
    config["splits"]["train"]["sources"][0] = {"path": "train.jsonl", "format": "jsonl"}
    project.configure(dict(reversed(config.items())))
    assert "Nothing to be done" in project.run().output


@pytest.mark.parametrize("metadata", ["kept", "deleted"])
def test_one_transcript(project, metadata):
    fix_a_transcript(project)
    if metadata == "deleted":
        shutil.rmtree(project.folder / ".snakemake")
    assert chunk_jobs(project.run()) == {"pack": 1}
    assert "a new text" in read_table(project.results / "train/text").values()
    if metadata == "kept":
        assert "Nothing to be done" in project.run().output
    else:
        assert_same_as_fresh_run(project)


def test_one_audio_file_added_replaced_and_removed(project):
    write_wav(project.folder / "train/new.wav", noise(100))
    line = {"key": "train2-999", "wav": "train/new.wav", "txt": "owl", "speaker": "train2"}
    edit_list(project, lambda lines: lines.insert(0, line))
    assert chunk_jobs(project.run()) == {"pack": 1, "extract": 1}
    write_wav(project.folder / "train/new.wav", noise(101))
    assert chunk_jobs(project.run()) == {"pack": 1, "extract": 1}
    (project.folder / "train/train2-011.wav").unlink()
    project.configure(filter={"max_rejected": 0.1})
    assert chunk_jobs(project.run()) == {"pack": 1, "extract": 1}
    assert read_jsonl(project.results / "train/rejects.jsonl")[0]["reason"] == "missing_file"
    assert_same_as_fresh_run(project)


def test_a_new_source_and_a_new_split(project):
    old = {"format": "jsonl", "path": "train.jsonl"}
    more, dev = (
        write_corpus(project.folder, "more", 2, 1),
        write_corpus(project.folder, "dev", 2, 2),
    )
    project.configure(splits={"train": {"sources": [more, old]}, "dev": {"sources": [dev]}})
    assert chunk_jobs(project.run()) == {"pack": 2, "extract": 2}
    assert_same_as_fresh_run(project)


def test_a_feature_setting_and_its_undoing(project):
    before = snapshot(project.results)
    project.configure(features={"num_mel_bins": 40, "dither": 1.0})
    redone = {"extract", "feature_lists", "global_cmvn", "split_cmvn", "feature_tokens"}
    assert set(project.run().jobs) - LAST == redone
    assert_same_as_fresh_run(project)
    project.configure(features={})
    shutil.rmtree(project.folder / ".snakemake")
    assert chunk_jobs(project.run()) == {}
    assert_same_files(snapshot(project.results), before)


def test_a_vocabulary_setting(project):
    project.configure(vocab={"type": "word"})
    assert set(project.run().jobs) - LAST == {"fit_vocab", "token_ids", "feature_tokens"}
    assert "owl" in read_table(project.results / "vocab/units.txt")
    assert_same_as_fresh_run(project)


def test_deleted_and_truncated_outputs_come_back_alone(project):
    before = snapshot(project.results)
    first_chunk_file(project, "wav.scp").unlink()
    assert chunk_jobs(project.run()) == {"pack": 1}
    os.truncate(first_chunk_file(project, "feats.scp"), 100)
    assert chunk_jobs(project.run()) == {"extract": 1}
    (project.results / "train/cmvn.ark").unlink()
    (project.results / "cmvn/global.npy").unlink()
    assert set(project.run().jobs) - LAST == {"split_cmvn", "global_cmvn"}
    shutil.rmtree(project.results / "store/plan")
    shutil.rmtree(project.results / "train")
    assert chunk_jobs(project.run()) == {}
    assert_same_files(snapshot(project.results), before)


def test_files_purged_from_an_unpacked_archive_come_back(tmp_path):
    write_corpus(tmp_path / "corpus", "a", 4)
    (tmp_path / "corpus/说明.txt").write_text("read by no job")
    shutil.make_archive(tmp_path / "corpus", "tar", tmp_path / "corpus")
    source = {"format": "jsonl", "archive": "corpus.tar", "path": "a.jsonl"}
    project = Project(tmp_path, {"splits": {"train": {"sources": [source]}}})
    project.run("shards")
    expected = snapshot(project.results)
    for pattern in ("a/*.wav", "*.txt"):
        purged = next(project.results.glob(f"store/sources/*/{pattern}"))
        purged.unlink()
        outcome = project.run("shards")
        assert (outcome.jobs["unpack"], chunk_jobs(outcome), purged.exists()) == (1, {}, True)
    assert_same_files(snapshot(project.results), expected)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Nothing to be done" in project.run("shards", env=ascii_only).output


def test_a_file_that_is_gone_for_a_while_is_no_lasting_reject(tmp_path):
    splits = {"train": {"sources": [write_corpus(tmp_path, "a", 2)]}}
    project = Project(tmp_path, {"splits": splits, "filter": {"max_rejected": 0.5}})
    # Each job's shell reads this first.
    (tmp_path / "hide.sh").write_text("if [ -d results/store/records ]; then mv a hidden; fi\n")
    assert "was there when the run began" in project.fail("shards", env={"BASH_ENV": "hide.sh"})
    (tmp_path / "hidden").rename(tmp_path / "a")
    project.run("shards")
    assert list(read_manifest(project.results / "train")) == ["a0-000", "a1-001"]


def test_a_mended_permission(project):
    expected, path = snapshot(project.results), project.folder / "train/train1-004.wav"
    path.chmod(0)
    project.configure(filter={"max_rejected": 0.5})
    assert chunk_jobs(project.run(preexec_fn=obey_permissions)) == {"pack": 1, "extract": 1}
    (reject,) = read_jsonl(project.results / "train/rejects.jsonl")
    assert (reject["key"], reject["reason"]) == (path.stem, "unreadable_audio")
    path.chmod(0o600)
    project.run(preexec_fn=obey_permissions)
    assert_same_files(snapshot(project.results), expected)


def test_results_that_are_read_only_can_be_checked(project):
    paths = [project.results, *project.results.rglob("*")]
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        assert "Nothing to be done" in project.run("-n", preexec_fn=obey_permissions).output
        verify = [sys.executable, "-m", "arkwright", "verify", project.results]
        subprocess.run(verify, preexec_fn=obey_permissions, check=True)
        assert (
            "Permission denied: 'results/"
            in project.attempt("-F", preexec_fn=obey_permissions).output
        )
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def test_a_moved_project_redoes_no_chunk(project):
    moved = Project(project.folder.with_name("moved"))
    project.folder.rename(moved.folder)
    assert main(["verify", str(moved.results)]) == 1
    assert not moved.run().jobs.keys() & CHUNK_RULES
    assert_same_as_fresh_run(moved)


def test_a_copied_project_goes_on_reading_what_absolute_paths_name(project, tmp_path):
    original = project.folder / "train/train0-000.wav"
    edit_list(project, lambda lines: lines[0].update(wav=str(original)))
    project.run("results/train/data.list")
    copy = Project(shutil.copytree(project.folder, tmp_path / "copy"))
    copy.run("results/train/data.list")
    assert read_jsonl(copy.results / "train/data.list")[0]["wav"] == str(original)


def test_a_release_that_changes_one_stage(project, tmp_path):
    before = snapshot(project.results)
    (tmp_path / "sitecustomize.py").write_text(
        "from arkwright.store.names import STAGE_VERSIONS\nSTAGE_VERSIONS['cmvn'] += 1\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    jobs = project.run(env={"PYTHONPATH": path}).jobs
    assert set(jobs) - LAST == {"global_cmvn", "split_cmvn"}
    assert_same_files(snapshot(project.results), before)


@pytest.mark.parametrize(
    ("target", "rules"),
    [
        ("lists", {*LISTS, "leakage"}),
        ("shards", {"pack", *LISTS}),
        ("features", {"extract", "feature_lists"}),
        ("cmvn", {"global_cmvn", "split_cmvn"}),
        ("vocab", {"fit_vocab"}),
        ("tokens", {"token_ids"}),
    ],
)
def test_a_target_can_be_forced(project, target, rules):
    before = snapshot(project.results)
    assert set(project.run(target, "-R", target).jobs) == rules
    assert_same_files(snapshot(project.results), before)


def test_targets_run_alone_and_add_up_to_all(project):
    before = snapshot(project.results)
    shutil.rmtree(project.results)
    needed = {"plan_source", "plan_split", "pack", "account", "write_manifest", "fit_vocab"}
    assert set(project.run("vocab").jobs) == needed
    assert set(project.run("tokens").jobs) == {"token_ids"}
    assert "feature_lists" not in project.run("cmvn", "-j1").jobs
    assert chunk_jobs(project.run()) == {}
    assert_same_files(snapshot(project.results), before)


def test_features_alone_after_two_changes_at_once(project):
    fix_a_transcript(project)
    project.configure(features={"num_mel_bins": 23, "frame_shift": 20})
    jobs = project.run("features").jobs
    assert jobs["pack"] == 1 < jobs["extract"]
    frames = read_table(project.results / "train/utt2num_frames")
    manifest = read_manifest(project.results / "train")
    assert frames == {key: str(row["num_frames"]) for key, row in manifest.items()}
    # The statistics and token ids are now behind.
    assert main(["verify", str(project.results)]) == 1


def test_clean_removes_only_what_no_list_points_to(project, capsys):
    results = str(project.results)
    assert main(["clean", results, "--delete"]) == 0
    assert "Every chunk file is in use" in capsys.readouterr().out
    old = set((project.results / "train/shards.list").read_text().splitlines())
    fix_a_transcript(project)
    project.run()
    superseded = old - set((project.results / "train/shards.list").read_text().splitlines())
    before = snapshot(project.results)
    # A list that is about to be remade still protects its chunks.
    (project.results / "train/utt2dur").rename(project.folder / "aside")
    project.run("-n")
    main(["clean", results])
    shown = capsys.readouterr().out.splitlines()
    assert {line for line in shown if line.endswith((".tar", ".ark"))} == superseded != set()
    assert all(map(os.path.exists, superseded))
    main(["clean", results, "--delete"])
    assert not any(map(os.path.exists, shown[:-1]))
    assert chunk_jobs(project.run()) == {}
    assert_same_files(snapshot(project.results), before)


def test_verify_names_damage_and_its_remedy_rebuilds_just_that(project, capsys):
    before, results = snapshot(project.results), str(project.results)
    assert main(["verify", results]) == 0
    ark, text = first_chunk_file(project, "feats.scp"), project.results / "train/text"
    with ark.open("r+b") as file:
        file.seek(999)
        file.write(b"damage")
    text.write_bytes(text.read_bytes()[:-3])
    capsys.readouterr()
    assert main(["verify", results]) == 1
    report = capsys.readouterr().out
    assert f"{ark} has the wrong checksum" in report
    assert f"{text} has {text.stat().st_size:,} bytes" in report
    [remedy] = [line for line in report.splitlines() if line.startswith("  rm ")]
    assert os.system(remedy) == 0
    assert chunk_jobs(project.run()) == {"extract": 1}
    assert main(["verify", results]) == 0
    assert_same_files(snapshot(project.results), before)


def test_verify_names_a_file_that_the_disk_cannot_read(project, capsys, monkeypatch):
    ark = first_chunk_file(project, "feats.scp")

    def checksum(path):
        if path == ark:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return file_checksum(path)

    monkeypatch.setattr("arkwright.store.verify.file_checksum", checksum)
    assert main(["verify", str(project.results)]) == 1
    assert f"{ark} cannot be read: Input/output error" in capsys.readouterr().out


def test_verify_finds_that_results_without_shards_were_moved(project, capsys):
    project.configure(shards={"enabled": False})
    project.run()
    assert main(["verify", str(project.results)]) == 0
    assert main(["verify", str(project.results.rename(project.folder / "moved"))]) == 1
    assert "the results were moved or copied" in capsys.readouterr().out


def test_verify_finds_outputs_of_earlier_settings(project, capsys):
    project.configure(vocab={"type": "word"}, features={"num_mel_bins": 23})
    project.run("vocab", "features")
    assert main(["verify", str(project.results)]) == 1
    report = capsys.readouterr().out
    assert f"format.data is older than {project.results}/vocab/" in report
    assert "global.mat is older than the feature settings" in report
    assert "format.feats.data is older" in report and "feats.scp is older" not in report


def test_a_quick_check_finds_a_garbled_list_and_a_lost_record(project, capsys):
    manifest = project.results / "train/manifest.parquet"
    manifest.write_bytes(bytes(manifest.stat().st_size))
    (project.results / "store/records/feature_lists/train.json").unlink()
    assert main(["verify", "--quick", str(project.results)]) == 1
    report = capsys.readouterr().out
    assert f"{manifest} has the wrong checksum" in report and "train.json is missing" in report
    assert main(["clean", str(project.results), "--delete"]) == 1


def test_verify_finds_outputs_that_disagree(project, capsys):
    edit_list(project, lambda lines: lines.pop())
    project.run("lists")
    assert main(["verify", str(project.results)]) == 1
    report = capsys.readouterr().out
    assert "train/feats.scp:" in report and "train/token_ids:" in report and "frames" in report
