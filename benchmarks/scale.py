"""How planning and gathering grow with the corpus: the whole workflow on many very short files.

python benchmarks/scale.py [--utterances 100000 1000000] [--rounds 3]
"""

import argparse
import json
import os
import time
from collections import Counter
from pathlib import Path
from statistics import median

import soundfile
from common import RATE, print_table, run_workflow, scratch_folder, speech

from arkwright.store.inventory import take_inventory
from arkwright.store.names import RECORD_SUFFIX

TEXT = "THE FISHING BOATS COME HOME BEFORE THE SUN GOES DOWN AND WE SIT ON THE WALL TO WATCH"
PER_SPEAKER = 1000
CONFIG = {"splits": {"train": {"sources": [{"format": "jsonl", "path": "data.list"}]}}}
# A run on the small corpus is over so soon that it shows only one moment of the machine's speed.
SMALL_RUNS_A_ROUND = 3


def write_corpus(folder: Path, count: int) -> None:
    """A speaker's files are hard links to one of 0.1 s."""
    with (folder / "data.list").open("w") as lines:
        for number in range(count):
            speaker = f"s{number // PER_SPEAKER:05d}"
            key = f"{speaker}-{number:08d}"
            path = folder / "audio" / speaker / f"{key}.wav"
            if number % PER_SPEAKER == 0:
                path.parent.mkdir(parents=True)
                soundfile.write(original := path, speech(0.1, number), RATE)
            else:
                os.link(original, path)
            line = {"key": key, "wav": str(path), "txt": f"{TEXT} {number}", "speaker": speaker}
            print(json.dumps(line), file=lines)


def timed_run(folder: Path) -> tuple[float, float]:
    """Wall seconds, and the MB of the largest process."""
    started = time.perf_counter()
    memory = run_workflow(folder, CONFIG)
    return time.perf_counter() - started, memory


def job_seconds(folder: Path) -> Counter:
    seconds = Counter()
    for path, record in take_inventory(folder / "results").records.items():
        kind = "plan" if record.stage == "plan" else "gather"
        seconds["chunks" if path.suffix == RECORD_SUFFIX else kind] += record.seconds
    return seconds


def first_run(folder: Path, count: int) -> dict[str, float]:
    folder.mkdir()
    write_corpus(folder, count)
    wall, memory = timed_run(folder)
    seconds, results = job_seconds(folder), folder / "results"
    files = [path for path in results.rglob("*") if path.is_file()]
    others = [path for path in files if path.suffix not in (".tar", ".ark")]
    return {
        "Plan, s": seconds["plan"],
        "Chunk jobs, summed, s": seconds["chunks"],
        "Gathering jobs, summed, s": seconds["gather"],
        "Whole run, s": wall,
        "Unchanged rerun, s": timed_run(folder)[0],
        "Largest process, MB": memory,
        "Chunks": sum(path.match(f"shards/*{RECORD_SUFFIX}") for path in files),
        "Files in the results": len(files),
        "Results without tars and arks, MB": sum(path.stat().st_size for path in others) / 1e6,
        "Report, MB": (results / "report.html").stat().st_size / 1e6,
    }


def run_after_an_edit(folder: Path, number: int) -> dict[str, float]:
    """Changing one transcript redoes the whole plan and all the gathering, but only one chunk."""
    with (folder / "data.list").open("r+b") as lines:
        lines.seek(lines.readline().index(b'"txt": "') + len(b'"txt": "'))
        lines.write(b"%03d" % number)
    wall, memory = timed_run(folder)
    seconds = job_seconds(folder)
    return {
        "Plan, s": seconds["plan"],
        "Gathering jobs, summed, s": seconds["gather"],
        "Whole run, s": wall,
        "Unchanged rerun, s": timed_run(folder)[0],
        "Largest process, MB": memory,
    }


def print_growth(title: str, counts: list[int], small: list[dict], large: list[dict]) -> None:
    def spread(values: list[float]) -> str:
        bounds = f" ({min(values):,.1f} to {max(values):,.1f})" if len(values) > 1 else ""
        return f"{median(values):,.1f}{bounds}"

    rows = []
    for name in small[0]:
        few, many = ([run[name] for run in runs] for runs in (small, large))
        rows.append([name, spread(few), spread(many), f"{median(many) / median(few):.1f}"])
    print_table([title, *(f"{count:,}" for count in counts), "Growth"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    counts = arguments.utterances
    with scratch_folder() as folder:
        small, large = folder / "small", folder / "large"
        firsts = [first_run(small, counts[0])], [first_run(large, counts[1])]
        print_growth("First run", counts, *firsts)
        runs = {small: [], large: []}
        for project in ([small] * SMALL_RUNS_A_ROUND + [large]) * arguments.rounds:
            runs[project].append(run_after_an_edit(project, len(runs[project])))
        if arguments.rounds:
            print_growth("After an edit", counts, runs[small], runs[large])


if __name__ == "__main__":
    main()
