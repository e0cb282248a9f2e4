"""Write pinned.tar.xz and config_keys.txt with a checkout of release 0.1.0.

    python tests/release/make_pinned.py CHECKOUT

They stand for what users have on their disks, so never make them with later code.
"""

import io
import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pinned
import soundfile
import yaml
from pinned import PLACE, WITH_SHARDS, WITHOUT_SHARDS

SOURCE_TIME = 1_700_000_000_123_456_789
ENGLISH = ["red", "green", "blue", "fox", "owl", "runs", "sleeps", "today"]
GERMAN = ["rot", "grün", "blau", "Fuchs", "Eule", "läuft", "schläft", "heute"]
SEGMENTS = {"format": "kaldi", "path": "corpus/dev"}
CONFIGS = {
    WITH_SHARDS: {
        "seed": 3,
        "splits": {
            "train": {
                "sources": [{"format": "jsonl", "path": "corpus/train.jsonl"}],
                "speed_perturb": [0.9, 1.0, 1.1],
            },
            "dev": {"sources": [SEGMENTS]},
        },
        "text": {"normalize": ["upper"]},
        "filter": {"max_rejected": 0.2},
        "chunks": {"utterances": 3},
        "shards": {"utterances": 6},
        "features": {"num_mel_bins": 12},
        "cmvn": {"modes": ["global", "speaker", "utterance"]},
        "vocab": {"type": "bpe", "size": 30},
        "egs": {
            "splits": ["train"],
            "min_frames": 8,
            "max_frames": 12,
            "repeats": 1,
            "min_archives": 2,
            "diagnostic_archives": 1,
        },
        "parallel": {
            "ende": {
                "splits": {
                    "train": {"src": "corpus/train.en", "trg": "corpus/train.de"},
                    "dev": {"tsv": "corpus/dev.tsv"},
                },
                "filter": {"drop_duplicates": True},
                "chunk_pairs": 12,
            }
        },
    },
    WITHOUT_SHARDS: {
        "splits": {
            "train": {
                "sources": [{"format": "jsonl", "path": "corpus/few.jsonl"}, SEGMENTS],
                "speed_perturb": [1.0, 1.1],
            }
        },
        "shards": {"enabled": False},
        "features": {"type": "mfcc", "compress": True},
    },
}


def write_corpus(folder):
    random = np.random.default_rng(0)

    def record(name, seconds, rate=16000, channels=1):
        """Quiet noise, which compresses well and leaves no filter near zero."""
        samples = random.integers(-8, 8, (round(seconds * rate), channels), np.int16)
        soundfile.write(folder / name, samples, rate)
        return name

    def write(name, lines):
        (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())

    def sentence():
        chosen = random.integers(0, len(ENGLISH), random.integers(2, 6))
        return [" ".join(words[i] for i in chosen) for words in (ENGLISH, GERMAN)]

    (folder / "dev").mkdir(parents=True)
    entries = [
        {"key": "007", "wav": record("007.wav", 0.2), "txt": "NA"},
        {"key": "ann-both.1", "wav": record("both.wav", 0.2, channels=2), "speaker": "ann"},
        {"key": "ann-left", "wav": "both.wav", "channel": 0, "speaker": "ann"},
        {"key": "bob-风", "wav": record("风.flac", 0.2, 8000), "txt": "北风 owl", "speaker": "bob"},
        {"key": "bob-short", "wav": record("short.wav", 0.05), "speaker": "bob"},
        {"key": "bob-lost", "wav": "lost.wav", "speaker": "bob"},
    ]
    fields = {"task": "<TRANSCRIBE>", "lang": "en", "gender": "f", "emotion": "calm", "votes": 2}
    for number, speaker in enumerate(["ann", "ann", "bob", "cy", "cy", "cy"]):
        key = f"{speaker}-{number}"
        entry = {"key": key, "wav": record(f"{key}.wav", 0.15 + number / 70), "speaker": speaker}
        entries.append(entry | (fields if speaker == "cy" else {}))
    lines = [json.dumps({"txt": sentence()[0]} | entry) for entry in entries]
    write("train.jsonl", lines)
    write("few.jsonl", lines[:5])
    write("dev/wav.scp", [f"talk corpus/{record('dev/talk.flac', 0.5)}"])
    write("dev/segments", ["dee-1 talk 0.02 0.2", "dee-2 talk 0.25 -1"])
    write("dev/text", ["dee-1 green owl fox runs red blue", "dee-2 quiet"])
    write("dev/utt2spk", ["dee-1 dee", "dee-2 dee"])
    pairs = [sentence() for _ in range(24)]
    write("train.en", [source for source, _ in [*pairs, pairs[0]]])
    write("train.de", [target for _, target in [*pairs, pairs[0]]])
    write("dev.tsv", ["the owl\tdie Eule", "a fox runs\tein Fuchs läuft"])
    for number, path in enumerate(sorted(folder.rglob("*"))):
        os.utime(path, ns=(SOURCE_TIME + number,) * 2)


def make_project(folder, config):
    python = pinned.ENVIRONMENT / "bin/python"
    pinned.run(PLACE, "-m", "arkwright", "init", folder, python=python)
    for unused in ("demo", "config"):
        shutil.rmtree(folder / unused)
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    write_corpus(folder / "corpus")
    pinned.run(folder, "-m", "snakemake", "-j2", python=python)
    # Snakemake's log and the note on its lock name the host.
    for unused in ("log", "arkwright"):
        shutil.rmtree(folder / ".snakemake" / unused)


def save_state(name):
    loader = pinned.make_loader(name)
    loader.set_epoch(2)
    batches = iter(loader)
    next(batches)
    return {"state": loader.state_dict(), "batches": list(map(pinned.plain, batches))}


def pack(paths):
    """Results are moved back in time together, so that they lie in nobody's future."""
    times = {path: path.lstat().st_mtime_ns for path in paths}
    shift = max(times.values()) - SOURCE_TIME - 3600 * 10**9
    with tarfile.open(pinned.ARCHIVE, "w:xz", format=tarfile.PAX_FORMAT, preset=9) as tar:
        for path, time in times.items():
            time -= 0 if "corpus" in path.parts else shift
            member = tar.gettarinfo(path, str(path.relative_to(PLACE)))
            member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
            member.mtime = time // 10**9
            member.pax_headers["mtime"] = f"{member.mtime}.{time % 10**9:09}"
            tar.addfile(member, io.BytesIO(path.read_bytes()) if member.isfile() else None)


def main(checkout):
    copy = PLACE / "checkout"
    shutil.copytree(checkout, copy, ignore=shutil.ignore_patterns(".*", "results", "tests"))
    os.environ["PYTHONPATH"] = str(copy / "src")
    sys.path.insert(0, str(copy / "src"))
    for folder, config in CONFIGS.items():
        make_project(folder, config)
    shutil.copy(WITH_SHARDS / "results/train/shards.list", WITH_SHARDS / "shards-alone.list")
    saved = {name: save_state(name) for name in pinned.LOADERS} | {"egs": pinned.examples()}
    pinned.SAVED.write_text(json.dumps(saved))

    paths = [pinned.SAVED, *sorted(path for folder in CONFIGS for path in folder.rglob("*"))]
    private = [sys.prefix, str(checkout), str(pinned.HERE)]
    for path in filter(Path.is_file, paths):
        assert not [word for word in private if word.encode() in path.read_bytes()], path
    pack(paths)
    schema = json.loads((copy / "workflow/schemas/config.schema.json").read_bytes())
    pinned.CONFIG_KEYS.write_text("\n".join(sorted(set(pinned.config_facts(schema)))) + "\n")


if __name__ == "__main__":
    with pinned.empty_place():
        main(Path(sys.argv[1]).resolve())
