"""Snakemake's private API, on a toy: if a release changes it, these fail first and plainly."""

import json
import shutil

import pytest
from install.own_project import OwnProject

# `count` is out of date when its note differs from the word in the configuration.
TOY = """
import json
from contextlib import contextmanager
from pathlib import Path
from arkwright.wiring import hooks

events = []

@contextmanager
def around_run(is_real):
    events.append(f"real={is_real}")
    yield
    Path("events.json").write_text(json.dumps(events))

@contextmanager
def around_dag():
    yield
    dag = workflow.dag
    events.append([it for job in dag.jobs for it in hooks.inputs_without_a_rule(dag, job)])

def why_redo(job):
    if job.is_checkpoint:
        return None
    note = Path("out/note")
    return None if note.exists() and note.read_text() == config["word"] else "Another word"

hooks.install(workflow, hooks.Hooks(
    around_run,
    around_dag,
    lambda job: hooks.param_of(job.rule, "ours") is not None,
    why_redo,
    lambda jobs: events.append(sorted(job.rule.name for job in jobs)),
))

checkpoint cut:
    input: "source"
    output: "out/parts"
    shell: "cp {input} {output}; echo cut >> ran"

checkpoint pick:
    input: "out/parts"
    output: "out/picked"
    params: ours=True
    shell: "cp {input} {output}; echo pick >> ran"

rule count:
    input: lambda wildcards: checkpoints.pick.get().output[0]
    output: "out/count"
    params: ours=config["word"]
    shell: "printf {params.ours} | tee out/note > {output}; echo count >> ran # WORDING"

rule theirs:
    input: "out/count"
    output: "model"
    shell: "cp {input} {output}; echo theirs >> ran"
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "Snakefile").write_text(TOY)
    (tmp_path / "source").touch()
    toy = OwnProject(tmp_path)
    assert ran(toy, "a") == ["cut", "pick", "count", "theirs"]
    return toy


def ran(toy, word, *flags):
    (toy.folder / "ran").write_text("")
    toy.run("model", *flags, "--config", f"word={word}")
    return (toy.folder / "ran").read_text().split()


def events(toy):
    return json.loads((toy.folder / "events.json").read_text())


def test_a_record_alone_decides_and_the_rules_downstream_follow(toy):
    assert ["source"] in events(toy) and ["count", "theirs"] in events(toy)
    (toy.folder / "Snakefile").write_text(TOY.replace("WORDING", "REWORDED"))
    assert ran(toy, "a") == []
    shutil.rmtree(toy.folder / ".snakemake")
    assert ran(toy, "b") == ["count", "theirs"]
    assert (toy.folder / "model").read_text() == "b"


def test_a_checkpoint_that_was_waited_for_runs_though_its_input_came_out_the_same(toy):
    assert ran(toy, "b", "-R", "cut") == ["cut", "pick", "count", "theirs"]


def test_a_dry_run_is_known_for_one_and_gives_the_reason(toy):
    assert events(toy)[0] == "real=True"
    assert "Another word" in toy.run("model", "-n", "--config", "word=b").output
    assert events(toy)[0] == "real=False"
    assert (toy.folder / "model").read_text() == "a"
