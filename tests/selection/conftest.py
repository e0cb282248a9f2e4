import csv

import numpy as np
import pytest
from select_support import piped
from workflow_support import WORDS, Project, noise, write_corpus, write_jsonl, write_wav

COUNT = 60


def write_sources(folder):
    """A table with repeats, faults and gaps, a second source, and a dev set that overlaps them."""
    random, rows = np.random.default_rng(0), []
    for number in range(COUNT):
        key, twin = f"u{number:02d}", number % 50
        samples = noise(twin, 0.05 if number == 7 else 0.3 + twin % 13 / 20) // (1 + twin % 4)
        write_wav(folder / f"audio/{key}.wav", samples)
        text = " ".join(np.random.default_rng(number % 45).choice(WORDS, 5))
        text = text.upper() if number >= 55 else text + " ж" * (number == 13)
        votes = "" if number % 17 == 3 else random.integers(13)
        rows.append([key, f"audio/{key}.wav", text, f"s{number % 5}" * (number % 9 > 0), votes])
    (folder / "audio/u21.wav").write_bytes(b"RIFF")
    (folder / "audio/u33.wav").unlink()
    with (folder / "train.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["key", "wav", "text", "speaker", "votes", "duration"], *([*it, 1] for it in rows)]
        )
    for number in range(3):
        write_wav(folder / f"dev/{number}.wav", noise([1, number]))
    dev = [
        {"key": "u05", "wav": "dev/0.wav", "txt": "owl", "speaker": "d"},
        {"key": "d1", "wav": "dev/1.wav", "txt": "fox", "speaker": "s4"},
        {"key": "d2", "wav": "dev/2.wav", "txt": rows[11][2].upper(), "speaker": "d"},
        {"key": "d3", "wav": "audio/u02.wav", "txt": "red", "speaker": "d"},
    ]
    write_jsonl(folder / "dev.jsonl", dev)
    return [{"format": "table", "path": "train.csv"}, write_corpus(folder, "more", 6)]


@pytest.fixture(scope="session")
def measured(tmp_path_factory):
    """A project whose training split is measured, and whole. Do not change it."""
    project = Project(tmp_path_factory.mktemp("selection"))
    train = {"sources": write_sources(project.folder), "speed_perturb": [0.9, 1]}
    dev = {"sources": [{"format": "jsonl", "path": "dev.jsonl"}]}
    pilot = piped(project.folder, {"where": "key > 'k2'", "share": 0.05})
    splits = {"train": train | {"select": {"measure": True}}, "dev": dev, "pilot": pilot}
    project.configure(
        {"splits": splits, "chunks": {"utterances": 30}, "filter": {"max_rejected": 1}}
    )
    project.run(*(f"results/{it}/manifest.parquet" for it in splits))
    return project
