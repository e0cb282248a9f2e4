"""Features that are computed while packing are those that `extract` would read back."""

import shutil

import pytest
from workflow_support import ROOT, Project, assert_same_files, snapshot, write_corpus

from arkwright.cli.main import main


@pytest.fixture(scope="module")
def in_two_passes(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("one_pass"))
    split = {"sources": [write_corpus(project.folder, "train", 9)], "speed_perturb": [0.9, 1]}
    (project.folder / "train" / "train0-003.wav").write_bytes(b"no audio")
    project.configure(
        {
            "splits": {"train": split},
            "chunks": {"utterances": 4},
            "filter": {"max_rejected": 0.5},
            "features": {"dither": 1.0},
        }
    )
    project.run("shards")
    assert not list(project.results.glob("store/features/*"))
    project.run()
    assert set(were_in_one_pass(project)) == {False}
    return project, snapshot(project.results)


@pytest.fixture
def project(in_two_passes):
    project, expected = in_two_passes
    shutil.rmtree(project.results)
    yield project
    assert_same_files(snapshot(project.results), expected)
    assert main(["verify", str(project.results)]) == 0
    assert not list(project.results.glob("store/shards/*.features.json"))


def were_in_one_pass(project):
    logs = project.results.glob("logs/extract/*.log")
    return sorted("while the shards were packed" in log.read_text() for log in logs)


def stop_between_the_two_jobs(project, *arguments):
    rules = f'include: "{ROOT}/Snakefile"\nspeech_chunks.extract.name = "no_such_script"\n'
    (project.folder / "stop.smk").write_text(rules)
    assert project.attempt("all", "-s", "stop.smk", "--keep-going", *arguments).code == 1
    assert list(project.results.glob("store/shards/*.features.json"))


def test_one_run_takes_one_pass(project):
    jobs = project.run().jobs
    assert were_in_one_pass(project) == [True] * jobs["pack"] != [True]


def test_the_next_run_trusts_no_features_that_were_not_taken_over(project):
    stop_between_the_two_jobs(project)
    ark = next(project.results.glob("store/features/*.ark"))
    ark.write_bytes(bytes(ark.stat().st_size))
    assert "pack" not in project.run().jobs
    assert set(were_in_one_pass(project)) == {False}


def test_the_next_run_leaves_features_of_other_settings(project):
    stop_between_the_two_jobs(project, "--config", "features={dither: 2.0}")
    assert "pack" not in project.run().jobs
    assert set(were_in_one_pass(project)) == {False}
