"""The whole job on two cores, start-up included, against its peers, the release and its floor.

python benchmarks/whole_job.py [--cases wav speeds mp3 four] [--runs 3] [--lhotse-runs 1]
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest import mock

import bare_job
import numpy as np
import soundfile
import soxr
from common import (
    JOBS,
    RATE,
    ROOT,
    fetch_release,
    kaldi_folder,
    print_table,
    run_workflow,
    scratch_folder,
    speech,
    spread,
)

from arkwright.store.records import chunk_record_paths, read_record
from arkwright.wiring.launcher import KEEP_FREED_MEMORY

WORDS = ["THE", "QUICK", "HARBOUR", "OF", "EVENING", "AND", "LANTERN", "WE", "WALKED", "HOME"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Encoding them all would outlast the benchmark.
DISTINCT_MP3S = 100


class Case(NamedTuple):
    title: str
    hours: float
    suffix: str
    seconds: tuple[float, float] = (2, 14)
    rate: int = RATE
    speeds: tuple[float, ...] = (1,)


CASES = {
    "wav": Case("20 h of WAV", 20, "wav"),
    "speeds": Case("10 h of FLAC, three speeds", 10, "flac", speeds=(0.9, 1, 1.1)),
    "mp3": Case("20 h of MP3 clips", 20, "mp3", (5, 5), 48000),
    "four": Case("4 utterances", 4 * 8 / 3600, "wav"),
}


def write_corpus(folder: Path, case: Case) -> None:
    """A Kaldi directory, with a hundred utterances to a speaker."""
    random, tables = np.random.default_rng(0), {"wav.scp": [], "text": [], "utt2spk": []}
    lengths = random.uniform(*case.seconds, round(case.hours * 3600 / np.mean(case.seconds)))
    (folder / "audio").mkdir(parents=True)
    paths = []
    for number, seconds in enumerate(lengths * case.hours * 3600 / lengths.sum()):
        speaker = f"s{number // 100:04d}"
        key = f"{speaker}-{number:06d}"
        paths.append(path := folder / "audio" / f"{key}.{case.suffix}")
        if case.suffix != "mp3":
            soundfile.write(path, speech(seconds, number), RATE)
        elif number < DISTINCT_MP3S:
            samples = soxr.resample(speech(seconds, number) / 32768, RATE, case.rate)
            soundfile.write(path, samples, case.rate)
        else:
            shutil.copyfile(paths[number % DISTINCT_MP3S], path)
        text = " ".join(random.choice(WORDS, round(2.5 * seconds)))
        for table, value in zip(tables.values(), (path, text, speaker), strict=True):
            table.append(f"{key} {value}\n")
    for name, lines in tables.items():
        (folder / name).write_text("".join(lines))


def arkwright(home: Path, case: Case, corpus: Path, work: Path) -> None:
    split = {"sources": [{"format": "kaldi", "path": str(corpus)}], "speed_perturb": case.speeds}
    run_workflow(work, {"splits": {"train": split}}, home=home)


def lhotse(case: Case, corpus: Path, work: Path) -> None:
    arguments = map(str, (corpus, work, JOBS, case.rate, *case.speeds))
    command = [sys.executable, ROOT / "benchmarks/lhotse_job.py", *arguments]
    run = subprocess.run(command, env=os.environ | ONE_THREAD, stderr=subprocess.PIPE, text=True)
    if run.returncode:
        sys.exit(run.stderr[-4000:])


def kaldi(case: Case, corpus: Path, work: Path) -> None:
    """Only fbank and global CMVN, each job on its half of the corpus."""
    lines = (corpus / "wav.scp").read_text().splitlines(keepends=True)

    def run(program: str, *arguments: str) -> None:
        command, environment = [kaldi_folder() / program, *arguments], os.environ | ONE_THREAD
        subprocess.run(command, check=True, cwd=work, env=environment, stderr=subprocess.DEVNULL)

    def job(n: int) -> None:
        (work / f"{n}.scp").write_text("".join(lines[n::JOBS]))
        run(
            "compute-fbank-feats", "--dither=0", "--num-mel-bins=80", f"scp:{n}.scp", f"ark:{n}.ark"
        )
        run("compute-cmvn-stats", f"ark:{n}.ark", f"{n}.stats")

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(job, range(JOBS)))
    run("matrix-sum", *(f"{n}.stats" for n in range(JOBS)), "global.stats")


def bare_snakemake(case: Case, corpus: Path, work: Path) -> None:
    (work / "Snakefile").write_text('rule:\n    output: "done"\n    shell: "touch done"\n')
    # With this limit on its rate of jobs, it does not wait a second at its end.
    run_workflow(work, {}, "--max-jobs-per-timespan", "100/0s", home=work)


def bare_copy(case: Case, corpus: Path, work: Path) -> None:
    bare_job.copy_twice(sorted((corpus / "audio").iterdir()), work)


def bare_work(pool, case: Case, corpus: Path, work: Path) -> None:
    pool.map(partial(bare_job.compute, case.speeds), sorted((corpus / "audio").iterdir()), 50)


def measure(folder: Path, case: Case, tools: dict, runs: int, lhotse_runs: int) -> list[list[str]]:
    corpus, work = folder / "corpus", folder / "work"
    write_corpus(corpus, case)
    seconds, memory = {name: [] for name in tools}, 0.0
    for run in range(runs):
        for name, tool in tools.items():
            if tool is lhotse and run >= lhotse_runs:
                continue
            work.mkdir()
            # Each tool finds the corpus in memory, and waits for nothing that another wrote.
            os.sync()
            for path in (corpus / "audio").iterdir():
                path.read_bytes()
            started = time.perf_counter()
            tool(case, corpus, work)
            seconds[name].append(time.perf_counter() - started)
            if name == "Arkwright":
                records = map(read_record, chunk_record_paths(work / "results"))
                memory = max(memory, *(record.peak_memory_mb for record in records))
            shutil.rmtree(work)
    shutil.rmtree(corpus)
    ours, peaks = median(seconds["Arkwright"]), {"Arkwright": f"{memory:.0f}"}
    return [
        [name, spread(times), f"{median(times) / ours:.2f}", peaks.get(name, "")]
        for name, times in seconds.items()
        if times
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--lhotse-runs", type=int, default=1)
    arguments = parser.parse_args()
    # As a job has it: without these, each utterance's arrays are faulted in again.
    spawned = os.environ | ONE_THREAD | KEEP_FREED_MEMORY
    with mock.patch.dict(os.environ, spawned):
        pool = multiprocessing.get_context("spawn").Pool(JOBS)
    with scratch_folder() as folder, pool:
        versions = {"Arkwright": ROOT, "The release": fetch_release(folder)}
        ours = {name: partial(arkwright, home) for name, home in versions.items()}
        floor = {"Decoding, resampling and kernel": partial(bare_work, pool)}
        # Modules and the kernel are compiled once per machine, as a peer is when it is built.
        measure(folder, CASES["speeds"]._replace(hours=0.25), ours | floor, 1, 0)
        with_kaldi = {"Kaldi, fbank and CMVN only": kaldi} if kaldi_folder() else {}
        others = {
            "wav": {"Lhotse": lhotse, **with_kaldi, "Copying as many bytes": bare_copy},
            "speeds": {"Lhotse": lhotse, **floor},
            "mp3": {"Lhotse": lhotse, **floor},
            "four": {"Snakemake, with one job that does nothing": bare_snakemake},
        }
        for name in arguments.cases:
            case = CASES[name]
            rows = measure(folder, case, ours | others[name], arguments.runs, arguments.lhotse_runs)
            print_table([case.title, "Seconds", "Times Arkwright's", "MB of a chunk job"], rows)


if __name__ == "__main__":
    main()
