"""Small projects to run the real workflow in."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import wave
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq
import yaml
from forked_snakemake import run_in_fork

ROOT = Path(__file__).resolve().parent.parent
WORDS = ["red", "green", "blue", "fox", "owl", "runs", "sleeps", "today", "北", "风"]


class Outcome(NamedTuple):
    code: int
    output: str
    jobs: Counter
    """How many jobs of each step wrote their record during the run."""
    records: list
    """Those records, from the project's folder."""

    @property
    def errors(self):
        return re.findall(r"^Error: (.*?)(?:\n\n|\n?\Z)", self.output, re.MULTILINE | re.DOTALL)


class Project:
    """A working directory with `config.yaml`, whose results go to `results`."""

    def __init__(self, folder, config=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        if config is not None:
            self.configure(config)

    @property
    def results(self):
        return self.folder / "results"

    def configure(self, config=None, **changes):
        """Write the configuration: a whole new one, or the last with some sections replaced."""
        path = self.folder / "config.yaml"
        config = yaml.safe_load(path.read_bytes()) if config is None else config
        path.write_bytes(yaml.safe_dump(config | changes, sort_keys=False).encode())

    def command(self, *arguments):
        snakemake = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile"]
        return [*snakemake, "--configfile", "config.yaml", "--retries", "0", "-j2", *arguments]

    def attempt(self, *arguments, env=None, **options):
        command = list(map(str, self.command(*arguments)))
        before = record_states(self.folder)
        with tempfile.NamedTemporaryFile() as output:
            if env or options or command[0] != sys.executable:
                streams = {"stdout": output, "stderr": output}
                options |= {"cwd": self.folder, "env": os.environ | (env or {}), "timeout": 600}
                code = subprocess.run(command, **streams, **options).returncode
            else:
                code = run_in_fork(command[3:], self.folder, output.name)
            printed = Path(output.name).read_bytes().decode(errors="replace")
        new = [it for it, state in record_states(self.folder).items() if before.get(it) != state]
        jobs = Counter(json.loads(path.read_bytes())["step"] for path in new)
        return Outcome(code, printed, jobs, sorted(str(it.relative_to(self.folder)) for it in new))

    def run(self, *arguments, **options):
        outcome = self.attempt(*arguments, **options)
        assert outcome.code == 0, outcome.output[-6000:]
        return outcome

    def fail(self, *arguments, **options):
        """Run, expecting a failure; return its one message."""
        outcome = self.attempt(*arguments, **options)
        assert outcome.code != 0, outcome.output[-6000:]
        assert "Traceback" not in outcome.output, outcome.output[-6000:]
        assert len(outcome.errors) == 1, outcome.output[-6000:]
        return outcome.errors[0]


def record_states(folder):
    stores = [*folder.glob("*/store"), *folder.glob("*/*/store")]
    paths = [
        it
        for store in stores
        for it in (*store.glob("*/*.record"), *store.glob("records/**/*.json"))
    ]
    states = {}
    for path in paths:
        with suppress(FileNotFoundError):  # another run may be at work
            states[path] = path.stat().st_mtime_ns
    return states


def write_wav(path, samples, rate=16000):
    """`samples` is int16: frames, or frames x channels."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())


def noise(seed, seconds=0.4, rate=16000):
    return np.random.default_rng(seed).integers(-3000, 3000, round(seconds * rate), dtype=np.int16)


def write_corpus(folder, name, count, seed=0):
    """A WeNet list `NAME.jsonl` of `count` utterances of noise by three speakers."""
    random, lines = np.random.default_rng(seed), []
    for number in range(count):
        speaker = f"{name}{number % 3}"
        key = f"{speaker}-{number:03d}"
        write_wav(folder / name / f"{key}.wav", noise([seed, number], random.uniform(0.3, 0.6)))
        text = " ".join(random.choice(WORDS, 5))
        lines.append({"key": key, "wav": f"{name}/{key}.wav", "txt": text, "speaker": speaker})
    write_jsonl(folder / f"{name}.jsonl", lines)
    return {"format": "jsonl", "path": f"{name}.jsonl"}


def write_jsonl(path, lines):
    path.write_bytes("".join(json.dumps(line) + "\n" for line in lines).encode())


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_table(path):
    lines = [line.decode().partition(" ") for line in path.read_bytes().splitlines()]
    table = {key: value for key, _, value in lines}
    assert len(table) == len(lines), f"{path} repeats a key"
    return table


def read_manifest(folder):
    return {
        row["key"]: row for row in pq.ParquetFile(folder / "manifest.parquet").read().to_pylist()
    }


def snapshot(results, names=None):
    """The content of all that a trainer reads, with the results folder's own name left out."""
    prefix, found = f"{results}/".encode(), {}
    for path in sorted(results.rglob("*")) if names is None else map(results.joinpath, names):
        name = str(path.relative_to(results))
        if path.is_dir() or name.startswith(("store", "logs", "report.html", "provenance.json")):
            continue
        is_manifest = path.name == "manifest.parquet"
        content = repr(read_manifest(path.parent)).encode() if is_manifest else path.read_bytes()
        found[name] = content.replace(prefix, b"")
        for chunk in set(re.findall(rb"store/[\w/.-]+\.(?:tar|ark|wav)", found[name])):
            found[chunk.decode()] = (results / chunk.decode()).read_bytes()
    return found


def assert_same_as_fresh_run(project):
    project.run("--config", "output=fresh")
    ours, fresh = snapshot(project.results), snapshot(project.folder / "fresh")
    shutil.rmtree(project.folder / "fresh")
    assert_same_files(ours, fresh)


def assert_same_files(ours, expected):
    assert any(name.endswith(".tar") for name in expected)
    differing = sorted(it for it in {*ours, *expected} if ours.get(it) != expected.get(it))
    assert not differing, differing
