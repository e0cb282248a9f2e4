"""Time and memory up to the first batch of parallel text, against Python lists of ids."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import one_core, print_table, run_workflow, scratch_folder

from arkwright.processes import peak_memory_mb

WORDS, BUDGET = 32_000, 4096
CONFIG = {"batch": {"max_tokens": BUDGET}}


def write_corpus(folder, pairs):
    """Sentences of about 25 words, drawn with the frequencies of natural text."""
    random = np.random.default_rng(0)
    words = np.array([f"w{number:x}" for number in range(WORDS)], object)
    with open(folder / "train.src", "w") as source, open(folder / "train.trg", "w") as target:
        for start in range(0, pairs, 10_000):
            typical = random.gamma(4, 6, min(10_000, pairs - start))
            for file in (source, target):
                lengths = np.clip(typical + random.normal(0, 2, len(typical)), 1, 95).astype(int)
                drawn = words[(WORDS ** random.random(lengths.sum())).astype(int)].tolist()
                ends = np.cumsum(lengths).tolist()
                spans = zip([0, *ends], ends, strict=False)
                file.writelines(" ".join(drawn[first:end]) + "\n" for first, end in spans)


def prepare(folder):
    splits = {"train": {"src": "train.src", "trg": "train.trg"}}
    started = time.perf_counter()
    run_workflow(folder, {"parallel": {"c": {"splits": splits}}}, "parallel")
    return time.perf_counter() - started


def prepared():
    from arkwright.loader import ParallelLoader

    return ParallelLoader("results/parallel/c/train", CONFIG)


def from_text():
    from arkwright.loader import ParallelLoader

    vocabularies = {f"{side}_vocab": f"results/parallel/c/{side}.vocab" for side in ("src", "trg")}
    return ParallelLoader.from_text(src="train.src", trg="train.trg", config=CONFIG, **vocabularies)


def python_lists():
    sides = []
    for side in ("src", "trg"):
        tokens = Path(f"results/parallel/c/{side}.vocab").read_text().split()
        ids = {token: number for number, token in enumerate(tokens)}
        with open(f"train.{side}") as file:
            sides.append([[ids.get(word, 2) for word in line.split()] for line in file])
    sources, targets = sides
    lengths = [max(len(s) + 1, len(t) + 2) for s, t in zip(sources, targets, strict=True)]
    batch = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if lengths[row] * (len(batch) + 1) > BUDGET:
            yield pad_lists([sources[one] for one in batch], [targets[one] for one in batch])
            batch = []
        batch.append(row)
    yield pad_lists([sources[one] for one in batch], [targets[one] for one in batch])


def pad_lists(sources, targets):
    def pad(rows, value):
        width = max(map(len, rows))
        return np.array([row + [value] * (width - len(row)) for row in rows])

    return {
        "src_word": pad([[*row, 1] for row in sources], 1),
        "src_pos": pad([list(range(len(row) + 1)) for row in sources], 0),
        "trg_word": pad([[0, *row] for row in targets], 1),
        "trg_pos": pad([list(range(len(row) + 1)) for row in targets], 0),
        "lbl_word": pad([[*row, 1] for row in targets], 1).reshape(-1, 1),
        "lbl_weight": pad([[1.0] * (len(row) + 1) for row in targets], 0.0).reshape(-1, 1),
    }


LOADERS = {
    "Python lists of ids": python_lists,
    "ParallelLoader, prepared": prepared,
    "ParallelLoader.from_text": from_text,
}


def measure_here(name, launched):
    one_core()
    batches = iter(LOADERS[name]())
    pairs = len(next(batches)["src_word"])
    first, megabytes = time.time(), peak_memory_mb()
    pairs += sum(len(batch["src_word"]) for batch in batches)
    print(json.dumps([first - launched, megabytes, pairs, time.time() - first]))


def compare(pairs):
    with scratch_folder() as folder:
        write_corpus(folder, pairs)
        preparation, figures = prepare(folder), {}
        for name in LOADERS:
            command = [
                sys.executable,
                Path(__file__).resolve(),
                "--measure",
                name,
                str(time.time()),
            ]
            figures[name] = json.loads(subprocess.check_output(command, cwd=folder))
    base_seconds, base_megabytes, _, _ = next(iter(figures.values()))
    rows = []
    for name, (seconds, megabytes, served, epoch) in figures.items():
        assert served == pairs, f"{name} served {served} of {pairs} pairs"
        first = f"{seconds:.2f}", f"{base_seconds / seconds:.1f}x"
        memory = f"{megabytes:.0f}", f"{base_megabytes / megabytes:.1f}x"
        rows.append([f"{pairs:,}", name, *first, *memory, f"{pairs / epoch:,.0f}"])
    return rows, [f"{pairs:,}", f"{preparation:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000, help="a tenth of it is run too")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure_here(arguments.measure[0], float(arguments.measure[1]))
        return
    results = [compare(pairs) for pairs in (arguments.pairs // 10, arguments.pairs)]
    print("Each loader has one core and a new process, whose start and imports are timed.\n")
    header = ["Pairs", "Loader", "First batch, s", "Faster", "Peak MB by then", "Smaller"]
    print_table([*header, "Then pairs/s"], [row for rows, _ in results for row in rows])
    print_table(["Pairs", "Workflow from text to prepared, -j 2, s"], [r for _, r in results])


if __name__ == "__main__":
    main()
