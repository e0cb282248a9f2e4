"""A list, its manifest, the vocabulary and the statistics, all at URLs."""

import logging
import pickle

import pytest
from loader.corpus import SEQUENTIAL, assert_same_batches
from remote_support import SECRET, serving

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import SpeechLoader


@pytest.fixture
def server(demo_results, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    patterns = ("vocab/*", "cmvn/*", "provenance.json", "*/manifest.parquet", "store/shards/*.tar")
    paths = (path for pattern in patterns for path in demo_results.glob(pattern))
    with serving({str(it.relative_to(demo_results)): it.read_bytes() for it in paths}) as server:
        server.signed = lambda name: f"{server.url}/{name}?sig={SECRET}"
        lines = (demo_results / "dev/shards.list").read_text().splitlines()
        urls = (server.signed(it.removeprefix(f"{demo_results}/")) for it in lines)
        server.files["dev/shards.list"] = "\n".join(urls).encode()
        yield server


def loader_of(place):
    config = {"cmvn": {"path": place("cmvn/global_cmvn")}, "speakers": place("vocab/speakers.txt")}
    return SpeechLoader(place("train/shards.list"), place("vocab"), config | SEQUENTIAL)


def test_urls_give_the_batches_and_the_state_that_files_give(server, demo_results):
    listed = (demo_results / "train/shards.list").read_text()
    server.files["train/shards.list"] = listed.replace(str(demo_results), server.url).encode()
    remote, local = loader_of(server.signed), loader_of(demo_results.joinpath)
    assert remote.state_dict() == local.state_dict()
    assert_same_batches(list(pickle.loads(pickle.dumps(remote))), list(local))


def test_without_a_manifest_the_shards_are_streamed(server):
    keys = [key for it in SpeechLoader(server.signed("dev/shards.list")) for key in it["keys"]]
    del server.files["dev/manifest.parquet"]
    loader = SpeechLoader(server.signed("dev/shards.list"))
    assert loader.streams and sorted(key for it in loader for key in it["keys"]) == sorted(keys)


def test_other_features_than_the_projects_are_pointed_out(server, caplog):
    caplog.set_level(logging.INFO, "arkwright")
    provenance = server.files["provenance.json"]
    server.files["provenance.json"] = provenance.replace(b'bins": 80', b'bins": 40')
    SpeechLoader(server.signed("dev/shards.list"))
    assert f"project in {server.url}, which has features.num_mel_bins 40" in caplog.text
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("dev/shards.list", b"\n", "dev/shards.list is empty"),
        ("dev/shards.list", b"/here/a.tar\n", "dev/shards.list:1: a list at a URL needs"),
        ("dev/shards.list", b"file:///a.tar\n", "dev/shards.list:1: a list at a URL needs"),
        ("dev/shards.list", b"s3://bucket/a.tar\n", "dev/manifest.parquet does not describe"),
        ("dev/manifest.parquet", b"PAR1", "dev/manifest.parquet"),
        ("vocab/settings.json", b"[", "vocab/settings.json"),
        ("cmvn/global_cmvn", b"nonsense", "cmvn/global_cmvn"),
    ],
)
def test_a_bad_file_is_named_by_its_url(server, name, content, problem):
    server.files[name] = content
    config = {"cmvn": {"path": server.signed("cmvn/global_cmvn")}}
    with pytest.raises(ArkwrightError, match=f"{server.url}/{problem}") as caught:
        SpeechLoader(server.signed("dev/shards.list"), server.signed("vocab"), config)
    assert SECRET not in str(caught.value)


def test_speakers_statistics_must_be_on_disk(server):
    config = {"cmvn": {"mode": "speaker", "path": server.signed("dev/cmvn.scp")}}
    with pytest.raises(ConfigError, match="only global statistics") as caught:
        SpeechLoader(server.signed("dev/shards.list"), config=config)
    assert SECRET not in str(caught.value)
