"""What `select` costs: a pilot of 1%, measuring, and a new threshold.

python benchmarks/selection.py [--hours 10]
"""

import argparse
import shutil
import time
from pathlib import Path

from common import print_table, run_workflow, scratch_folder
from whole_job import CASES, write_corpus

from arkwright.manifest.reader import read_table
from arkwright.store.records import chunk_record_paths, read_record

HEADER = ["Run", "Seconds", "Utterances", "Chunks measured", "Chunks packed", "Hours decoded"]
HEADER += ["Seconds in measuring jobs", "Seconds in packing jobs"]


def run(title: str, corpus: Path, work: Path, select: dict) -> list[str]:
    """A row of the table, about the jobs that this run added."""
    work.mkdir(exist_ok=True)
    split = {"sources": [{"format": "kaldi", "path": str(corpus)}], "select": select}
    before, started = set(chunk_record_paths(work / "results")), time.perf_counter()
    run_workflow(work, {"splits": {"train": split}, "chunks": {"utterances": 500}})
    seconds = time.perf_counter() - started
    records = list(map(read_record, set(chunk_record_paths(work / "results")) - before))
    kinds = [[it for it in records if it.step == step] for step in ("measure_signal", "pack")]
    hours = sum(it.facts["audio_seconds"] for kind in kinds for it in kind) / 3600
    kept = len(read_table(work / "results/train/manifest.parquet", ["key"]))
    in_jobs = (f"{sum(it.seconds for it in kind):.2f}" for kind in kinds)
    return [title, f"{seconds:.1f}", f"{kept:,}", *map(len, kinds), f"{hours:.2f}", *in_jobs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=10)
    case = CASES["speeds"]._replace(hours=parser.parse_args().hours)
    with scratch_folder() as folder:
        corpus, work = folder / "corpus", folder / "work"
        write_corpus(corpus, case)
        fresh = {
            "Warming up": {"utterances": 4},
            "No `select`": {},
            "`share: 0.01`": {"share": 0.01},
            "`where` on a measurement": {"where": "snr_db > -20"},
        }
        rows = []
        for title, select in fresh.items():
            shutil.rmtree(work, ignore_errors=True)
            rows.append(run(title, corpus, work, select))
        manifest = work / "results/train/manifest.parquet"
        ratios = sorted(read_table(manifest, ["snr_db"])["snr_db"].to_pylist())
        for title, at in {"the worst": 0, "the worst tenth": len(ratios) // 10}.items():
            select = {"where": f"snr_db > {ratios[at]}"}
            rows.append(run(f"Then a threshold that drops {title}", corpus, work, select))
        print_table(HEADER, rows[1:])


if __name__ == "__main__":
    main()
