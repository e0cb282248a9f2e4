"""Recordings with subtitles, from `init` to the samples."""

import io
from pathlib import Path

import av
import numpy as np
import yaml
from workflow_support import Project, noise, read_jsonl, read_manifest, write_wav

import arkwright
from arkwright.cli.main import main

RATE = 16000
CUES = """1
00:00:01,000 --> 00:00:02,000
<i>One</i>

2
00:00:02,000 --> 00:00:02,500
[music]

3
00:00:02,500 --> 00:00:06,000
ANN: Two
"""


def video(samples):
    """Its lossless sound begins half a second after its picture."""
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        sound = container.add_stream("flac", RATE, layout="mono")
        picture = container.add_stream("mpeg4", 10, width=16, height=16)
        black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
        container.mux(picture.encode(black) + picture.encode(None))
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = RATE, RATE // 2
        container.mux(sound.encode(frame) + sound.encode(None))
    return file.getvalue()


def test_each_cue_gives_its_own_samples_or_a_reject(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    film, talk = noise(0, 3.5), noise(1, 4)
    write_wav(Path("talks/a talk.wav"), talk)
    Path("talks/film.mkv").write_bytes(video(film))
    Path("talks/film.en.srt").write_bytes(CUES.encode())
    subtitles = Path("talks/a talk.vtt")
    subtitles.write_bytes(b"WEBVTT\n\n00:00.500 --> 00:01.500\n<v Bob>Three\n")
    main(["init", ".", "--from", "talks"])
    splits = yaml.safe_load(Path("config/config.yaml").read_bytes())["splits"]
    assert splits == {"train": {"sources": [{"format": "timed", "path": "talks"}]}}

    project = Project(tmp_path, {"splits": splits})
    project.run("shards")
    expected = {
        "film-00001000-00002000": ("one", film[8000:24000]),
        "ANN-film-00002500-00006000": ("two", film[32000:]),
        "Bob-a_talk-00000500-00001500": ("three", talk[8000:24000]),
    }
    rows = read_manifest(project.results / "train")
    train = arkwright.open_results("results")["train"]
    assert rows.keys() == expected.keys()
    for key, (text, samples) in expected.items():
        assert rows[key]["text"].lower() == text
        assert np.array_equal(train.audio(key), samples), key
    (reject,) = read_jsonl(project.results / "train/rejects.jsonl")
    assert (reject["reason"], reject["source"]) == ("no_speech", "talks/film.en.srt:6")

    subtitles.write_bytes(subtitles.read_bytes().replace(b"Three", b"Mended"))
    project.run("shards")
    rows = read_manifest(project.results / "train")
    assert rows["Bob-a_talk-00000500-00001500"]["text"].lower() == "mended"
