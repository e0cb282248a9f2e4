"""`hf://`, through the Hub's own client, against a mock on loopback."""

import json
import re
from urllib.parse import unquote, urlsplit

import pytest
from hub_support import encoded, write_table
from remote_support import QUICK, SECRET, Files, files_holding, serving
from workflow_support import Project, noise

import arkwright
from arkwright.hashing import checksum

pytestmark = pytest.mark.s3
TOKEN, SIGNATURE = f"hf_{SECRET}", "made-up-signature-52be"
CARD = b"""---
configs:
- {config_name: en, data_files: [{split: train, path: en/train-*}, {split: test, path: en/test-*}]}
- {config_name: de, data_files: [{split: train, path: de/train-*}]}
---
"""


class Hub(Files):
    """The private dataset o/n. As on the Hub, a file's bytes are behind a signed redirection."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        if (name := path.removeprefix("/cdn/")) != path:
            return self.send_error(403) if name in self.server.refused else self.send_file(name)
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.send_error(401)
        if match := re.fullmatch("/datasets/o/n/resolve/main/(.+)", path):
            return self.answer(302, Location=f"/cdn/{match[1]}?Signature={SIGNATURE}")
        if match := re.fullmatch("/api/datasets/o/n/tree/main/?(.*)", path):
            return self.answer(200, self.tree(f"{match[1]}/".lstrip("/")))
        return self.answer(200, {"id": "o/n"}) if path == "/api/datasets/o/n" else self.answer(404)

    def tree(self, folder):
        entries = {}
        for name, content in self.server.files.items():
            if name.startswith(folder):
                path = folder + name.removeprefix(folder).partition("/")[0]
                kind = "file" if path == name else "directory"
                entries[path] = {"type": kind, "size": len(content), "oid": checksum(content)}
        return [entry | {"path": path} for path, entry in entries.items()]

    def answer(self, status, value=None, **headers):
        body = json.dumps(value).encode()
        self.send_response(status)
        for name, text in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(body)


def test_only_the_chosen_split_is_fetched_and_no_secret_is_kept(tmp_path, monkeypatch):
    def table(seed):
        audio = {"bytes": encoded(noise(seed), "WAV"), "path": f"{seed}.wav"}
        write_table(tmp_path / "made.parquet", [{"id": f"u{seed}", "audio": audio, "text": "hi"}])
        return (tmp_path / "made.parquet").read_bytes()

    names = ["en/train-0.parquet", "en/train-1.parquet", "en/test-0.parquet", "de/train-0.parquet"]
    files = {"README.md": CARD} | {name: table(seed) for seed, name in enumerate(names)}
    source = {"format": "huggingface", "path": "hf://datasets/o/n", "subset": "en"}
    splits = {"train": {"sources": [source | {"split": "train"}]}}
    project = Project(tmp_path, QUICK | {"splits": splits})
    with serving(files, Hub) as hub:
        for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HUGGINGFACE_CO_STAGING"):
            monkeypatch.delenv(name, raising=False)
        for name in ("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK"):
            monkeypatch.setenv(name, "1")
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        hub.refused = set()
        first = project.run("shards", "--verbose")
        assert {name for name, _ in hub.gets} == {"README.md", *names[:2]}
        train = arkwright.open_results(project.results)["train"]
        assert (train.audio("u1") == noise(1)).all() and len(train) == 2

        # Of the same size. The client's message quotes the signed URL.
        files[names[1]], hub.refused = table(7), {names[1]}
        second = project.attempt("shards")
        assert second.errors[0].startswith(f"hf://datasets/o/n/{names[1]}: access is denied")
    for secret in (TOKEN, SIGNATURE):
        assert files_holding(secret, tmp_path) == []
        assert secret not in first.output + second.output
