"""Listing, fetching and sending, against a real server."""

import random

import pytest
from remote_support import KEY_ID, QUICK, SECRET, files_holding, shard
from workflow_support import Project, read_manifest

from arkwright.corpora.fetch import download, objects
from arkwright.corpora.fetch.listing import list_url
from arkwright.errors import ArkwrightError
from arkwright.hashing import checksum
from arkwright.publish import destination
from arkwright.publish.destination import Destination, Local

pytestmark = pytest.mark.s3
CONTENT = random.Random(0).randbytes(2_000_000)


def test_a_wrong_key_is_told_and_not_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"wrong-{SECRET}")
    source = {"format": "shards", "path": "s3://bucket/*.tar"}
    outcome = Project(tmp_path, {"splits": {"train": {"sources": [source]}}}).attempt("-n")
    assert outcome.code and outcome.errors[0].startswith("s3://bucket: access is denied")
    assert not any(it in outcome.output for it in (SECRET, KEY_ID, "Traceback"))


def test_names_may_hold_any_characters(client, tmp_path):
    names = ["a b+c.tar", "deep/er/50%20.tar", "é北#1.tar", "x=1&y.tar"]
    for name in [*names, "notes.txt", ".hidden.tar"]:
        client.put_object(Bucket="bucket", Key=f"names/{name}", Body=name.encode())
    client.put_object(Bucket="bucket", Key="names/empty/")
    listing = list_url("s3://bucket/names/**/*.tar")
    assert list(listing.files) == sorted(names)
    for name, file in listing.files.items():
        download.download_listed(file, tmp_path / "copy")
        assert (tmp_path / "copy").read_bytes() == name.encode()


def test_a_fetch_goes_on_after_a_cut_connection(client, relay, tmp_path):
    client.put_object(Bucket="bucket", Key="cut.tar", Body=CONTENT)
    (tmp_path / "copy.part").write_bytes(CONTENT[:1_500_000])
    file, cuts = objects.look_up("s3://bucket/cut.tar"), iter([100_000])
    relay.cuts = lambda line: next(cuts, None) if line == "GET /bucket/cut.tar" else None
    relay.passed = 0
    download.download_listed(file, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT
    assert relay.cut == 1 and relay.passed < 700_000


def test_an_object_that_is_replaced_during_its_fetch_is_not_kept(client, relay, tmp_path):
    def replace_at_the_second_part(line):
        if relay.requests.count("GET /bucket/new.tar") == 2 and line == "GET /bucket/new.tar":
            client.put_object(Bucket="bucket", Key="new.tar", Body=CONTENT[::-1])

    client.put_object(Bucket="bucket", Key="new.tar", Body=CONTENT)
    file, relay.cuts = objects.look_up("s3://bucket/new.tar"), replace_at_the_second_part
    with pytest.raises(ArkwrightError, match="has changed since the run began"):
        download.download_listed(file, tmp_path / "copy")
    assert not any(tmp_path.iterdir())


def test_a_file_that_is_sent_in_parts_survives_a_cut(client, relay, tmp_path, monkeypatch):
    monkeypatch.setattr(destination, "_S3_PART_BYTES", 5 << 20)
    (path := tmp_path / "large").write_bytes(content := CONTENT * 6)
    files, cuts = {"large.tar": Local(path, len(content), checksum(content))}, iter([1_000_000])
    relay.cuts = lambda line: next(cuts, None) if "partNumber=2" in line else None
    assert Destination("s3://bucket/parts", "us", False, tmp_path).send(files) == ["large.tar"]
    assert relay.cut == 1
    assert client.get_object(Bucket="bucket", Key="parts/large.tar")["Body"].read() == content
    assert Destination("s3://bucket/parts", "us", False, tmp_path).send(files) == []


def test_a_url_that_the_server_signed_is_read_and_kept_nowhere(client, tmp_path):
    client.put_object(Bucket="bucket", Key="signed.tar", Body=shard("a"))
    url = client.generate_presigned_url("get_object", {"Bucket": "bucket", "Key": "signed.tar"})
    signature, plain = url.partition("X-Amz-Signature=")[2], url.partition("?")[0]
    with pytest.raises(ArkwrightError, match="403"):
        objects.look_up(plain)
    splits = {"train": {"sources": [{"format": "shards", "path": url}]}}
    project = Project(tmp_path, QUICK | {"splits": splits})
    output = project.run("--printshellcmds", "--verbose").output
    assert read_manifest(project.results / "train")["a0"]["source"] == f"{plain}:a0"
    for secret in (signature, KEY_ID):
        assert files_holding(secret, tmp_path) == [] and secret not in output
