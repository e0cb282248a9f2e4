"""Each format that reads audio in place, compressed on disk and in a folder at a URL."""

import gzip
import json
from pathlib import Path

from corpora.shipped_support import cut, emilia_tar, fleurs_row, nemo_line, supervision, tar
from hub_support import write_table
from remote_support import QUICK, wav
from workflow_support import Project, noise

import arkwright

SEEDS = {"EN_S0_W1": 0, "shar": 1, "nemo": 2, "3": 3, "row": 4}


def test_the_audio_is_the_same_and_a_node_needs_no_storage(write):
    shar = json.dumps(cut("shar", supervision("shar", duration=0.3), duration=0.3))
    row = {"id": "row", "text": "hi", "audio": {"bytes": wav(4), "path": "row.wav"}}
    write_table("c/huggingface/data/train-00000-of-00001.parquet", [row])
    write(
        {
            "c/emilia/EN-B000000.tar.gz": gzip.compress(emilia_tar("EN_S0_W1", audio=wav(0))),
            "c/shar/cuts.000000.jsonl.gz": gzip.compress(shar.encode()),
            "c/shar/recording.000000.tar.xz": tar({"shar.wav": wav(1)}, "xz"),
            "c/nemo/sharded_manifests/manifest_0.json": [nemo_line("nemo.wav")],
            "c/nemo/audio_0.tar.bz2": tar({"nemo.wav": wav(2)}, "bz2"),
            "c/fleurs/dev.tsv": fleurs_row(3),
            "c/fleurs/audio/dev.tar.gz": tar({"dev/3.wav": wav(3)}, "gz"),
        }
    )
    folders = sorted(Path("c").absolute().iterdir())
    write({f"{folder}/not needed.txt": "" for folder in folders})
    splits = {
        name: {"sources": [{"format": it.name, "path": spell(it)} for it in folders]}
        for name, spell in {"train": Path.as_uri, "dev": str}.items()
    }
    project = Project(Path.cwd(), QUICK | {"splits": splits})
    jobs = project.run("shards").jobs
    assert (jobs["fetch"], jobs["decompress"]) == (8, 8)
    for name in splits:
        split = arkwright.open_results(project.results)[name]
        assert len(split) == len(SEEDS)
        for key, seed in SEEDS.items():
            assert (split.audio(key) == noise(seed, 0.3)).all(), (name, key)

    # As a cluster's executor starts a job.
    Path("c").rename("unreachable")
    job = ("--target-jobs", "write_manifest:split=train", "--allowed-rules", "write_manifest")
    assert project.run(*job, "--force", "--mode", "remote").jobs == {"write_manifest": 1}
