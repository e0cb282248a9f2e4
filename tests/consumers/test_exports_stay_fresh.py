"""Exports through a project's life: edits, damage, removals. Each step is a real run."""

import shutil

import pytest
from workflow_support import Project, read_jsonl, read_table, write_corpus, write_jsonl

from arkwright.cli.main import main

pytestmark = pytest.mark.consumers
EXPORT = {"audio": {}, "nemo": {"ranks": 2}, "huggingface": {}}


def contents(results):
    files = (path for path in (results / "export").rglob("*") if path.is_file())
    place = f"{results}/".encode()
    return {str(it.relative_to(results)): it.read_bytes().replace(place, b"") for it in files}


def copies(outcome):
    return sorted(it.split("-")[1] for it in outcome.records if "/store/export/" in it)


def texts_as_loaded(project):
    """Always through the same cache, which must not serve an earlier export."""
    from datasets import load_dataset

    folder, cache = project.results / "export/huggingface", project.folder / "cache"
    return list(load_dataset(str(folder), split="train", cache_dir=str(cache))["text"])


def test_exports_follow_every_change(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    splits = {
        "train": {"sources": [write_corpus(tmp_path, "a", 8)]},
        "dev": {"sources": [write_corpus(tmp_path, "b", 2, seed=1)]},
    }
    project = Project(tmp_path, {"splits": splits, "chunks": {"utterances": 4}, "export": EXPORT})
    results, export = project.results, project.results / "export"
    assert copies(project.run("export")).count("audio") > 2
    assert not list(results.glob("store/export/*-nemo-*.files"))  # NeMo reads these sources
    assert not project.run("export").jobs
    assert "mended" not in texts_as_loaded(project)

    lines = read_jsonl(tmp_path / "a.jsonl")
    lines[0]["txt"] = "mended"
    write_jsonl(tmp_path / "a.jsonl", lines)
    assert copies(project.run("export")) == ["huggingface"]
    assert "mended" in texts_as_loaded(project)
    for name in ("audio/train/metadata.csv", "nemo/train.jsonl"):
        assert "mended" in (export / name).read_text()

    whole = contents(results)
    (export / "nemo/tarred/train/audio_1.tar").unlink()
    (export / "huggingface/README.md").write_text("mine")
    with (export / "audio/train/a0-000.wav").open("r+b") as file:
        file.write(b"same size")
    assert main(["verify", str(results)]) == 1
    told = capsys.readouterr().out
    assert all(name in told for name in ("audio_1.tar is missing", "README.md has", "a0-000.wav"))
    assert copies(project.run("export")) == ["audio"]
    assert contents(results) == whole

    (export / "audio/train/notes.txt").write_text("mine")
    write_jsonl(tmp_path / "a.jsonl", lines[1:])
    project.configure(splits={"train": splits["train"]})
    project.run("export")
    assert lines[0]["key"] not in read_table(export / "audio/train/wav.scp")
    assert not main(["clean", str(results), "--delete"])
    assert "store/export/" in capsys.readouterr().out
    assert main(["verify", str(results)]) == 0
    project.run("export", "-j1", "--config", "output=fresh", "shards={enabled: false}")
    fresh = contents(tmp_path / "fresh")
    assert contents(results) == fresh | {"export/audio/train/notes.txt": b"mine"}

    shutil.rmtree(results / "store")
    project.configure(export={})
    assert "nothing to export" in project.fail("export")
    project.run("results/train/rejects.jsonl")
    assert contents(results) == {"export/audio/train/notes.txt": b"mine"}
    assert [path.name for path in export.iterdir()] == ["audio"]
