"""How many GPU jobs a local run starts at once. The GPUs are a stand-in torch's."""

import os
import re

import pytest
from workflow_support import ROOT, Project, write_corpus

TORCH = """
import sys, types
assert "snakemake" not in sys.modules
cuda = types.SimpleNamespace(device_count=lambda: {})
"""


@pytest.mark.parametrize(
    ("device", "count", "arguments", "limit"),
    [
        ("cuda", "3", [], ["3"]),
        ("cuda", "3", ["--resources", "gpu=8"], ["8"]),
    ],
)
def test_the_gpus_present_are_the_default_limit(tmp_path, device, count, arguments, limit):
    (tmp_path / "stand-in").mkdir()
    (tmp_path / "stand-in/torch.py").write_text(TORCH.format(count))
    config = {"splits": {"train": {"sources": [write_corpus(tmp_path, "a", 1)]}}}
    project = Project(tmp_path, config | {"features": {"device": device}})
    path = os.pathsep.join(map(str, [tmp_path / "stand-in", ROOT / "src"]))
    env = {"PYTHONPATH": path, "ARKWRIGHT_VERBOSE": "1"}
    output = project.run("plan", *arguments, env=env).output
    assert re.findall(r"^Provided resources: gpu=(\d+)", output, re.MULTILINE) == limit
