"""The workflow's own pieces, without Snakemake."""

import io
import logging
import random
import sys
import tarfile
from itertools import pairwise
from urllib.parse import unquote

import pytest

from arkwright import progress as progress_module
from arkwright.atomic import atomic_path
from arkwright.config import Config
from arkwright.errors import ConfigError
from arkwright.formats.tar import archive_end, escape_key, member_header, member_padding
from arkwright.formats.yamlfile import check_aliases, read_yaml
from arkwright.speech.plan.command_files import files_named
from arkwright.speech.plan.cut_points import cut_points
from arkwright.store.script import for_terminal

SPLIT = {"sources": [{"format": "kaldi", "path": "data"}]}


def carving(request, **options):
    return {"sources": [SPLIT["sources"][0] | {"carve": request} | options]}


def chunks(keys, mean):
    keys = sorted(keys)
    return {tuple(keys[a:b]) for a, b in pairwise(cut_points(keys, [1] * len(keys), mean))}


def test_chunks_hold_every_key_once_and_have_about_the_mean_size():
    keys = [f"speaker{number % 50}-{number}" for number in range(20_000)]
    found = chunks(keys, 100)
    assert sorted(key for chunk in found for key in chunk) == sorted(keys)
    assert 90 < len(keys) / len(found) < 110
    assert min(map(len, found)) >= 50 and max(map(len, found)) < 400
    assert chunks([], 100) == set() and len(chunks(keys[:99], 100)) == 1


def test_an_added_key_nearly_always_changes_one_chunk():
    draw = random.Random(0)
    keys = [f"{draw.random():.9f}" for _ in range(2000)]
    before = chunks(keys, 200)
    changed = [len(chunks([*keys, f"{draw.random():.9f}"], 200) - before) for _ in range(100)]
    assert changed.count(1) >= 95 and max(changed) <= 3


def test_any_key_survives_the_trip_through_a_tar(tmp_path):
    import webdataset

    draw = random.Random(0)
    alphabet = [*"aZ0.%/\\_-~*'\"$\x01é北😀", "..", "__", "%2E", "x" * 60]
    keys = sorted({"".join(draw.choices(alphabet, k=draw.randint(1, 5))) for _ in range(500)})
    ours, theirs = b"", io.BytesIO()
    with tarfile.open(fileobj=theirs, mode="w", encoding="utf-8") as tar:
        for key in keys:
            name, data = f"{escape_key(key)}.txt", key.encode() * draw.randint(1, 200)
            assert name.count(".") == 1 and "/" not in name
            ours += member_header(name, len(data)) + data + member_padding(len(data))
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    ours += archive_end(len(ours))
    assert ours == theirs.getvalue()
    (tmp_path / "shard.tar").write_bytes(ours)
    samples = webdataset.WebDataset(str(tmp_path / "shard.tar"), shardshuffle=False)
    assert [unquote(sample["__key__"]) for sample in samples] == keys


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "list").write_text("old")
    with pytest.raises(OSError), atomic_path(tmp_path / "list") as partial:
        partial.write_text("half")
        raise OSError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("list", "old")]


def test_progress_logs_what_is_done_the_rate_and_the_time_left(caplog, monkeypatch):
    clock = iter(range(0, 1000, 10))
    monkeypatch.setattr(progress_module, "time", type("", (), {"monotonic": lambda: next(clock)}))
    with caplog.at_level(logging.INFO):
        assert list(progress_module.progress("abcd", "letters", 4)) == list("abcd")
    assert caplog.messages[0] == "1 of 4 letters, 0.1 per second, 30 s left"


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"splits": {}}, "give at least one split"),
        ({"shard": {}}, "shard: unknown key; the nearest valid one is 'shards'"),
        (
            {"shards": {"codec": "flak"}},
            "shards.codec: 'flak' is not one of wav, flac, opus; the nearest is 'flac'",
        ),
        ({"shards": {"codec": "opus"}, "audio": {"sample_rate": 22050}}, "Opus takes only"),
        ({"audio": {"channel": "left"}}, "audio.channel: must be mix, or a channel"),
        ({"audio": {"channel": True}}, "audio.channel: must be mix, or a channel"),
        ({"audio": {"sample_rate": 8000}, "features": {"type": "whisper"}}, "features: whisper"),
        ({"fit_on": ["trian"]}, "fit_on: there is no split 'trian'; the nearest is 'train'"),
        ({"splits": {"a": SPLIT, "b": SPLIT}}, "no split is named train"),
        ({"splits": {"store": SPLIT}}, "splits.store: the results folder uses this name"),
        ({"splits": {"../up": SPLIT}}, "this name becomes a folder"),
        ({"splits": {2024: SPLIT}}, "put it in quotes"),
        ({"splits": {"train": SPLIT | {"speed_perturb": [1, 1.0]}}}, "listed twice"),
        ({"filter": {"min_seconds": 200}}, "filter: min_seconds is more than max_seconds"),
        ({"filter": {"max_rejected": 5}}, "filter.max_rejected: Input should be less than or"),
        ({"output": ".", "splits": {"data": SPLIT}}, "would overwrite data"),
        ({"splits": {"train": {"sources": [{"format": "folder", "path": "."}]}}}, "is inside"),
        ({"splits": {"train": carving("rest"), "dev": carving("rest")}}, "Only one split"),
        (
            {"splits": {"train": carving("rest"), "dev": carving("rest", lang="en")}},
            "differ in lang",
        ),
        ({"splits": {"train": {"sources": [{"format": "shards", "path": "."}]}}}, "is inside"),
        (
            {"splits": {"train": {"sources": [{"format": "shards", "path": "results/store/a/b"}]}}},
            "would overwrite results/store",
        ),
        ({"output": f"{__file__}/results"}, "is not a folder"),
        ({"features": None}, "features: has no value"),
        ({"output": "a{b}"}, "output: Snakemake and Kaldi cannot use"),
        ({"egs": {"splits": ["train"]}, "features": {"enabled": False}}, "must be enabled"),
    ],
)
def test_a_bad_configuration_names_the_key(sections, message):
    with pytest.raises(ConfigError) as error:
        Config.parse({"splits": {"train": SPLIT}} | sections)
    assert message in str(error.value)


def test_all_unknown_keys_are_reported_and_only_close_ones_are_suggested():
    sections = {"features": {"n_fft": 512, "dithr": 0}, "colour": 1, "shards": {"codec": "mp3"}}
    with pytest.raises(ConfigError) as error:
        Config.parse({"splits": {"train": {"source": []}}, 7: 1, "a[0]": 1} | sections)
    assert {line.strip() for line in str(error.value).splitlines()[1:]} == {
        "splits.train.source: unknown key; the nearest valid one is 'sources'",
        "features.n_fft: unknown key",
        "features.dithr: unknown key; the nearest valid one is 'dither'",
        "shards.codec: 'mp3' is not one of wav, flac, opus",
        *(f"{key}: unknown key" for key in ("colour", 7, "a[0]")),
    }


@pytest.mark.parametrize("form", ["[*P, *P]", "{x: *P, y: *P}", "{<<: [*P, *P]}", "[*SELF]"])
def test_yaml_that_expands_without_bound_is_refused(tmp_path, form):
    lines = [
        f"k{n}: &k{n} " + form.replace("SELF", f"k{n}").replace("P", f"k{n - 1}")
        for n in range(1, 60)
    ]
    (tmp_path / "c.yaml").write_text("\n".join(["k0: &k0 {a: 1}", *lines]))
    with pytest.raises(ConfigError, match=r"c.yaml:\d+: YAML aliases .* 1,000,000 values"):
        read_yaml(tmp_path / "c.yaml")


def test_ordinary_aliases_are_read_and_loaded_values_are_checked_too(tmp_path):
    (tmp_path / "c.yaml").write_text("a: &a {x: 1}\nb: {<<: *a, y: 2}\nc: *a")
    values = read_yaml(tmp_path / "c.yaml")
    assert values == {"a": {"x": 1}, "b": {"x": 1, "y": 2}, "c": {"x": 1}}
    for _ in range(60):
        values = [values, values]
    with pytest.raises(ConfigError, match="given: YAML aliases"):
        check_aliases(values, "given")


def test_a_locale_that_cannot_name_a_path_is_told_of(monkeypatch):
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: "ascii")
    with pytest.raises(ConfigError, match="PYTHONUTF8=1"):
        Config.parse({"splits": {"train": SPLIT}, "output": "résultats"})


def test_a_no_break_space_in_a_configuration_is_named(tmp_path):
    (tmp_path / "c.yaml").write_bytes("output:\xa0a\nseed: 3\n".encode())
    with pytest.raises(ConfigError, match="line 1 has a no-break space"):
        read_yaml(tmp_path / "c.yaml")


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("sox 'a b.wav' -t wav /dev/stdout 2> log", "a b.wav"),
        ("wav-copy a.ark:12 - 2>>log", "a.ark"),
        ("decode --in=/dev/shm/a.wav 2>/dev/null", "/dev/shm/a.wav"),
        ("cat <a.wav", "a.wav"),
        ('wav-reverberate --impulse-response="sox r.wav -t wav - |" a.wav -', "r.wav"),
        ("cat $CORPUS/a.wav", "corpus/a.wav"),
    ],
)
def test_a_command_depends_on_what_it_reads_and_not_on_what_it_writes(monkeypatch, command, read):
    monkeypatch.setenv("CORPUS", "corpus")
    assert set(files_named(command)) & {read, "log", "/dev/stdout", "/dev/null"} == {read}


def test_control_characters_do_not_reach_the_terminal():
    assert for_terminal("北\x1b[2J.wav\r\n  next") == "北\\x1b[2J.wav\\r\n  next"


def test_the_training_splits():
    def training(*names, **sections):
        return Config.parse({"splits": dict.fromkeys(names, SPLIT)} | sections).training_splits

    assert training("train_b", "dev", "train") == ["train", "train_b"]
    assert training("everything") == ["everything"]
    assert training("train", "dev", fit_on=["dev"]) == ["dev"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_configuration_reads_alike_however_it_was_saved(tmp_path, encoding, end):
    (tmp_path / "c.yaml").write_bytes(f"output: é{end}{end}seed: 3{end}".encode(encoding))
    assert read_yaml(tmp_path / "c.yaml") == {"output": "é", "seed": 3}
