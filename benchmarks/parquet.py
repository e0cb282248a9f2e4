"""FLAC in Parquet against the same FLAC in files, and against `datasets.map`, on two cores.

python benchmarks/parquet.py [--hours 20] [--runs 2] [--datasets-runs 1]
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import JOBS, ROOT, print_table, run_workflow, scratch_folder, spread
from whole_job import ONE_THREAD, Case, write_corpus

import arkwright
from arkwright.store.records import chunk_record_paths, read_record

GROUP_BYTES, GROUPS_IN_A_FILE = 100_000_000, 5
# By default, pyarrow makes one compressed dictionary page of a row group's audio.
LAYOUTS = {
    "small-pages": {"use_dictionary": False, "compression": "none", "write_batch_size": 8},
    "one-page": {},
}
FIRST_KEY = "s0000-000000"


def row_groups(corpus: Path):
    tables = [(corpus / name).read_text().splitlines() for name in ("wav.scp", "text", "utt2spk")]
    rows, size = [], 0
    for lines in zip(*tables, strict=True):
        path, text, speaker = (line.partition(" ")[2] for line in lines)
        audio = {"bytes": Path(path).read_bytes(), "path": Path(path).name}
        rows.append({"id": Path(path).stem, "audio": audio, "text": text, "speaker": speaker})
        if (size := size + len(audio["bytes"])) >= GROUP_BYTES:
            yield pa.Table.from_pylist(rows)
            rows, size = [], 0
    if rows:
        yield pa.Table.from_pylist(rows)


def write_parquet(corpus: Path, folder: Path, options: dict) -> None:
    folder.mkdir()
    for number, group in enumerate(row_groups(corpus)):
        if number % GROUPS_IN_A_FILE == 0:
            path = folder / f"train-{number // GROUPS_IN_A_FILE:05d}.parquet"
            writer = pq.ParquetWriter(path, group.schema, **options)
        writer.write_table(group)
        if (number + 1) % GROUPS_IN_A_FILE == 0:
            writer.close()
    writer.close()


def ours(format: str, corpus: Path, work: Path, shards: bool = True) -> None:
    split = {"sources": [{"format": format, "path": str(corpus)}]}
    config = {"splits": {"train": split}, "raw_lists": False, "shards": {"enabled": shards}}
    run_workflow(work, config, "all" if shards else "features")


def theirs(corpus: Path, work: Path) -> None:
    command = [sys.executable, ROOT / "benchmarks/datasets_job.py", corpus, work, str(JOBS)]
    environment = os.environ | ONE_THREAD | {"HF_HOME": str(work), "HF_HUB_OFFLINE": "1"}
    run = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True)
    if run.returncode:
        sys.exit(run.stderr[-4000:])


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tool, corpus: Path, work: Path) -> tuple[float, float, float, np.ndarray]:
    """Seconds, CPU seconds, a chunk job's peak MB, and the first utterance's features."""
    work.mkdir()
    # Each tool finds the corpus in memory, and waits for nothing that another wrote.
    os.sync()
    for path in corpus.rglob("*.*"):
        path.read_bytes()
    started, used = time.perf_counter(), children_seconds()
    tool(corpus, work)
    seconds, used = time.perf_counter() - started, children_seconds() - used
    if tool is theirs:
        memory, first = 0.0, np.load(work / "first.npy")
    else:
        records = map(read_record, chunk_record_paths(work / "results"))
        memory = max(record.peak_memory_mb for record in records)
        first = np.array(arkwright.open_results(work / "results")["train"].features(FIRST_KEY))
    shutil.rmtree(work)
    return seconds, used, memory, first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=20)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--datasets-runs", type=int, default=1)
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        files, work = partial(ours, "kaldi"), folder / "work"
        # Modules and the kernel are compiled once per machine.
        write_corpus(folder / "few", Case("", 0.01, "flac"))
        measure(files, folder / "few", work)
        write_corpus(folder / "files", Case("", arguments.hours, "flac"))
        tools = {"Arkwright, files": (files, folder / "files")}
        for name, options in LAYOUTS.items():
            write_parquet(folder / "files", folder / name, options)
            tools[f"Arkwright, Parquet, {name}"] = (partial(ours, "huggingface"), folder / name)
        only_features = partial(ours, "huggingface", shards=False)
        tools["Arkwright, small-pages, features only"] = (only_features, folder / "small-pages")
        tools["`datasets.map`, small-pages"] = (theirs, folder / "small-pages")
        found = {}
        for run in range(max(arguments.runs, arguments.datasets_runs)):
            for name, (tool, corpus) in tools.items():
                if run < (arguments.datasets_runs if tool is theirs else arguments.runs):
                    found.setdefault(name, []).append(measure(tool, corpus, work))
    rows, in_files = [], found["Arkwright, files"]
    for name, runs in found.items():
        seconds, used, memory, first = zip(*runs, strict=True)
        np.testing.assert_allclose(first[0], in_files[0][3], atol=0.01, err_msg=name)
        ratio = median(seconds) / median(it[0] for it in in_files)
        peak = f"{max(memory):.0f}" if max(memory) else ""
        rows.append([name, spread(seconds), f"{ratio:.2f}", spread(used), peak])
    title = f"{arguments.hours:g} h of FLAC"
    print_table([title, "Seconds", "Times that of files", "CPU seconds", "MB of a chunk job"], rows)


if __name__ == "__main__":
    main()
