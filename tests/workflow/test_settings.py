"""Settings other than the defaults, through the real workflow."""

import hashlib
import io
import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import kaldiio
import numpy as np
import pytest
import soundfile
from tolerance import assert_features_close
from workflow_support import (
    Project,
    noise,
    read_jsonl,
    read_manifest,
    read_table,
    write_corpus,
    write_jsonl,
    write_wav,
)

from arkwright.cli.main import main
from arkwright.features import fbank, mfcc


def load(scp):
    return dict(kaldiio.load_scp(str(scp)))


def members(folder):
    found = {}
    for path in (folder / "shards.list").read_text().splitlines():
        with tarfile.open(path) as tar:
            found |= {member.name: tar.extractfile(member).read() for member in tar}
    return found


def test_features_are_the_same_with_any_shards_or_none(tmp_path, kaldi):
    write_wav(tmp_path / "data/plain.wav", noise(0))
    write_wav(tmp_path / "data/it's $tereo.wav", noise(1, 0.8).reshape(-1, 2), rate=22050)
    split = {"sources": [{"format": "folder", "path": "data"}], "speed_perturb": [1.0, 1.1]}
    arks = set()
    for name in ("wav", "flac", "opus", "none"):
        shards = {"enabled": False} if name == "none" else {"codec": name}
        project = Project(tmp_path, {"splits": {"train": split}, "shards": shards, "output": name})
        assert ("pack" in project.run("features").jobs) == (name != "none")
        folder = tmp_path / name / "train"
        arks |= {path.read_bytes() for path in (tmp_path / name).glob("store/features/*.ark")}
        options = ["--dither=0", "--num-mel-bins=80", f"scp:{folder}/wav.scp", "ark:-"]
        theirs = dict(kaldiio.load_ark(io.BytesIO(kaldi("compute-fbank-feats", *options))))
        assert list(theirs) == list(read_manifest(folder))
        ours = load(folder / "feats.scp")
        assert_features_close(np.vstack(list(ours.values())), np.vstack(list(theirs.values())))
        if name == "none":
            assert not (folder / "shards.list").exists()
            assert str(tmp_path / "data/plain.wav") in read_table(folder / "wav.scp").values()
        else:
            audio = [data for member, data in members(folder).items() if member.endswith(name)]
            lengths = [row["num_samples"] for row in read_manifest(folder).values()]
            assert sorted(len(soundfile.read(io.BytesIO(a))[0]) for a in audio) == sorted(lengths)
    assert len(arks) == 1


def test_compressed_mfcc_and_statistics_by_utterance_then_each_stage_off(tmp_path, kaldi):
    config = {
        "splits": {"train": {"sources": [write_corpus(tmp_path, "a", 4)]}},
        "features": {"type": "mfcc", "compress": True},
        "cmvn": {"modes": ["global", "speaker", "utterance"]},
    }
    project, folder = Project(tmp_path, config), tmp_path / "results/train"
    project.run()
    exact = {key: mfcc(samples) for key, (_, samples) in load(folder / "wav.scp").items()}
    kaldiio.save_ark(str(tmp_path / "exact.ark"), exact)
    compress = ["--compress", "--compression-method=2", f"ark:{tmp_path}/exact.ark", "ark:-"]
    theirs = kaldi("copy-feats", "ark:-", "ark:-", input=kaldi("copy-feats", *compress))
    assert kaldi("copy-feats", f"scp:{folder}/feats.scp", "ark:-") == theirs
    for key, statistics in load(folder / "cmvn_utt.scp").items():
        sums = [*exact[key].sum(axis=0, dtype=np.float64), len(exact[key])]
        np.testing.assert_allclose(statistics[0], sums, rtol=1e-9)
    statistics = (project.results / "cmvn/global_cmvn").read_bytes()

    project.configure(features={"type": "mfcc", "enabled": False}, cmvn={"modes": ["global"]})
    project.run()
    assert (project.results / "cmvn/global_cmvn").read_bytes() == statistics
    main(["clean", str(project.results), "--delete"])
    assert not [*project.results.rglob("*.ark"), *folder.glob("*feats*"), *folder.glob("cmvn*")]

    project.configure(shards={"enabled": False}, cmvn={"modes": []})
    assert project.run().jobs.keys() & {"measure", "pack", "extract"} == {"measure"}
    assert len(read_jsonl(folder / "data.list")) == 4
    assert not [*project.results.glob("cmvn/*"), *folder.glob("shards.list")]
    assert main(["verify", str(project.results)]) == 0


def test_metadata_travels_in_osums_layout_and_transcripts_are_optional(tmp_path):
    for name in ("one", "two", "plain", "voices/ann/x"):
        write_wav(tmp_path / f"{name}.wav", noise(len(name), 0.5))
    fields = {
        "task": "<TRANSCRIBE> <EMOTION>",
        "speaker": "说话人",
        "emotion": "高兴",
        "gender": "f",
    }
    extra = {"speech_token": [12, 4000], "note": "café"}
    write_jsonl(
        tmp_path / "osum.jsonl",
        [
            {
                "key": "one",
                "wav": "one.wav",
                "txt": "你好",
                **fields,
                "extra": extra | {"duration": 9},
            },
            {"key": "two", "wav": "two.wav", "txt": "好", "speech_token": [300], "age": 30},
        ],
    )
    plain = {"key": "plain", "wav": "plain.wav", "txt": "HI", "speaker": "plain"}
    write_jsonl(tmp_path / "plain.jsonl", [plain])
    sources = [
        {"format": "jsonl", "path": "osum.jsonl", "lang": "<CN>"},
        {"format": "jsonl", "path": "plain.jsonl"},
    ]
    voices = {"format": "folder", "path": "voices", "speaker_from": "parent"}
    config = {"splits": {"train": {"sources": sources}, "train_voices": {"sources": [voices]}}}
    project = Project(tmp_path, config)
    project.run()
    train, untranscribed = project.results / "train", project.results / "train_voices"
    found = members(train)
    one = {name[4:]: data for name, data in found.items() if name.startswith("one.")}
    order = ["txt", "wav", "task", "lang", "speaker", "emotion", "gender", "duration", "extra"]
    assert list(one) == order
    assert {name: one[name].decode() for name in fields} == fields
    assert (one["duration"], json.loads(one["extra"])) == (b"0.5", extra)
    assert "café".encode() in one["extra"]
    assert json.loads(found["two.extra"]) == {"speech_token": [300], "age": 30}
    assert [name for name in found if name.startswith("plain")] == ["plain.txt", "plain.wav"]
    lines = {line.pop("key"): line for line in read_jsonl(train / "data.list")}
    assert lines["one"] == {
        "wav": str(tmp_path / "one.wav"),
        "txt": "你好",
        "lang": "<CN>",
        **fields,
        "speech_token": [12, 4000],
        "duration": 0.5,
        "extra": extra | {"duration": 0.5},
    }
    assert (lines["two"]["speech_token"], lines["two"]["age"]) == ([300], 30)
    assert list(lines["plain"]) == ["wav", "txt"]
    row = read_manifest(train)["one"]
    assert {name: row[name] for name in fields} == fields and json.loads(row["extra"]) == extra
    [row] = read_manifest(untranscribed).values()
    assert (row["text"], row["speaker"]) == (None, "ann")
    assert [name.split(".")[1] for name in members(untranscribed)] == ["wav", "speaker", "duration"]
    speakers = read_table(project.results / "vocab/speakers.txt")
    assert speakers == {"ann": "0", "plain": "1", "two": "2", "说话人": "3"}
    assert main(["verify", str(project.results)]) == 0
    for mode, suffixes in (("always", {"speaker", "duration"}), ("never", set())):
        project.configure(metadata=mode)
        project.run("shards")
        found = {name[6:] for name in members(train) if name.startswith("plain.")}
        assert found == {"txt", "wav", *suffixes}
    assert list(read_jsonl(train / "data.list")[0]) == ["key", "wav", "txt"]


def test_audio_that_a_raw_list_cannot_name_is_kept_as_a_file(tmp_path):
    call = noise(0, 2.0).reshape(-1, 2)
    write_wav(tmp_path / "call.wav", call)
    data = tmp_path / "data"
    data.mkdir()
    (data / "wav.scp").write_text("file call.wav\npipe cat call.wav |\n")
    (data / "segments").write_text("left file 0.1 1.3 0\npiped pipe 0 0.5 0\nright file 0.5 -1 1\n")
    source = {"format": "kaldi", "path": "data"}
    project = Project(tmp_path, {"splits": {"train": {"sources": [source]}}})
    assert "allow_pipes" in project.fail()
    project.configure(splits={"train": {"sources": [source | {"allow_pipes": True}]}})
    project.run("features")
    left, piped, right = read_jsonl(project.results / "train/data.list")
    assert (left["wav"], left["start"], left["end"]) == (str(tmp_path / "call.wav"), 0.1, 1.0)
    for line, expected in ((piped, call[:8000, 0]), (right, call[8000:, 1])):
        assert "start" not in line
        np.testing.assert_array_equal(soundfile.read(line["wav"], dtype="int16")[0], expected)
    stored = load(project.results / "train/feats.scp")["left"]
    np.testing.assert_array_equal(stored, fbank(call[1600:, 0]))


def test_a_given_vocabulary_still_gets_the_accepted_speakers_at_each_speed(tmp_path):
    source = write_corpus(tmp_path, "a", 4)
    lines = read_jsonl(tmp_path / "a.jsonl")
    del lines[3]["speaker"]
    write_jsonl(tmp_path / "a.jsonl", lines)
    (tmp_path / lines[1]["wav"]).write_bytes(b"no audio")
    (tmp_path / "units.txt").write_text("<blank> 0\n<unk> 1\n")
    config = {
        "splits": {"train": {"sources": [source], "speed_perturb": [0.9, 1.0]}},
        "filter": {"max_rejected": 0.5},
        "vocab": {"units": "units.txt"},
    }
    project = Project(tmp_path, config)
    project.run("vocab")
    names = ["a0", "a0-003", "a2"]
    speakers = read_table(project.results / "vocab/speakers.txt")
    assert list(speakers) == [*names, *(f"sp0.9-{name}" for name in names)]


@pytest.fixture
def server(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_splits_carved_from_a_downloaded_archive(tmp_path, server):
    write_corpus(tmp_path / "corpus", "a", 9)
    with tarfile.open(tmp_path / "corpus.tgz", "w:gz") as tar:
        tar.add(tmp_path / "corpus", "corpus")
    checksum = "sha256:" + hashlib.sha256((tmp_path / "corpus.tgz").read_bytes()).hexdigest()
    source = {"format": "jsonl", "path": "corpus/a.jsonl", "checksum": checksum}

    def splits(archive):
        carves = {"train": "rest", "dev": {"share": 0.1}, "test": {"hours": 0.0001}}
        return {
            name: {"sources": [source | {"archive": archive, "carve": carve}]}
            for name, carve in carves.items()
        }

    project = Project(tmp_path / "project", {"splits": splits(f"{server}/corpus.tgz")})
    jobs = project.run("shards").jobs
    assert (jobs["download"], jobs["unpack"]) == (1, 1)
    speakers = [read_table(project.results / name / "spk2utt") for name in ("train", "dev", "test")]
    assert sorted(speaker for split in speakers for speaker in split) == ["a0", "a1", "a2"]
    assert "Nothing to be done" in project.run("shards").output
    source["checksum"] = "md5:" + "0" * 32
    project.configure(splits=splits("../corpus.tgz"))
    assert "corpus.tgz" in project.fail()


@pytest.mark.parametrize(("device", "asked"), [("cpu", "gpu=0"), ("cuda", "gpu=1")])
def test_only_a_cuda_run_asks_for_a_gpu_and_it_never_falls_back(tmp_path, device, asked):
    config = {
        "splits": {"train": {"sources": [write_corpus(tmp_path, "a", 2)]}},
        "features": {"device": device, "engine": "torch"},
    }
    project = Project(tmp_path, config)
    outcome = project.attempt("features", "-p", env={"CUDA_VISIBLE_DEVICES": ""})
    assert asked in outcome.output.partition("rule extract:")[2].partition("\n\n")[0]
    if device == "cuda":
        assert outcome.code != 0 and "features.device" in outcome.errors[0]
    else:
        audio, stored = (load(project.results / "train" / t) for t in ("wav.scp", "feats.scp"))
        for key, (_, samples) in audio.items():
            assert_features_close(stored[key], fbank(samples))
