"""Sources at URLs, and compressed tars, through the whole workflow."""

import gzip
import lzma

import pytest
from remote_support import QUICK, SECRET, files_holding, serving, shard, tar_of, wav
from workflow_support import Project, read_jsonl, read_manifest

import arkwright


@pytest.fixture(autouse=True)
def without_a_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def recordings(speaker, seed):
    members = {f"corpus/{speaker}/1.wav": wav(seed), f"corpus/{speaker}/1.txt": b"hello"}
    return gzip.compress(tar_of(members | {"corpus/LICENSE": b"free"}), mtime=0)


def test_each_file_is_copied_once_and_a_change_redoes_only_its_own(tmp_path):
    orphan = {"lost.txt": b"no audio"}
    files = {"s/0.tar.gz": shard("a", packed=True, **orphan), "s/1.tar": shard("b")}
    files |= {"ann.tgz": recordings("ann", 1), "bob.tgz": recordings("bob", 2)}
    (tmp_path / "here").mkdir()
    (tmp_path / "here/c.tar.xz").write_bytes(lzma.compress(shard("c", **{"gone.txt": b"x"})))
    with serving(files) as server:

        def splits(signature):
            signed = f"?X-Amz-Date={len(signature)}&X-Amz-Signature={signature}"
            sources = [
                {"format": "shards", "path": f"{server.url}/s/{{0.tar.gz,1.tar}}{signed}"},
                {"format": "shards", "path": "here"},
                {"format": "folder", "archive": f"{server.url}/{{ann,bob}}.tgz{signed}"},
            ]
            return {"train": {"sources": sources}}

        config = QUICK | {"splits": splits(SECRET), "filter": {"max_rejected": 0.5}}
        project = Project(tmp_path, config)
        jobs = project.run("--printshellcmds").jobs
        assert (jobs["fetch"], jobs["decompress"], jobs["unpack"]) == (4, 2, 2)
        assert files_holding(SECRET, tmp_path) == []
        before = read_manifest(project.results / "train")
        assert len(before) == 14
        assert before["a1"]["source"] == f"{server.url}/s/0.tar.gz:a1"
        assert before["c1"]["source"] == "here/c.tar.xz:c1"
        rejects = read_jsonl(project.results / "train/rejects.jsonl")
        places = {f"{server.url}/s/0.tar.gz:lost", "here/c.tar.xz:gone"}
        assert {reject["source"] for reject in rejects} == places

        # The same sizes, names and times inside. A new signature is no change.
        files |= {"s/1.tar": shard("b", seed=1), "bob.tgz": recordings("bob", 3)}
        project.configure(splits=splits(SECRET * 2))
        old = {key: arkwright.open_results(project.results)["train"].audio(key) for key in before}
        server.gets.clear()
        jobs = project.run("shards").jobs
        assert sorted(server.gets) == [("bob.tgz", 0), ("s/1.tar", 0)]
        assert (jobs["decompress"], jobs["unpack"]) == (0, 1)
        train = arkwright.open_results(project.results)["train"]
        changed = {key for key in before if (train.audio(key) != old[key]).any()}
        assert changed == {key for key in before if key.startswith("b")} and len(changed) == 5
        after = read_manifest(project.results / "train")
        redone = {key for key in before if before[key]["shard"] != after[key]["shard"]}
        assert redone == {
            key
            for key in before
            if any(before[key]["shard"] == before[it]["shard"] for it in changed)
        }
        assert "a0" not in redone and "c0" not in redone

        del files["s/1.tar"]
        assert (
            project.fail("shards").strip()
            == f"{server.url}/s/1.tar: the server answered 404 Not Found"
        )
