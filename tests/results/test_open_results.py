"""`open_results` on what the real workflow wrote."""

import contextlib
import io
import json
import pickle
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import kaldiio
import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile
from release import pinned

import arkwright
from arkwright import open_results
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.features import fbank, mfcc
from arkwright.loader import SpeechLoader

ROOT = Path(__file__).parents[2]
ODD_NAME = "a {1..2} b#c?d;e%20[0]"
RATE, SEED = 8000, 4
FBANK = {"num_mel_bins": 20, "window_type": "hamming", "dither": 0.5}
MFCC = {"type": "mfcc", "num_ceps": 10}
KINDS = {
    "wav": {"shards": {"utterances": 6}, "features": FBANK},
    "flac": {"shards": {"codec": "flac"}, "features": MFCC | {"compress": True}},
    "opus": {"shards": {"codec": "opus"}, "features": FBANK},
    "none": {"shards": {"enabled": False}, "features": FBANK},
}
ORIGINALS = ["007", "a.b%2E风", "left", "member", "mix", "mp3", "right", "segment"]
KEYS = sorted([*ORIGINALS, *(f"sp1.1-{key}" for key in ORIGINALS)])


def write_corpus(folder):
    random = np.random.default_rng(0)

    def record(name, rate=16000, channels=1):
        soundfile.write(folder / name, random.uniform(-0.2, 0.2, (rate, channels)), rate)
        return name

    stereo = record("stereo.wav", channels=2)
    entries = [
        {"key": "007", "wav": record("plain.wav", RATE), "txt": "NA", "speaker": "1"},
        {"key": "a.b%2E风", "wav": record("odd.flac"), "txt": "null"},
        {"key": "mix", "wav": stereo},
        {"key": "left", "wav": stereo, "channel": 0},
        {"key": "right", "wav": stereo, "channel": 1, "start": 0.1, "end": 0.6},
        {"key": "segment", "wav": "odd.flac", "start": 0.25, "end": 0.7},
        {"key": "mp3", "wav": record("lossy.mp3"), "start": 0.4, "end": 0.9},
        {"key": "lost", "wav": "lost.wav"},
    ]
    lines = (json.dumps({"txt": "red fox"} | entry) + "\n" for entry in entries)
    (folder / "train.jsonl").write_text("".join(lines))
    (folder / "member.txt").write_text("owl")
    with tarfile.open(folder / "old.tar", "w") as tar:
        for name in ("member.txt", record("member.flac", channels=2)):
            tar.add(folder / name, name)


def run(folder, settings, *targets):
    sources = [{"format": "jsonl", "path": "train.jsonl"}, {"format": "shards", "path": "old.tar"}]
    config = {
        "seed": SEED,
        "splits": {"train": {"sources": sources, "speed_perturb": [1.0, 1.1]}},
        "audio": {"sample_rate": RATE},
        "filter": {"max_rejected": 0.2},
    }
    (folder / "config.json").write_text(json.dumps(config | settings))
    options = ["-j2", "-s", arkwright.snakefile(), "--configfile", "config.json"]
    pinned.run(folder, "-m", "snakemake", *targets, *options)
    return folder / "results"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The results with a kind of shards, made on first use. Do not change them."""
    folders = {}

    def make(kind):
        if kind not in folders:
            folder = tmp_path_factory.mktemp("with space")
            write_corpus(folder)
            folders[kind] = run(folder, KINDS[kind])
        return folders[kind]

    return make


@pytest.fixture
def copy(made, tmp_path):
    return Path(shutil.copytree(made("wav"), tmp_path / ODD_NAME))


@contextlib.contextmanager
def moved(path, target):
    path.rename(target)
    try:
        yield target
    finally:
        target.rename(path)


def served(loader, name="feats"):
    return {
        key: values[:length]
        for batch in loader
        for key, values, length in zip(
            batch["keys"], batch[name], batch[f"{name}_lengths"], strict=True
        )
    }


def test_importing_the_package_stays_light():
    code = "import sys, arkwright; print(*{'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert pinned.run(ROOT, "-c", code).split() == []
    code = "import sys; from arkwright import open_results; print('torch' in sys.modules)"
    assert pinned.run(ROOT, "-c", code).split() == ["False"]


def test_splits_keys_and_columns(made):
    results = open_results(made("wav"))
    train = results["train"]
    assert dict(results) == {"train": train} and results.get("dev") is None
    assert (list(train), len(train), train.sample_rate) == (KEYS, len(KEYS), RATE)
    assert "007" in train and 7 not in train and "lost" not in train
    table = train.to_pandas(columns=["text", "key", "speaker"])
    assert table.iloc[0].tolist() == ["NA", "007", "1"] and table.text[1] == "null"
    assert train.to_pandas("key").key.tolist() == KEYS
    assert list(train.to_pandas()) == pq.read_schema(train.path / "manifest.parquet").names
    for look_up, message in [
        (lambda: results["dev"], "no split 'dev', only train"),
        (lambda: train.audio("lost"), "^Split train has no key 'lost'.*rejects.jsonl"),
        (lambda: train.features(7), "Keys are text"),
        (lambda: train.to_pandas(["key", "txt"]), "no column 'txt', only key, speaker, text"),
    ]:
        with pytest.raises(KeyError, match=message) as raised:
            look_up()
        assert isinstance(raised.value, ArkwrightError)
    assert np.array_equal(pickle.loads(pickle.dumps(train)).audio("mix"), train.audio("mix"))


def test_what_is_no_results_folder(made, tmp_path):
    with pytest.raises(ArkwrightError, match="There is no folder"):
        open_results(tmp_path / "absent")
    with pytest.raises(ArkwrightError, match="holds no speech split"):
        open_results(made("wav") / "train")


@pytest.mark.parametrize("kind", KINDS)
def test_audio_is_what_the_stored_features_were_computed_from(made, kind):
    train = open_results(made(kind))["train"]
    in_wav_shards = dict(kaldiio.load_scp(str(made("wav") / "train/wav.scp")))
    stored = kaldiio.load_scp(str(train.path / "feats.scp"))
    for key in KEYS:
        samples, matrix = train.audio(key), train.features(key)
        assert (samples.dtype, matrix.dtype) == (np.int16, np.float32)
        assert samples.flags.writeable and matrix.flags.writeable and matrix.flags.c_contiguous
        assert np.array_equal(samples, in_wav_shards[key][1]), key
        assert np.array_equal(matrix, stored[key])
        if kind == "flac":
            np.testing.assert_allclose(matrix, mfcc(samples, RATE, num_ceps=10), atol=0.5)
        else:
            assert np.array_equal(matrix, fbank(samples, RATE, seed=SEED, key=key, **FBANK))


@pytest.mark.parametrize("kind", ["opus", "none"])
def test_a_recording_that_is_gone_or_changed_is_an_error(made, kind, caplog):
    train, source = open_results(made(kind))["train"], made(kind).parent / "plain.wav"
    with moved(source, source.with_name("aside")):
        with pytest.raises(ArkwrightError, match=r"no audio for 007: .*plain\.wav"):
            train.audio("007")
        if kind == "opus":
            assert sorted(served(train.loader())) == KEYS
            assert "cannot be checked" in caplog.text
        soundfile.write(source, np.zeros(RATE), RATE)
        with pytest.raises(ArkwrightError, match="has changed"):
            train.audio("007")


@pytest.mark.parametrize("kind", KINDS)
def test_the_loader_has_the_projects_settings(made, kind):
    train = open_results(made(kind))["train"]
    loader = train.loader(config={"batch": {"max_frames": 300}}, seed=SEED)
    assert isinstance(loader, SpeechLoader) and len(loader) > 2
    feats = served(loader)
    assert sorted(feats) == (ORIGINALS if kind == "none" else KEYS)
    assert {key: feats[key].shape for key in feats} == {k: train.features(k).shape for k in feats}
    assert loader.tokenizer.decode(served(loader, "target")["007"]) == "NA"
    stored = served(train.loader(source="feats.scp"))
    for key in KEYS:
        np.testing.assert_allclose(stored[key], train.features(key), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "source", "config", "named"),
    [
        ("wav", "shards.list", {}, ["sample_rate 8000, not 16000", "num_mel_bins 20, not 80"]),
        ("flac", "shards.list", {"audio": {"sample_rate": RATE}}, ["type mfcc, not fbank"]),
        ("none", "data.list", {"masks": {}}, ["window_type hamming, not povey"]),
        ("wav", "format.data", {"features": FBANK}, ["has audio.sample_rate 8000, not 16000. "]),
        ("wav", "shards.list", {"audio": {"sample_rate": 16000}, "features": {}}, []),
        ("wav", "shards.list", {"features": None}, []),
        ("wav", "feats.scp", {}, []),
        ("wav", "format.feats.data", {}, []),
    ],
)
def test_a_bare_loader_warns_of_defaults_that_are_not_the_projects(
    made, caplog, kind, source, config, named
):
    open_results(made(kind))["train"].loader()
    assert not caplog.text
    SpeechLoader(made(kind) / "train" / source, made(kind) / "vocab", config)
    assert caplog.text.count("computes other features") == bool(named)
    assert all(words in caplog.text for words in named)


def test_a_loader_needs_only_the_first_keys_of_a_large_split(made, monkeypatch):
    monkeypatch.setattr("arkwright.results._HEAD_ROWS", 5)
    train = open_results(made("wav"))["train"]
    assert sorted(served(train.loader())) == KEYS
    assert not train._tables and "_rows" not in vars(train)


def test_the_users_settings_go_over_the_projects(made):
    train = open_results(made("wav"))["train"]
    samples, config = train.audio("007"), {"features": {"num_mel_bins": 12, "dither": 0}}
    expected = fbank(samples, RATE, num_mel_bins=12, window_type="hamming")
    assert np.array_equal(served(train.loader(config))["007"], expected)
    assert config == {"features": {"num_mel_bins": 12, "dither": 0}}
    other = served(train.loader({"features": {"type": "mfcc"}}))
    assert np.array_equal(other["007"], mfcc(samples, RATE))
    [batch] = train.loader({"features": None, "audio": {"sample_rate": 16000}}, tokenizer=None)
    assert batch["pcm_length"].max() == 2 * len(samples) and "target" not in batch
    with pytest.raises(ConfigError, match="audio"):
        train.loader({"audio": 16000})
    with pytest.raises(ArkwrightError, match="source is one of"):
        train.loader(source="text")


@pytest.mark.parametrize("kind", KINDS)
def test_moved_results_work_without_a_rerun(made, kind, tmp_path, caplog):
    def everything(results):
        train, found = open_results(results)["train"], {}
        found["audio"] = {key: train.audio(key) for key in train}
        found["features"] = {key: train.features(key) for key in train}
        for source in (None, "data.list", "feats.scp"):
            loader = pickle.loads(pickle.dumps(train.loader(source=source)))
            found[source] = served(loader), loader.state_dict()
        if kind != "none":
            found["shards"] = {one["__key__"]: one[kind] for one in train.webdataset()}
        return found

    before = everything(made(kind))
    with moved(made(kind), tmp_path / ODD_NAME) as results:
        files = sorted(results.rglob("*"))
        np.testing.assert_equal(everything(results), before)
        assert sorted(results.rglob("*")) == files
    assert not caplog.text


def test_a_copy_keeps_a_range_in_its_feature_table(copy):
    scp, whole = copy / "train/feats.scp", open_results(copy)["train"].features("007")
    scp.write_bytes(scp.read_bytes().replace(b"\n", b"[2:9]\n", 1))
    loaded = served(open_results(copy)["train"].loader(source="feats.scp"))
    np.testing.assert_allclose(loaded["007"], whole[2:10], atol=1e-4)


def test_webdataset_has_the_users_keys(copy):
    import torch
    import webdataset

    train = open_results(copy)["train"]
    samples = {one["__key__"]: one for one in train.webdataset()}
    assert sorted(samples) == KEYS and samples["007"]["txt"] == b"NA"
    for key, one in samples.items():
        assert Path(one["__url__"]).is_relative_to(copy)
        assert np.array_equal(
            soundfile.read(io.BytesIO(one["wav"]), dtype="int16")[0], train.audio(key)
        )
    keys = pickle.loads(pickle.dumps(train.webdataset(shardshuffle=10))).to_tuple("__key__")
    assert sorted(key for (key,) in torch.utils.data.DataLoader(keys, None, num_workers=2)) == KEYS

    strict, lenient = train.webdataset(), train.webdataset(handler=webdataset.ignore_and_continue)
    Path(samples["007"]["__url__"]).unlink()
    with pytest.raises(FileNotFoundError):
        list(strict)
    assert 0 < len(list(lenient)) < len(KEYS)


def test_single_targets_never_give_silently_wrong_settings(tmp_path):
    write_corpus(tmp_path)
    train = open_results(run(tmp_path, KINDS["wav"], "lists"))["train"]
    assert len(train.audio("007")) == RATE
    with pytest.raises(ArkwrightError, match=r"feats\.scp.*snakemake features"):
        train.features("007")
    with pytest.raises(ArkwrightError, match=r"There is no .*provenance\.json"):
        train.loader()
    with pytest.raises(ArkwrightError, match="snakemake vocab"):
        train.loader({"features": None})
    assert len(train.loader({"features": None}, tokenizer=None)) == 1

    run(tmp_path, KINDS["wav"])
    results = run(tmp_path, KINDS["wav"] | {"features": FBANK | {"low_freq": 40}}, "features")
    train = open_results(results)["train"]
    with pytest.raises(ArkwrightError, match=r"provenance\.json are not those"):
        train.loader()
    assert sorted(served(train.loader(source="feats.scp"))) == KEYS


@pytest.mark.parametrize(
    ("kind", "section", "change"),
    [
        ("wav", "audio", {"sample_rate": 16000}),
        ("wav", "features", {"frame_shift": 12}),
        ("wav", "features", {"num_mel_bins": 21}),
        ("wav", "features", {"preemphasis_coefficient": 0.9}),
        ("flac", "features", {"window_type": "hanning"}),
    ],
)
def test_settings_that_did_not_make_the_results_are_refused(made, tmp_path, kind, section, change):
    path = shutil.copytree(made(kind), tmp_path / "copy") / "provenance.json"
    provenance = json.loads(path.read_bytes())
    provenance["config"][section] |= change
    path.write_text(json.dumps(provenance))
    with pytest.raises(ArkwrightError, match="are not those"):
        open_results(path.parent)["train"].loader()


def test_shards_that_are_switched_off(made):
    with pytest.raises(ArkwrightError, match=r"shards\.enabled"):
        open_results(made("none"))["train"].webdataset()


@pytest.mark.parametrize("name", ["feats.scp", "shards.list"])
def test_a_list_that_is_out_of_step_is_refused(copy, name):
    path = copy / "train" / name
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(ArkwrightError, match=f"{name} does not match manifest.parquet"):
        open_results(copy)["train"].loader()


def test_kaldiio_gets_no_command_pickle_or_torn_matrix(copy, tmp_path):
    scp, witness = copy / "train/feats.scp", tmp_path / "ran"
    rest = scp.read_bytes().partition(b"\n")[2]
    matrix = open_results(copy)["train"].features("007")
    kaldiio.save_ark(str(tmp_path / "pickle"), {"007": matrix}, write_function="pickle")
    kaldiio.save_ark(str(tmp_path / "short"), {"007": matrix[1:]})
    (tmp_path / "torn").write_bytes((tmp_path / "short").read_bytes()[:-8])
    for value, message in [
        (f"touch {witness} |", "commands are not run"),
        (f"| touch {witness}", "cannot open"),
        (f"{tmp_path}/pickle:4", "not a matrix that the workflow wrote"),
        (f"{tmp_path}/torn:4", "key 007: the matrix is damaged"),
        (f"{tmp_path}/short:4", "does not match manifest.parquet"),
    ]:
        scp.write_bytes(f"007 {value}\n".encode() + rest)
        with pytest.raises(ArkwrightError, match=message):
            open_results(copy)["train"].features("007")
    assert not witness.exists()


def test_a_manifest_that_is_newer_or_damaged(copy):
    path = copy / "train/manifest.parquet"
    table = pq.ParquetFile(path).read().replace_schema_metadata({"arkwright_format_version": "99"})
    with path.open("wb") as file:
        pq.write_table(table, file)
    with pytest.raises(ArkwrightError, match="newer Arkwright"):
        open_results(copy)["train"].to_pandas()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ArkwrightError, match="cannot be read"):
        open_results(copy)["train"].audio("007")


def test_the_first_releases_results_open():
    with pinned.empty_place():
        pinned.unpack()
        sharded = open_results(pinned.WITH_SHARDS / "results")["train"]
        plain = open_results(pinned.WITHOUT_SHARDS / "results")["train"]
        for key in ("007", "sp1.1-ann-both.1", "sp1.1-bob-风"):
            assert np.array_equal(plain.audio(key), sharded.audio(key))
        for train, bins in ((sharded, 12), (plain, 13)):
            assert train.to_pandas().key.tolist() == list(train)
            assert served(train.loader())["007"].shape == train.features("007").shape == (18, bins)
        assert sorted(one["__key__"] for one in sharded.webdataset()) == list(sharded)


def test_the_manuals_examples_print_what_it_says(demo_results):
    page = (ROOT / "docs/results.md").read_bytes().decode()
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=demo_results.parent)
    assert printed.decode().splitlines() == re.findall(r"^print\(.*  # (.*)", code, re.MULTILINE)
