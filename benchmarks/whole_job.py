"""The whole job on two cores, start-up included, against Lhotse and Kaldi.

python benchmarks/whole_job.py [--hours 20] [--formats wav flac] [--runs 3]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
from common import RATE, ROOT, kaldi_folder, print_table, run_workflow, scratch_folder, speech

from arkwright.store.records import chunk_record_paths, read_record

JOBS = 2
WORDS = ["THE", "QUICK", "HARBOUR", "OF", "EVENING", "AND", "LANTERN", "WE", "WALKED", "HOME"]


def write_corpus(folder: Path, hours: float, suffix: str) -> None:
    """A Kaldi directory of utterances of 2 to 14 s, a hundred to a speaker."""
    random, tables = np.random.default_rng(0), {"wav.scp": [], "text": [], "utt2spk": []}
    lengths = random.uniform(2, 14, round(hours * 3600 / 8))
    (folder / "audio").mkdir(parents=True)
    for number, seconds in enumerate(lengths * hours * 3600 / lengths.sum()):
        speaker = f"s{number // 100:04d}"
        key = f"{speaker}-{number:06d}"
        path = folder / "audio" / f"{key}.{suffix}"
        soundfile.write(path, speech(seconds, number), RATE)
        text = " ".join(random.choice(WORDS, round(2.5 * seconds)))
        for table, value in zip(tables.values(), (path, text, speaker), strict=True):
            table.append(f"{key} {value}\n")
    for name, lines in tables.items():
        (folder / name).write_text("".join(lines))


def arkwright(corpus: Path, work: Path) -> None:
    run_workflow(
        work, {"splits": {"train": {"sources": [{"format": "kaldi", "path": str(corpus)}]}}}
    )


def lhotse(corpus: Path, work: Path) -> None:
    script = ROOT / "benchmarks/lhotse_job.py"
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    command = [sys.executable, script, corpus, work, str(JOBS)]
    subprocess.run(command, check=True, env=environment, stderr=subprocess.DEVNULL)


def kaldi(corpus: Path, work: Path) -> None:
    """Only fbank and global CMVN, each job on its half of the corpus."""
    lines = (corpus / "wav.scp").read_text().splitlines(keepends=True)

    def run(program: str, *arguments: str) -> None:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [kaldi_folder() / program, *arguments]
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


def chunk_memory_mb(results: Path) -> float:
    return max(read_record(path).peak_memory_mb for path in chunk_record_paths(results))


def measure(folder: Path, suffix: str, hours: float, runs: int) -> list[list[str]]:
    corpus, work = folder / suffix, folder / "work"
    write_corpus(corpus, hours, suffix)
    tools = {"Arkwright": arkwright, "Lhotse": lhotse}
    if suffix == "wav" and kaldi_folder():
        tools["Kaldi, fbank and CMVN only"] = kaldi
    seconds, memory = {name: [] for name in tools}, 0.0
    for _ in range(runs):
        for name, tool in tools.items():
            work.mkdir()
            # Each tool finds the corpus in memory, and waits for nothing that another wrote.
            os.sync()
            for path in (corpus / "audio").iterdir():
                path.read_bytes()
            started = time.perf_counter()
            tool(corpus, work)
            seconds[name].append(time.perf_counter() - started)
            if tool is arkwright:
                memory = max(memory, chunk_memory_mb(work / "results"))
            shutil.rmtree(work)
    shutil.rmtree(corpus)
    ours = statistics.median(seconds["Arkwright"])
    return [
        [
            suffix.upper(),
            name,
            f"{statistics.median(times):.1f} ({min(times):.1f} to {max(times):.1f})",
            f"{statistics.median(times) / ours:.2f}",
            f"{memory:.0f}" if name == "Arkwright" else "",
        ]
        for name, times in seconds.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=20)
    parser.add_argument("--formats", nargs="+", default=["wav", "flac"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        # The kernel is compiled once per machine, as a peer's is when it is built.
        from arkwright.features import fbank

        fbank(speech(1, 0))
        rows = [
            measure(folder, kind, arguments.hours, arguments.runs) for kind in arguments.formats
        ]
    header = ["Input", "Tool", "Seconds", "Times Arkwright's", "Peak MB of a chunk job"]
    print_table(header, [row for of_format in rows for row in of_format])


if __name__ == "__main__":
    main()
