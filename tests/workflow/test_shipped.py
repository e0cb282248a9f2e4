"""From corpora as they are shipped, through `init`'s settings, to features."""

import pytest
from corpora.shipped_support import (
    cut,
    emilia_tar,
    fleurs_row,
    nemo_line,
    recordings,
    segment,
    sound,
    supervision,
    tar,
)
from workflow_support import Project, read_jsonl, read_manifest, write_jsonl

from arkwright.corpora.detect import survey


def test_packed_corpora_run_without_loose_copies(tmp_path):
    files = {
        "giga/GigaSpeech.json": recordings(
            a=[segment("giga", "XL"), segment("hush", "XL", text="<SIL>", begin=1.5, end=2)]
        ).encode(),
        "giga/audio/a.opus": sound(2, "OGG", "OPUS"),
        "fleurs/train.tsv": fleurs_row(1).encode(),
        "fleurs/audio/train.tar.gz": tar({"train/1.wav": sound(1, subtype="FLOAT")}, "gz"),
        "emilia/EN-B000000.tar": emilia_tar("EN_S0_W1", audio=sound(1, "MP3", rate=24000)),
        "shar/recording.000000.tar": tar({"shar.original": sound(2, "FLAC")}),
        "nemo/audio_0.tar.gz": tar({"n.wav": sound(3)}, "gz"),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    write_jsonl(tmp_path / "shar/cuts.000000.jsonl", [cut("shar", supervision("a", 0.5, 1))])
    line = nemo_line("n-sub1.wav", offset=2, duration=1, key="nemo")
    write_jsonl(tmp_path / "nemo/tarred_audio_manifest.json", [line])
    found = [survey(tmp_path / name) for name in ("giga", "fleurs", "emilia", "shar", "nemo")]
    assert all(it.is_packed for it in found)
    sources = [source for it in found for source in it.splits["train"]["sources"]]
    config = {"splits": {"train": {"sources": sources}}, "raw_lists": False}
    project = Project(tmp_path / "project", config)
    project.run("features")
    rows = read_manifest(project.results / "train")
    assert {key: row["duration"] for key, row in rows.items()} == pytest.approx(
        dict.fromkeys(["1", "EN_S0_W1", "giga", "nemo", "shar"], 1), abs=0.001
    )
    [reject] = read_jsonl(project.results / "train/rejects.jsonl")
    assert (reject["key"], reject["reason"]) == ("hush", "no_speech")
    assert not list(project.results.rglob("*.wav"))
