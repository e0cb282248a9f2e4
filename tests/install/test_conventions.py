"""Generated files, the linter and the Makefile's first check."""

import json
import re
import runpy
import subprocess
import sys

import jsonschema
import pytest
import yaml
from workflow_support import ROOT, Project

SCHEMA = ROOT / "workflow/schemas/config.schema.json"
NO_ENVIRONMENT = "Specify a conda environment or container for each rule."


def test_the_reference_and_the_schema_are_those_of_the_models():
    generated = runpy.run_path(str(ROOT / "tools/reference.py"))["generate"]()
    stale = [path.name for path, text in generated.items() if path.read_bytes() != text.encode()]
    assert stale == [], "run `make reference`"


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda p: p.name)
def test_the_schema_takes_the_examples_but_no_unknown_key(path):
    schema, config = json.loads(SCHEMA.read_bytes()), yaml.safe_load(path.read_bytes())
    jsonschema.validate(config, schema)
    with pytest.raises(jsonschema.ValidationError, match="num_bins"):
        jsonschema.validate(config | {"features": {"num_bins": 40}}, schema)


def test_the_only_lint_is_that_rules_have_no_environments_of_their_own(tmp_path):
    """They could not use one: jobs run in Snakemake's Python, whose Arkwright planned them."""
    project = Project(tmp_path, yaml.safe_load((ROOT / "config/config.yaml").read_bytes()))
    commands = project.run("--dry-run", "--printshellcmds", "plan").output
    assert re.search(rf"Shell command: (\w+=\d+ )*{re.escape(sys.executable)} ", commands)

    # The rules of these are there only when they are used.
    source = {"format": "folder", "path": tmp_path.as_uri(), "segment": {"by": "voice"}}
    splits = {"train": {"sources": [source], "select": {"measure": True}}}
    project.configure(splits=splits, export={"audio": {}}, publish={"to": tmp_path.as_uri() + "2"})
    lints = re.findall(r"^ +\* (.*):$", project.attempt("--lint").output, re.MULTILINE)
    assert set(lints) == {NO_ENVIRONMENT}
    rules = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    shells = [part.split()[0] for part in rules.split("shell:")[1:]]
    assert len(shells) <= len(lints)  # a loop makes several rules of one
    assert set(shells) == {'"{params.job}'}


def test_make_says_what_to_do_about_an_old_python(tmp_path):
    old = tmp_path / "python3"
    old.write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.2\n')
    old.chmod(0o755)
    make = ["make", "-f", ROOT / "Makefile", ".venv/created", f"PYTHON={old}"]
    done = subprocess.run(make, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert f"needs Python 3.11 or later, and {old} is Python 3.9.2" in done.stderr
    assert not (tmp_path / ".venv").exists()
