"""A screen and an exporter, each added as one module and one entry of its registry."""

import os

from install.own_project import OwnProject
from workflow_support import read_jsonl, read_manifest, read_table, write_corpus

from arkwright.cli.main import main

SNAKEFILE = """
import arkwright
from arkwright.config.export import EXPORTERS
from arkwright.speech.plan.screens import SCREENS

configfile: "config.yaml"

dropped = open("dropped").read()
SCREENS["steps"] = lambda config, split: {"drop": dropped}
EXPORTERS["count"] = "steps"

include: arkwright.snakefile()
"""
STEPS = """
import pyarrow as pa
import pyarrow.compute as pc
from arkwright.export.base import Export
from arkwright.settings import Settings

def screen(rows, options):
    keys = rows["key"].to_pylist()
    reasons = pa.array(["bad_entry" if key == options["drop"] else None for key in keys], "string")
    rows = rows.append_column("loud_key", pc.utf8_upper(rows["key"]))
    return rows.append_column("reject_reason", reasons).append_column("reject_detail", reasons)

class Options(Settings):
    unit: str = "lines"

def describe(config, options):
    return Export(["train/text"], ["lines"], {"split": "train"})

def export(job, folder, options, split):
    count = len((job.root / split / "text").read_text().splitlines())
    job.write(folder / "lines", f"{count} {options.unit}")
"""


def test_a_screen_adds_a_column_and_drops_a_row_and_an_exporter_follows(tmp_path):
    project = OwnProject(tmp_path)
    splits = {"train": {"sources": [write_corpus(tmp_path, "a", 12)], "speed_perturb": [1, 1.1]}}
    project.configure(
        {"splits": splits, "chunks": {"utterances": 4}, "filter": {"max_rejected": 1}}
    )
    project.configure(export={"count": {"unit": "rows"}})
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "steps.py").write_text(STEPS)
    environment = {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}

    def run(dropped):
        (tmp_path / "dropped").write_text(dropped)
        jobs = project.run("all", env=environment).jobs
        return jobs["pack"], (project.results / "export/count/lines").read_text()

    packed, exported = run("")
    assert packed > 1 and exported == "24 rows"
    assert run("a1-004") == (1, "22 rows")
    rows = read_manifest(project.results / "train").values()
    assert all(row["loud_key"] == row["original_key"].upper() for row in rows)
    (reject,) = read_jsonl(project.results / "train/rejects.jsonl")
    assert (reject["key"], reject["source"][-9:]) == ("a1-004", "a.jsonl:5")
    assert "a1-004" not in read_table(project.results / "train/feats.scp")
    assert main(["verify", str(project.results)]) == 0
