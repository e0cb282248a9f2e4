"""How many GPU jobs a local run starts at once. The GPUs are a stand-in torch's."""

import os
import re

import pytest
from workflow_support import Project, write_corpus

TORCH = """
import sys, types
assert "snakemake" not in sys.modules
cuda = types.SimpleNamespace(device_count=lambda: 3)
"""


@pytest.mark.parametrize(("arguments", "limit"), [([], "3"), (["--resources", "gpu=8"], "8")])
def test_the_gpus_present_are_the_default_limit(tmp_path, monkeypatch, arguments, limit):
    (tmp_path / "stand-in").mkdir()
    (tmp_path / "stand-in/torch.py").write_text(TORCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "stand-in"), prepend=os.pathsep)
    config = {"splits": {"train": {"sources": [write_corpus(tmp_path, "a", 1)]}}}
    project = Project(tmp_path, config | {"features": {"device": "cuda"}})
    output = project.run("plan", "--verbose", *arguments).output
    assert set(re.findall(r"Resources before job selection: .*'gpu': (\d+)", output)) == {limit}
