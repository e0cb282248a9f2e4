"""An exporter, added as one module and one entry of its registry."""

import os

from install.own_project import OwnProject
from workflow_support import write_corpus

from arkwright.cli.main import main

SNAKEFILE = """
import arkwright
from arkwright.config.export import EXPORTERS

configfile: "config.yaml"

EXPORTERS["count"] = "steps"

include: arkwright.snakefile()
"""
STEPS = """
from arkwright.export.base import Export
from arkwright.settings import Settings

class Options(Settings):
    unit: str = "lines"

def describe(config, options):
    return Export(["train/text"], ["lines"], {"split": "train"})

def export(job, folder, options, split):
    count = len((job.root / split / "text").read_text().splitlines())
    job.write(folder / "lines", f"{count} {options.unit}")
"""


def test_an_exporter_follows_the_data(tmp_path):
    project = OwnProject(tmp_path)
    train = {"sources": [write_corpus(tmp_path, "a", 12)], "speed_perturb": [1, 1.1]}
    splits = {"train": train | {"select": {"exclude": "dropped"}}}
    project.configure({"splits": splits, "chunks": {"utterances": 4}})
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
    assert main(["verify", str(project.results)]) == 0
