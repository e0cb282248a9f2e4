"""The workflow as a module of another."""

import re
import shutil

import yaml
from install.own_project import OwnProject
from workflow_support import (
    ROOT,
    assert_same_files,
    read_jsonl,
    read_table,
    snapshot,
    write_corpus,
    write_jsonl,
)

SNAKEFILE = """
import arkwright

configfile: "config.yaml"

module plain:
    snakefile: arkwright.snakefile()
    config: config["data"]

use rule * from plain

module moved:
    snakefile: arkwright.snakefile()
    config: config["data"]
    prefix: "inner"

use rule * from moved as moved_*

use rule pack from moved as moved_pack with:
    resources: mem_mb=1234

use rule fit_vocab from moved as moved_fit_vocab with:
    resources: mem_mb=4321

rule train:
    input: rules.moved_lists.input, rules.moved_tokens.input
    output: "model"
    shell: "cp inner/results/train/text {output}"

rule everything:
    default_target: True
    input: rules.all.input, rules.moved_all.input, "model"
"""


def make_project(folder):
    project = OwnProject(folder)
    (folder / "Snakefile").write_text(SNAKEFILE)
    data = {"splits": {"train": {"sources": [write_corpus(folder, "a", 4)]}}}
    project.configure({"data": data})
    return project


def test_a_module_is_built_and_kept_up_to_date(tmp_path):
    """One story, as each step needs the results of the one before."""
    project = make_project(tmp_path)
    project.run()
    check_that_prefix_and_new_names_change_no_result(project)
    check_that_a_fix_and_a_forced_target_are_followed(project)
    check_that_a_stage_that_is_switched_off_loses_its_files(project)


def check_that_prefix_and_new_names_change_no_result(project):
    plain = snapshot(project.results)
    assert {"train/token_ids", "train/feats.scp", "cmvn/global_cmvn"} <= plain.keys()
    assert_same_files(snapshot(project.folder / "inner/results"), plain)


def check_that_a_fix_and_a_forced_target_are_followed(project):
    lines = read_jsonl(project.folder / "a.jsonl")
    lines[0]["txt"] = "mended"
    write_jsonl(project.folder / "a.jsonl", lines)
    outcome = project.run("model", "moved_features", "-p", "-R", "moved_features")
    assert "mem_mb=1234" in outcome.output
    assert "mem_mb=4321" in outcome.output
    jobs = outcome.jobs
    assert (jobs["pack"], jobs["extract"]) == (1, 1)
    assert all(record.startswith("inner/") for record in outcome.records)
    assert b"mended" in (project.folder / "model").read_bytes()


def check_that_a_stage_that_is_switched_off_loses_its_files(project):
    statistics = project.results / "cmvn/global_cmvn"
    switched_off = ("provenance", "--config", "data={cmvn: {modes: []}}")
    project.run("--dry-run", *switched_off)
    assert statistics.exists()
    project.run(*switched_off)
    assert not statistics.exists()


def test_the_manuals_module_follows_an_edit(tmp_path):
    project, manual = OwnProject(tmp_path), (ROOT / "docs/install.md").read_text()
    (tmp_path / "Snakefile").write_text(re.search("```python\n(.*?)```", manual, re.DOTALL)[1])
    shutil.copytree(ROOT / "demo", tmp_path / "demo")
    project.configure({"data": yaml.safe_load((ROOT / "config/config.yaml").read_bytes())})
    project.run("model", "data_all")
    assert (tmp_path / "prepared/results/parallel/ende/train/index.npy").exists()
    made, source = (tmp_path / "model").stat().st_mtime_ns, tmp_path / "demo/mandarin/train.jsonl"
    first, *others = read_jsonl(source)
    write_jsonl(source, [first | {"txt": "mended"}, *others])
    project.run("model", "prepared/results/train/text")
    assert read_table(tmp_path / "prepared/results/train/text")[first["key"]] == "mended"
    assert (tmp_path / "model").stat().st_mtime_ns > made


def test_a_jobs_error_is_shown_without_the_workflows_handlers(tmp_path):
    project = make_project(tmp_path)
    (tmp_path / "a.jsonl").unlink()
    assert "a.jsonl" in project.fail("moved_lists")


def test_two_configurations_cannot_share_a_results_folder(tmp_path):
    project = make_project(tmp_path)
    clash = SNAKEFILE.replace('\n    prefix: "inner"', ' | {"seed": 1}')
    (tmp_path / "Snakefile").write_text(clash)
    assert "Two modules write to results" in project.fail()
