"""Listing, fetching and decompressing a source's files."""

import bz2
import glob
import gzip
import lzma
import os
import random

import pytest
from remote_support import SECRET, serving, shard

from arkwright.corpora.at_url import list_source
from arkwright.corpora.carve import Listing, group_by_corpus
from arkwright.corpora.fetch import download, objects, plain_tars
from arkwright.corpora.fetch.listing import list_url
from arkwright.corpora.fetch.urls import NotThere, identity, without_secrets
from arkwright.corpora.options import SourceOptions
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import SpeechLoader

CONTENT = random.Random(0).randbytes(300_000)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for module in (download, objects):
        monkeypatch.setattr(module, "RETRY_SECONDS", (0, 0))
    with serving({"a.tar": CONTENT}) as server:
        yield server


def listed(**options):
    source = SourceOptions.parse(options)
    return list_source(source, source.listed_url)


@pytest.mark.parametrize("seed", range(5))
def test_wildcards_match_what_glob_matches(tmp_path, seed):
    draw, matched = random.Random(seed), 0
    for _ in range(30):
        folder = tmp_path.joinpath(*draw.choices(["a", "ab", "b é", ".c"], k=draw.randrange(3)))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / draw.choice(["a.tar", "b.tar", "1.txt", ".a.tar", "50% #.tar"])).touch()
    for _ in range(40):
        folders = draw.choices(["*", "**", "a", "a?", "[ab]*", ".*"], k=draw.randrange(3))
        pattern = "/".join([*folders, draw.choice(["*", "**", "*.tar", "?.t*", ".*"])])
        paths = glob.glob(f"{tmp_path}/{pattern}", recursive=True)
        if expected := {os.path.normpath(it) for it in paths if os.path.isfile(it)}:
            found = list_url(f"file://{tmp_path}/{pattern}")
            assert {
                f"{found.folder}/{it}".removeprefix("file://") for it in found.files
            } == expected
            matched += 1
        else:
            with pytest.raises(NotThere):
                list_url(f"file://{tmp_path}/{pattern}")
    assert matched > 10


def test_each_alternative_in_braces_must_match(tmp_path):
    for name in ("08.tar", "09.tar", "11.tar"):
        (tmp_path / name).touch()
    assert [*list_url(f"file://{tmp_path}/{{08..09}}.tar").files] == ["08.tar", "09.tar"]
    with pytest.raises(ArkwrightError, match=r"10\.tar: no file matches"):
        list_url(f"file://{tmp_path}/{{08..11}}.tar")


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        (f"s3://me:{SECRET}@bucket/a.tar", "go in the environment"),
        (f"s3://me:a/{SECRET}@bucket/a.tar", "go in the environment"),
        (f"s3://me:/{SECRET}@bucket/a.tar", "go in the environment"),
        (f"http://me:a/{SECRET}@127.0.0.1/a.tar", "%2F"),
        (f"http://me:{SECRET}#a@127.0.0.1/a.tar", "%23"),
        ([f"http://me:{SECRET}@127.0.0.1/a.tar"], r"not \['http://\.\.\.'\]"),
        (f"s3://bucket/a.tar?token={SECRET}", "go in the environment"),
        (f"http://127.0.0.1/*.tar?sig={SECRET}", "cannot be listed"),
        (f"http://127.0.0.1/{{0..999999}}.tar?sig={SECRET}", "more than 100,000"),
        ("s3://bucket/{a,b.tar", "do not pair up"),
        ("s3://bucket-*/a.tar", "can only follow"),
        ("s3://bucket/*/../a.tar", "without `..`"),
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url, problem):
    with pytest.raises(ConfigError, match=problem) as caught:
        SourceOptions.parse({"format": "shards", "path": url})
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:80/a@b.tar",
        "http://[::1]/a@b.tar",
        "http://me:a%2Fb@127.0.0.1/a@b.tar",
        "hf://datasets/a/b@main/c:d@e.tar",
    ],
)
def test_an_at_sign_in_a_path_is_no_password(url):
    assert SourceOptions.parse({"format": "shards", "path": url}).path == url


def test_a_loader_does_not_quote_a_password():
    with pytest.raises(ConfigError, match="go in the environment") as caught:
        SpeechLoader(f"memory://me:a/{SECRET}@bucket/train/shards.list")
    assert SECRET not in str(caught.value)


def test_links_are_listed_as_what_they_lead_to(tmp_path):
    for name in ("blobs", "snapshot"):
        (tmp_path / name).mkdir()
    (blob := tmp_path / "blobs/1").write_bytes(CONTENT)
    os.utime(blob, (1, 1))
    (tmp_path / "snapshot/a.tar").symlink_to(blob)
    (tmp_path / "snapshot/more").symlink_to(blob.parent)
    files = list_url(f"file://{tmp_path}/snapshot").files
    assert [*files] == ["a.tar", "more/1"]
    download.download_listed(files["a.tar"], tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT
    os.utime(blob, (2, 2))
    assert list_url(f"file://{tmp_path}/snapshot").files["a.tar"] != files["a.tar"]


def test_splits_carve_from_one_corpus_however_its_url_is_signed():
    def carving(split, carve, query):
        options = {"format": "shards", "path": f"http://127.0.0.1/a.tar?{query}", "carve": carve}
        return Listing(split, 0, SourceOptions.parse(options))

    train, dev = carving("train", "rest", "sig=1"), carving("dev", {"share": 0.1}, "sig=2")
    other = carving("test", {"share": 0.1}, "id=2&sig=2")
    assert group_by_corpus([train, dev, other]) == [[train, dev], [other]]


def test_what_could_not_work_or_could_go_stale_is_refused(server, tmp_path):
    (tmp_path / "list.jsonl").touch()
    with pytest.raises(ArkwrightError, match="without its audio"):
        listed(format="jsonl", path=f"file://{tmp_path}/list.jsonl")
    with pytest.raises(ArkwrightError, match="is a folder; name its archives"):
        listed(format="folder", archive=f"file://{tmp_path}")
    with pytest.raises(ArkwrightError, match="holds no file that the source could read"):
        listed(format="shards", path=f"file://{tmp_path}")
    server.has_etags = False
    with pytest.raises(ArkwrightError, match="neither an ETag nor a time"):
        listed(format="shards", path=f"{server.url}/a.tar")


def test_a_cut_fetch_goes_on_where_it_was(server, tmp_path):
    file, cuts = objects.look_up(f"{server.url}/a.tar"), iter([130_000, 0, 70_000])
    server.on_get = lambda: next(cuts, None)
    download.download_listed(file, tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == CONTENT
    starts = [start for _, start in server.gets]
    assert len(starts) == 4 and 0 < starts[1] == starts[2] < starts[3]


def test_the_halves_of_two_versions_are_not_joined(server, tmp_path):
    def cut_and_replace():
        server.files["a.tar"] = CONTENT[::-1]
        return 130_000

    file, server.on_get = objects.look_up(f"{server.url}/a.tar"), cut_and_replace
    with pytest.raises(ArkwrightError, match="has changed since the run began"):
        download.download_listed(file, tmp_path / "a")
    assert not any(tmp_path.iterdir())


def test_a_query_tells_files_apart_and_a_signature_does_not():
    url = "http://127.0.0.1/get?id=1"
    assert identity(url) == identity(f"{url}&X-Amz-Date=2&X-Amz-Signature=3")
    assert identity(url) != identity("http://127.0.0.1/get?id=2")


def test_another_librarys_message_loses_its_secrets(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", f"hf_{SECRET}")
    said = f"hf_{SECRET} got 403 for 'http://u:{SECRET}@127.0.0.1/x?Signature={SECRET}' today"
    expected = "$HF_TOKEN got 403 for 'http://127.0.0.1/x' today"
    assert without_secrets(said, "hf://datasets/a/b") == expected


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_tar_is_decompressed_whole_or_not_at_all(tmp_path, compress):
    tar, path, blocks = shard("a"), tmp_path / "a.tgz", []
    path.write_bytes(packed := compress(tar))
    plain_tars.write_plain(path, blocks.append, "a.tgz")
    assert b"".join(blocks) == tar
    for size in (len(packed) // 2, len(packed) - 1):
        path.write_bytes(packed[:size])
        with pytest.raises(ArkwrightError, match=r"a\.tgz: it is truncated or damaged"):
            plain_tars.write_plain(path, len, "a.tgz")


def test_a_tar_that_grows_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_tars, "ALLOWANCE_BYTES", 0)
    (path := tmp_path / "a.tgz").write_bytes(gzip.compress(bytes(5_000_000)))
    with pytest.raises(ArkwrightError, match="grows beyond the limit"):
        plain_tars.write_plain(path, len, "a.tgz")
