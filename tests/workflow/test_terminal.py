"""What a run shows."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from workflow_support import Project, read_jsonl, write_corpus, write_jsonl

from arkwright.wiring import stages


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"splits": {"train": {"sources": [write_corpus(tmp_path, "a", 4)]}}})


def test_a_pipe_gets_a_few_short_lines_and_the_log_gets_all(tmp_path):
    source = write_corpus(tmp_path, "a", 200)
    splits = {"train": {"sources": [source]}, "dev": {"sources": [source]}}
    outcome = Project(tmp_path, {"splits": splits, "chunks": {"utterances": 20}}).run()
    lines = outcome.output.splitlines()
    assert outcome.jobs["pack"] >= 9
    assert len(lines) <= 60 and max(map(len, lines)) <= 200 and "\x1b" not in outcome.output
    marks = [r"^shards +\[#{10}\].* h, .*x real time", "^Warning: ", "^Fix: ", "^train "]
    places = [re.search(mark, outcome.output, re.MULTILINE).start() for mark in marks]
    assert places == sorted(places)
    (log,) = tmp_path.glob(".snakemake/log/*")
    assert len(re.findall(r"rule pack:", log.read_text())) == outcome.jobs["pack"]


def test_a_terminal_gets_lines_that_are_redrawn(project):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    options = {"stdout": theirs, "stderr": theirs, "cwd": project.folder, "env": environment}
    shown = b""
    with subprocess.Popen(project.command(), **options) as run:
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal
            while block := os.read(ours, 4096):
                shown += block
    os.close(ours)
    *earlier, last = re.split(r"\x1b\[\d+F\x1b\[J", shown.decode())
    assert run.returncode == 0 and len(earlier) > 1
    assert last.count("shards ") == 1 and "The results are in results." in last


def test_the_switch_shows_snakemakes_own_account(project):
    assert "rule pack:" in project.run("shards", env={"ARKWRIGHT_VERBOSE": "1"}).output


def test_a_failure_is_told_once_with_its_key_and_its_log(project):
    lines = read_jsonl(project.folder / "a.jsonl")
    write_jsonl(project.folder / "a.jsonl", [*lines, lines[0]])
    outcome = project.attempt()
    (message,) = outcome.errors
    assert "a.jsonl:5" in message and outcome.output.count(message) == 1
    assert outcome.output.count("Configuration: splits.train.sources.0") == 1
    (log,) = re.findall(r"Log: (.*)", outcome.output)
    assert message in (project.folder / log).read_text()
    assert len(outcome.output.splitlines()) < 20


def test_time_left_goes_by_the_size_of_the_chunks(monkeypatch):
    monkeypatch.setattr(stages.time, "monotonic", lambda: 81)
    done = stages._Task("shards", 80, None, started=1, ended=81, audio_seconds=7200)
    rest = [stages._Task("shards", 10, None), stages._Task("shards", 10, None)]
    line = stages._line("shards", [done, *rest])
    assert line.endswith("[########  ] 1/3 jobs, 2.00 h, 90x real time, 0:00:20 left")
    rest[0].started = 76
    assert stages._line("shards", [done, *rest]).endswith("0:00:14 left")
