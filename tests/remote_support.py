"""Corpora in tars, and servers on loopback."""

import gzip
import io
import re
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import soundfile
from workflow_support import noise

from arkwright.hashing import checksum

KEY_ID, SECRET = "MADEUPKEYID41C7E2B90", "made-up-secret-7f3a9c"
QUICK = {"features": {"enabled": False}, "cmvn": {"modes": []}, "chunks": {"utterances": 2}}


def wav(seed, seconds=0.3):
    soundfile.write(file := io.BytesIO(), noise(seed, seconds), 16000, format="WAV")
    return file.getvalue()


def tar_of(members):
    """Every member has the time 0, as in a reproducible archive."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as tar:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return file.getvalue()


def shard(prefix, count=4, seed=0, seconds=0.3, packed=False, **more):
    members = {}
    for number in range(count):
        members[f"{prefix}{number}.txt"] = f"{prefix} says {number}".encode()
        members[f"{prefix}{number}.wav"] = wav([seed, ord(prefix[0]), number], seconds)
    tar = tar_of(members | more)
    return gzip.compress(tar, mtime=0) if packed else tar


def files_holding(secret, folder):
    """Of the results and of what Snakemake keeps."""
    paths = [it for top in ("results", ".snakemake") for it in (folder / top).rglob("*")]
    assert any(it.suffix == ".log" and ".snakemake" in it.parts for it in paths)
    return [
        path
        for path in paths
        if secret in str(path) or (path.is_file() and secret.encode() in path.read_bytes())
    ]


class Files(BaseHTTPRequestHandler):
    """Serves `server.files` with ranges and ETags. `server.on_get` may give a length to cut at."""

    def do_GET(self):
        self.send_file(unquote(urlsplit(self.path).path)[1:])

    def send_file(self, name):
        if (content := self.server.files.get(name)) is None:
            return self.send_error(404)
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "bytes=0-"))
        start, stop = int(wanted[1]), min(int(wanted[2] or len(content)) + 1, len(content))
        is_look_up = stop == 1
        if not is_look_up:
            self.server.gets.append((name, start))
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{stop - 1}/{len(content)}")
        self.send_header("Content-Length", str(stop - start))
        if self.server.has_etags:
            self.send_header("ETag", f'"{checksum(content)}"')
        self.end_headers()
        self.wfile.write(content[start:stop][: None if is_look_up else self.server.on_get()])
        return None

    def log_message(self, *_):
        pass


@contextmanager
def serving(files, handler=Files):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.files, server.gets, server.has_etags = files, [], True
        server.on_get = lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
