"""Planning and gathering a large corpus of very short files, against the release.

python benchmarks/scale.py [--utterances 1000000] [--edits 2]
python benchmarks/scale.py --utterances 5000000 --made-up
"""

import argparse
import json
import os
import time
from collections import Counter
from pathlib import Path
from statistics import median

import soundfile
from common import (
    RATE,
    ROOT,
    fetch_release,
    print_table,
    run_workflow,
    scratch_folder,
    speech,
    spread,
)
from made_up_chunks import make_up_chunks

from arkwright.store.records import gathering_record_paths, read_record

TEXT = "THE FISHING BOATS COME HOME BEFORE THE SUN GOES DOWN AND WE SIT ON THE WALL TO WATCH"
PER_SPEAKER = 1000


def write_corpus(folder: Path, count: int) -> dict:
    """A speaker's files are hard links to one of 0.1 s. Return the configuration."""
    folder.mkdir()
    with (folder / "data.list").open("w") as lines:
        for number in range(count):
            speaker = f"s{number // PER_SPEAKER:05d}"
            key = f"{speaker}-{number:08d}"
            path = f"{folder}/audio/{speaker}/{key}.wav"
            if number % PER_SPEAKER == 0:
                os.makedirs(os.path.dirname(path))
                soundfile.write(original := path, speech(0.1, number), RATE)
            else:
                os.link(original, path)
            line = {"key": key, "wav": path, "txt": f"{TEXT} {number}", "speaker": speaker}
            print(json.dumps(line), file=lines)
    return {"splits": {"train": {"sources": [{"format": "jsonl", "path": lines.name}]}}}


def edit_one_transcript(corpus: Path, number: int) -> None:
    with (corpus / "data.list").open("r+b") as lines:
        lines.seek(lines.readline().index(b'"txt": "') + len(b'"txt": "'))
        lines.write(b"%03d" % number)


def gathering_records(project: Path) -> list:
    return list(map(read_record, gathering_record_paths(project / "results").values()))


def timed_run(project: Path, config: dict, home: Path) -> dict[str, float]:
    project.mkdir(exist_ok=True)
    os.sync()
    started = time.perf_counter()
    memory = run_workflow(project, config, home=home)
    wall, records, seconds = time.perf_counter() - started, gathering_records(project), Counter()
    for record in records:
        seconds["plan" if record.stage == "plan" else "gather"] += record.seconds
    return {
        "Plan, s": seconds["plan"],
        "Gathering jobs, summed, s": seconds["gather"],
        "Plan and gathering, s": seconds.total(),
        "Whole run, s": wall,
        "Largest process, MB": max(memory, *(record.peak_memory_mb for record in records)),
    }


def print_runs(title: str, runs: dict[str, list[dict]], *names: str) -> None:
    rows = []
    for name in names or runs["Arkwright"][0]:
        ours, released = ([run[name] for run in its] for its in runs.values())
        ratio = median(released) / median(ours)
        rows.append([name, spread(ours), spread(released), f"{ratio:.1f}"])
    print_table([title, *runs, "Ratio"], rows)


def against_the_release(folder: Path, count: int, edits: int) -> None:
    homes = {"Arkwright": ROOT, "The release": fetch_release(folder)}
    few, config = write_corpus(folder / "few", 4), write_corpus(folder / "corpus", count)
    for number, home in enumerate(homes.values()):
        timed_run(folder / f"compiling{number}", few, home)

    def rounds(count: int, is_edited: bool) -> dict[str, list[dict]]:
        runs = {name: [] for name in homes}
        for turn in range(count):
            if is_edited:
                edit_one_transcript(folder / "corpus", turn)
            for number, (name, home) in enumerate(homes.items()):
                runs[name].append(timed_run(folder / f"project{number}", config, home))
        return runs

    print_runs("First run", rounds(1, False))
    print_runs("One transcript edited", rounds(edits, True))
    print_runs("Nothing changed", rounds(1, False), "Whole run, s")


def with_made_up_chunks(folder: Path, count: int) -> None:
    model, project = folder / "model", folder / "project"
    timed_run(model, write_corpus(folder / "few", 4), ROOT)
    config = write_corpus(folder / "corpus", count)
    project.mkdir()
    run_workflow(project, config, "plan")
    make_up_chunks(project / "results", model / "results")
    started = time.perf_counter()
    memory = run_workflow(project, config)
    rows = [["Snakemake, after the plan", f"{time.perf_counter() - started:.0f}", f"{memory:,.0f}"]]
    for record in gathering_records(project):
        rows.append([record.step, f"{record.seconds:.0f}", f"{record.peak_memory_mb:,.0f}"])
    print_table([f"{count:,} utterances", "Seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=1_000_000)
    parser.add_argument("--edits", type=int, default=2)
    parser.add_argument("--made-up", action="store_true", help="decode nothing; no release")
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        if arguments.made_up:
            with_made_up_chunks(folder, arguments.utterances)
        else:
            against_the_release(folder, arguments.utterances, arguments.edits)


if __name__ == "__main__":
    main()
