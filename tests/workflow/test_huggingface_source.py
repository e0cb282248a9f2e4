"""Audio that is read in place from Parquet, through the whole workflow."""

import io
import random
import shlex
import subprocess
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hub_support import encoded, write_table
from workflow_support import Project, noise, read_jsonl, read_manifest, read_table

import arkwright
from arkwright.audio import cells
from arkwright.audio.decode import decode_bytes
from arkwright.audio.source import AudioSource
from arkwright.audio.table_file import ParquetTable
from arkwright.cli.main import main
from arkwright.corpora.utterance import Utterance
from arkwright.speech.chunk.decode import ChunkDecoder
from arkwright.speech.plan.shelf import Shelf

GROUP = 4
KEYS = [f"u{it:02d}" for it in random.Random(0).sample(range(16), 16)]
CLIPS = {key: noise(number) for number, key in enumerate(KEYS)}
BAD = KEYS[5]


def write_file(folder, number, text="a b"):
    rows = [
        {"audio": {"bytes": b"junk" if key == BAD else encoded(CLIPS[key]), "path": f"{key}.flac"}}
        | {"text": text, "votes": 3}
        for key in KEYS[8 * number :][:8]
    ]
    write_table(folder / f"d/data/train-0000{number}-of-00002.parquet", rows, group=GROUP)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Without shards or copies, all that wants audio has to go back to the tables."""
    folder = tmp_path_factory.mktemp("hub")
    write_file(folder, 0)
    write_file(folder, 1)
    config = {
        "splits": {"train": {"sources": [{"format": "huggingface", "path": "d"}]}},
        "chunks": {"utterances": 2},
        "shards": {"enabled": False},
        "raw_lists": False,
        "filter": {"max_rejected": 0.1},
        "export": {"audio": {}},
    }
    project = Project(folder, config)
    project.run("features", "export")
    return project


def test_every_row_is_accounted_for(project):
    manifest = read_manifest(project.results / "train")
    assert manifest.keys() == CLIPS.keys() - {BAD}
    assert manifest[KEYS[9]]["recording"].endswith("/d/data/train-00001-of-00002.parquet#2")
    [reject] = read_jsonl(project.results / "train/rejects.jsonl")
    assert (reject["key"], reject["source"]) == (BAD, "d/data/train-00000-of-00002.parquet#6")
    assert not list(project.results.glob("store/audio/*/*.wav"))


def test_all_that_opens_the_source_gets_its_samples(project, tmp_path):
    key, results = KEYS[10], project.results
    assert np.array_equal(arkwright.open_results(results)["train"].audio(key), CLIPS[key])
    main(["show", str(results), key, "--wav", str(tmp_path / "shown.wav")])
    command = shlex.split(read_table(results / "train/wav.scp")[key])[:-1]
    [exported] = (results / "export/audio/train").rglob(f"{key}.*")
    shown = (tmp_path / "shown.wav").read_bytes()
    for data in (shown, subprocess.check_output(command), exported.read_bytes()):
        assert np.array_equal(decode_bytes(data).samples, CLIPS[key])


def test_a_loader_reads_the_features(project):
    train = arkwright.open_results(project.results)["train"]
    loader = train.loader(source="feats.scp", tokenizer=None)
    assert sorted(key for batch in loader for key in batch["keys"]) == sorted({*KEYS} - {BAD})


def test_each_row_group_is_read_once(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    cells._cursor.forget()
    passes, batches = [], ParquetTable.batches
    monkeypatch.setattr(ParquetTable, "batches", lambda *it: passes.append(it[1]) or batches(*it))
    chunks = {it.name.partition("-")[0] for it in project.results.glob("store/features/*.record")}
    job = SimpleNamespace(root=project.results)
    decoded = [it for audio in chunks for it in ChunkDecoder(job, audio).utterances()]
    assert len(chunks) > 1 and len(decoded) == 15
    assert sorted(passes) == [0, 0, 1, 1]


def test_a_changed_file_redoes_only_its_own_chunks(project):
    chunks = len(list(project.results.glob("store/features/*.record")))
    write_file(project.folder, 1, "b c")
    assert 0 < project.run("features").jobs["extract"] < chunks
    assert read_manifest(project.results / "train")[KEYS[9]]["text"].lower() == "b c"


@pytest.mark.parametrize("seed", range(10))
def test_the_plan_keeps_a_row_group_together_and_in_order(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("arkwright.speech.plan.row_groups._MOST_ROWS", 10)
    draw, path = random.Random(seed), str(tmp_path / "t.parquet")
    write_table(path, [{"audio": b""}] * 40, group=(size := draw.choice([1, 4, 10, 20])))
    sources = [AudioSource.in_cell(path, draw.randint(1, 40), 0) for _ in range(50)]
    sources += [AudioSource(f"{it}.wav") for it in range(5)]
    draw.shuffle(sources)
    shelf = Shelf(io.BytesIO())
    for part in (sources[:20], sources[20:]):
        utterances = [Utterance(str(draw.random()), it, "", None, "") for it in part]
        shelf.add(utterances, [it.location for it in part], ["0"] * len(part))
    numbers, bounds = shelf.order()
    units = [[sources[it] for it in numbers[start:end]] for start, end in pairwise(bounds)]
    expected = {}
    for it in sorted(sources, key=lambda it: it.offset):
        expected.setdefault((it.location, (it.offset - 1) // min(size, 10)), []).append(it)
    assert sorted(units) == sorted(expected.values())
