"""Processor time in and outside the model, in a whole run that cuts a recording by its text.

python benchmarks/recognising.py LJ_FOLDER [--minutes 10]
"""

import argparse
import json
import resource
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import soundfile
from aligning.hearing import CTC
from aligning.recordings import RATE, lj_clips
from common import print_table, run_workflow, scratch_folder


def write_book(lj: Path, folder: Path, minutes: float) -> float:
    """The clips again and again, in faint noise, so that no stretch is like another."""
    lines, parts, length = [], [], 0
    for text, samples in cycle(lj_clips(lj)):
        lines.append(text)
        parts.append(samples)
        if (length := length + len(samples)) >= minutes * 60 * RATE:
            break
    folder.mkdir()
    noise = np.random.default_rng(0).normal(0, 0.001, length)
    soundfile.write(folder / "book.flac", np.concatenate(parts) + noise, RATE)
    (folder / "book.txt").write_text("\n".join(lines), encoding="utf-8")
    return length / RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lj", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    source = {"format": "folder", "path": "books", "segment": {"by": "transcript"}}
    config = {"recogniser": {"model": CTC}, "splits": {"train": {"sources": [source]}}}
    with scratch_folder() as folder:
        seconds = write_book(arguments.lj, folder / "books", arguments.minutes)
        run_workflow(folder, config)
        records = folder.glob("results/store/heard/*.record")
        facts = [json.loads(path.read_text())["facts"] for path in records]
        (manifest,) = folder.glob("results/**/train/manifest.parquet")
        kept = sum(pq.read_table(manifest)["duration"].to_pylist())
    print(f"{kept / seconds:.1%} of the recording was kept\n")
    total = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    model, loading = (sum(it[f"{part}_seconds"] for it in facts) for part in ("model", "loading"))
    parts = {
        "The model": model,
        "Importing torch and loading the model": loading,
        "All else, to shards, features and report": total - model - loading,
    }
    rows = [(part, f"{its:.1f}", f"{its / total:.1%}") for part, its in parts.items()]
    print_table([f"{seconds / 60:.1f} minutes", "Processor seconds", "Share"], rows)


if __name__ == "__main__":
    main()
