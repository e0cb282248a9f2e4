"""The README's example as it is printed, and the other uses of a real recogniser."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from workflow_support import ROOT, Project, read_jsonl, read_manifest

from arkwright.loader import SpeechLoader
from arkwright.recognition.compare import error_rate

pytestmark = pytest.mark.models
RATE = 16000
UNSPOKEN = "Nobody read this sentence about the eleven purple giraffes."


@pytest.fixture(scope="module")
def sentences():
    """Samples and text."""
    (listing,) = ROOT.glob("demo/librispeech/train/101/*/*.trans.txt")
    lines = (line.split(" ", 1) for line in listing.read_text().splitlines())
    return [
        (soundfile.read(listing.with_name(f"{key}.flac"))[0], f"{text.capitalize()}.")
        for key, text in lines
    ]


def write_joined(path, sentences, pause):
    path.parent.mkdir(exist_ok=True)
    padded = [np.pad(samples, round(pause / 2 * RATE)) for samples, _ in sentences]
    soundfile.write(path, np.concatenate(padded), RATE)


def test_the_readme_turns_an_audiobook_into_shards(tmp_path, sentences):
    write_joined(tmp_path / "books/chapter1.mp3", sentences[:5], pause=1)
    texts = [text for _, text in sentences[1:5]]
    (tmp_path / "books/chapter1.txt").write_text("\n".join([*texts[:2], UNSPOKEN, *texts[2:]]))
    section = (ROOT / "README.md").read_text().partition("## From audiobooks to shards")[2]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    done = subprocess.run(["bash", "-ec", script], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    assert "speech_without_text" in done.stdout
    train = tmp_path / "audiobooks/results/train"
    manifest = read_manifest(train)
    assert " ".join(row["text"] for row in manifest.values()) == " ".join(texts)
    assert all(row["asr_cer"] < 0.25 for row in manifest.values())
    assert UNSPOKEN in [it["text"] for it in read_jsonl(train / "rejects.jsonl")]
    keys = [key for batch in SpeechLoader(str(train / "shards.list")) for key in batch["keys"]]
    assert sorted(keys) == list(manifest)


def test_whisper_labels_speech_and_select_drops_what_check_finds(tmp_path, sentences):
    write_joined(tmp_path / "radio/news.flac", sentences[:2], pause=3)
    for name, (_, text) in {"right": sentences[2], "swapped": sentences[3]}.items():
        write_joined(tmp_path / f"clips/{name}.wav", sentences[2:3], pause=0)
        (tmp_path / f"clips/{name}.txt").write_text(text)
    sources = [
        {"format": "folder", "path": "radio", "segment": {"by": "voice"}, "transcribe": True},
        {"format": "folder", "path": "clips", "check": True},
    ]
    train = {"sources": sources, "select": {"where": "asr_cer IS NULL OR asr_cer < 0.3"}}
    recogniser = {"model": "openai/whisper-tiny", "language": "en"}
    project = Project(tmp_path, {"recogniser": recogniser, "splits": {"train": train}})
    project.run("lists")
    *labelled, checked = read_manifest(project.results / "train").values()
    assert checked["key"] == "right"
    for row, (_, text) in zip(labelled, sentences[:2], strict=True):
        assert row["text_origin"] == "model" and error_rate(text, row["text"]) < 0.25
