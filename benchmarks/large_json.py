"""Planning a JSON file shaped like GigaSpeech's, beside merely loading it with `json`.

python benchmarks/large_json.py [--megabytes 1000] [--with-json-load]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from common import print_table, run_workflow, scratch_folder

from arkwright.speech.plan.files import read_plans
from arkwright.store.records import gathering_record_paths, read_record

SENTENCE = "THE FISHING BOATS COME HOME BEFORE SUN GOES DOWN AND WE SIT ON A WALL <COMMA>"
WORDS = SENTENCE.split()
SUBSETS = {"{XL}": 1, "{L}": 0.25, "{M}": 0.1, "{S}": 0.025, "{XS}": 0.001}
# The published file has 8.3 million segments of 467 bytes each, in about 40,000 recordings.
SEGMENTS_PER_RECORDING = 220


def made_up_recording(number: int, rng: random.Random) -> dict:
    aid, draw = f"POD{number:010d}", rng.random()
    subsets = [name for name, share in SUBSETS.items() if draw < share]
    segments = [
        {
            "sid": f"{aid}_S{at:07d}",
            "speaker": "N/A",
            "begin_time": round(5 * at + rng.random(), 2),
            "end_time": round(5 * at + 4 + rng.random(), 2),
            "text_raw": "",
            "text_tn": " ".join(["SO", *rng.choices(WORDS, k=rng.randint(4, 22)), "<PERIOD>"]),
            "subsets": subsets,
        }
        for at in range(SEGMENTS_PER_RECORDING)
    ]
    return {"aid": aid, "path": f"audio/{aid}.opus", "subsets": subsets, "segments": segments}


def write_corpus(path: Path, megabytes: float) -> int:
    """Return the number of segments. The plan opens no audio, so the files are empty."""
    (path.parent / "audio").mkdir(parents=True)
    # Indented JSON is slow to write, so a few recordings are repeated under new ids.
    made = (made_up_recording(0, random.Random(seed)) for seed in range(100))
    margin = "\n" + " " * 8
    models = [json.dumps(it, indent=4).replace("\n", margin) for it in made]
    count = 0
    with path.open("w") as file:
        file.write('{"dataset": "GigaSpeech", "language": "EN", "audios": [')
        while file.tell() < megabytes * 1e6:
            aid = f"POD{count:010d}"
            file.write("," * bool(count) + models[count % 100].replace("POD0000000000", aid))
            (path.parent / f"audio/{aid}.opus").touch()
            count += 1
        file.write("]}\n")
    return count * SEGMENTS_PER_RECORDING


def plan(path: Path, subset: str) -> list:
    (project := path.parent.with_name(subset)).mkdir()
    source = {"format": "gigaspeech", "path": str(path), "subset": subset}
    started = time.perf_counter()
    memory = run_workflow(project, {"splits": {"train": {"sources": [source]}}}, "plan")
    seconds, results = time.perf_counter() - started, project / "results"
    records = map(read_record, gathering_record_paths(results).values())
    memory = max(memory, *(record.peak_memory_mb for record in records))
    planned = sum(chunk.size for chunk in read_plans(results)["train"].chunks)
    return [
        f"`snakemake plan`, subset {subset}",
        f"{planned:,}",
        f"{seconds:.0f}",
        f"{memory:,.0f}",
    ]


def load_whole(path: Path) -> list:
    started = time.perf_counter()
    program = "import json, sys; json.load(open(sys.argv[1]))"
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-c", program, path]).pid, 0)
    seconds = "failed" if status else f"{time.perf_counter() - started:.0f}"
    return ["`json.load` alone", "", seconds, f"{usage.ru_maxrss / 1024:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--subsets", nargs="+", default=["XL", "S"])
    parser.add_argument("--with-json-load", action="store_true", help="it needs several GB")
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        path = folder / "corpus/GigaSpeech.json"
        count = write_corpus(path, arguments.megabytes)
        rows = [plan(path, subset) for subset in arguments.subsets]
        rows += [load_whole(path)] if arguments.with_json_load else []
        title = f"{path.stat().st_size / 1e6:,.0f} MB, {count:,} segments"
        print_table([title, "Utterances", "Seconds", "Largest process, MB"], rows)


if __name__ == "__main__":
    main()
