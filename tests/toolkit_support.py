"""A corpus that trips toolkits, and the means to run the manual's snippets on it."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from workflow_support import ROOT, Project, noise, write_jsonl, write_wav

WORDS = ["RED", "GREEN", "FOX", "OWL'S", "RUNS", "北风", "[NOISE]"]
ENDINGS = ["plain", "a.b", "50%", "x/y", "it's$(x)", "é北"]


def write_awkward(folder, name, seed, **fields):
    """An utterance for each of the `ENDINGS` of a key. The first is a part of its recording."""
    random, lines = np.random.default_rng(seed), []
    for number, ending in enumerate(ENDINGS):
        speaker, path = f"{name}{number % 2}", f"{name}/{number}.wav"
        write_wav(folder / path, noise([seed, number], random.uniform(1.2, 1.6)))
        text = " ".join(random.choice(WORDS, 3))
        line = {"key": f"{speaker}-{ending}", "wav": path, "txt": text, "speaker": speaker}
        lines.append(line | fields | ({} if number else {"start": 0.25, "end": 1.125}))
    write_jsonl(folder / f"{name}.jsonl", lines)
    return {"sources": [{"format": "jsonl", "path": f"{name}.jsonl"}]}


def awkward_project(parent, fields=None, **sections):
    """With speed copies, in a folder whose name needs quotes. It has not been run."""
    folder, fields = parent / "it's here", fields or {}
    splits = {
        "train": write_awkward(folder, "a", 0, **fields) | {"speed_perturb": [0.9, 1.0]},
        "dev": write_awkward(folder, "b", 1, **fields),
    }
    return Project(folder, {"splits": splits, **sections})


def snippet(heading, language):
    """The first block in this language under this heading of the page on exports."""
    page = (ROOT / "docs/exports.md").read_text()
    section = re.split(rf"^#+ {re.escape(heading)}\n", page, flags=re.MULTILINE)[1]
    return section.split(f"```{language}\n")[1].split("```")[0]


def run_shell(script, folder, python, start_up, **variables):
    """Run with this `python`, which first runs the code `start_up`. Returns what is printed."""
    hooks = folder / "hooks"
    hooks.mkdir(exist_ok=True)
    (hooks / "sitecustomize.py").write_text(start_up)
    variables["PYTHONPATH"] = os.pathsep.join([str(hooks), variables.get("PYTHONPATH", ".")])
    variables["PATH"] = os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-5000:]
    return done.stdout
