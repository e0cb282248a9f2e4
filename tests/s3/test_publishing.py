"""From a bucket through the workflow to a bucket, and on to a trainer."""

import json

import pytest
from loader.corpus import SEQUENTIAL, assert_same_batches
from remote_support import KEY_ID, QUICK, SECRET, files_holding, shard
from workflow_support import Project

from arkwright.loader import SpeechLoader
from arkwright.loader.torch import TorchLoader

pytestmark = pytest.mark.s3
CONFIG = {"batch": {"size": 3}}


def held(client, prefix):
    listed = client.list_objects_v2(Bucket="bucket", Prefix=prefix).get("Contents", [])
    return {
        it["Key"].removeprefix(prefix): client.get_object(Bucket="bucket", Key=it["Key"])[
            "Body"
        ].read()
        for it in listed
    }


def sent(relay):
    """Since the last call, in order, less the ledger."""
    lines, relay.requests = relay.requests, []
    names = (it.removeprefix("PUT /bucket/out/") for it in lines if it.startswith("PUT"))
    return [name for name in names if name != "published.json"]


def test_publishing_resumes_sends_only_what_is_new_and_feeds_a_trainer(tmp_path, client, relay):
    client.put_object(Bucket="bucket", Key="in/a.tar.gz", Body=shard("a", 6, packed=True))
    client.put_object(Bucket="bucket", Key="in/b 100%.tar", Body=shard("b", 6))
    splits = {"train": {"sources": [{"format": "shards", "path": "s3://bucket/in/*.tar*"}]}}
    project = Project(tmp_path, QUICK | {"splits": splits, "publish": {"to": "s3://bucket/out"}})

    # The third shard breaks off half way, however often it is tried.
    tars = {}
    relay.cuts = lambda line: (
        5000
        if line.startswith("PUT") and ".tar" in line and tars.setdefault(line, len(tars)) == 2
        else None
    )
    failed = project.attempt("publish", "--printshellcmds", "--verbose")
    assert failed.code and "could not be reached" in failed.errors[0], failed.output[-3000:]
    assert failed.jobs["fetch"] == 2 and relay.cut
    arrived = held(client, "out/").keys() - {"published.json"}
    assert len(arrived) >= 2 and all(name.endswith(".tar") for name in arrived)

    relay.cuts, relay.requests = lambda line: None, []
    resumed = project.run("publish")
    order, there = sent(relay), held(client, "out/")
    assert resumed.jobs == {"publish": 1}
    assert sorted(order) == sorted(there.keys() - arrived - {"published.json"})
    assert order[-1] == "train/shards.list"
    assert f"Published to s3://bucket/out: {len(order)} of {len(there) - 1} files" in resumed.output

    # One object changes, and keeps its size.
    client.put_object(Bucket="bucket", Key="in/b 100%.tar", Body=shard("b", 6, seed=1))
    changed = project.run("publish")
    order, before, there = sent(relay), there, held(client, "out/")
    assert (changed.jobs["fetch"], changed.jobs["decompress"]) == (1, 0)
    assert sorted(order) == sorted(
        name for name in there.keys() - {"published.json"} if there[name] != before.get(name)
    )
    urls = there["train/shards.list"].decode().splitlines()
    assert 0 < sum(name.endswith(".tar") for name in order) < len(urls)

    for secret in (SECRET, KEY_ID):
        assert files_holding(secret, tmp_path) == []
        assert not any(secret in it.output for it in (failed, resumed, changed))
        assert not any(secret.encode() in content for content in there.values())
    assert json.loads(there["provenance.json"])["config"]["publish"]["to"] == "s3://bucket/out"

    local = SpeechLoader(
        project.results / "train/shards.list",
        project.results / "vocab",
        CONFIG | SEQUENTIAL,
    )
    expected = list(local)
    project.results.rename(tmp_path / "gone")
    loader = SpeechLoader("s3://bucket/out/train/shards.list", "s3://bucket/out/vocab", CONFIG)
    assert not loader.streams and len(loader) == 4
    cuts = iter([3000, None, 3000])
    relay.cuts, relay.cut = lambda line: next(cuts, None) if "GET" in line else None, 0
    assert_same_batches(list(loader), expected)
    assert relay.cut == 2

    # Workers are forked from a process that has connections of its own.
    loader.set_epoch(0)
    keys = [batch["keys"] for batch in TorchLoader(loader, num_workers=2)]
    assert keys == [batch["keys"] for batch in expected]
