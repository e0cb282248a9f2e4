import hashlib
import logging
import random
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from arkwright.corpora.fetch import download as module
from arkwright.corpora.fetch.download import download, verify_checksum
from arkwright.errors import ArkwrightError

BODY = random.Random(0).randbytes(1_200_000)
CHECKSUM = f"sha256:{hashlib.sha256(BODY).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    """Answers each request as the next entry of the server's script says."""

    def do_GET(self):
        wanted = self.headers.get("Range")
        start = int(wanted.removeprefix("bytes=").rstrip("-")) if wanted else 0
        self.server.starts.append(start)
        act = self.server.script.pop(0) if self.server.script else "serve"
        if isinstance(act, int) or start >= len(BODY):
            self.send_response(act if isinstance(act, int) else 416)
            self.send_header("Location", "/elsewhere")
            self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            return
        start = 0 if act == "ignore range" else start
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(BODY) - 1}/{len(BODY)}")
        if act == "label as gzip":
            self.send_header("Content-Encoding", "gzip")
        if act == "chunks":
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            for part in (BODY[:-100], BODY[-100:], b""):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            return
        self.send_header("Content-Length", str(len(BODY) - start))
        self.end_headers()
        self.wfile.write(BODY[start : start + 200_000 if act in ("drop", "stall") else None])
        if act == "stall":
            self.server.finished.wait(60)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(module, "RETRY_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.starts, server.finished = [], [], threading.Event()
        server.retry_after = 0
        server.url = f"http://127.0.0.1:{server.server_port}/corpus.tar"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "corpus.tar"


def assert_complete(target):
    assert target.read_bytes() == BODY
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512"])
def test_downloads_once_and_reports_progress(server, target, caplog, algorithm):
    caplog.set_level(logging.INFO)
    checksum = f"{algorithm}:{hashlib.new(algorithm, BODY).hexdigest().upper()}"
    for _ in range(2):
        download(server.url, checksum, target)
        assert_complete(target)
    assert server.starts == [0]
    assert "2 of 2 megabytes" in caplog.text


@pytest.mark.parametrize(
    ("script", "starts"),
    [
        (["drop"] * 4, [0, 200_000, 400_000, 600_000, 800_000]),
        (["drop", "ignore range"], [0, 200_000]),
        ([503, 429], [0, 0, 0]),
        (["drop", 302], [0, 200_000, 200_000]),
        (["label as gzip"], [0]),
        (["chunks"], [0]),
    ],
)
def test_unreliable_servers(server, target, script, starts):
    server.script = list(script)
    download(server.url, CHECKSUM, target)
    assert_complete(target)
    assert server.starts == starts


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(server, target, monkeypatch, as_date):
    waits, server.script = [], [429]
    server.retry_after = formatdate(time.time() + 500, usegmt=True) if as_date else 500
    monkeypatch.setattr(module, "time", SimpleNamespace(sleep=waits.append))
    download(server.url, CHECKSUM, target)
    assert waits == [pytest.approx(500, abs=100 * as_date)]


def test_a_wait_of_hours_is_an_error_that_keeps_what_has_arrived(server, target):
    server.script, server.retry_after = ["drop", 503], 7200
    with pytest.raises(ArkwrightError, match=r"corpus\.tar: .*503.*a wait of 7,200 s"):
        download(server.url, CHECKSUM, target)
    assert target.with_name("corpus.tar.part").stat().st_size == 200_000


def test_a_stalled_server_times_out(server, target, monkeypatch):
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", 0.5)
    server.script = ["stall"]
    download(server.url, CHECKSUM, target)
    assert_complete(target)
    assert server.starts[1] > 0


def test_a_killed_download_continues(server, target):
    server.script, partial = ["stall"], target.with_name("corpus.tar.part")
    code = (
        "import sys, pathlib; from arkwright.corpora.fetch.download import download; "
        "download(*sys.argv[1:3], pathlib.Path(sys.argv[3]))"
    )
    with subprocess.Popen([sys.executable, "-c", code, server.url, CHECKSUM, target]) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.01)
        process.kill()
    kept = partial.stat().st_size
    assert not target.exists()
    download(server.url, CHECKSUM, target)
    assert_complete(target)
    assert server.starts == [0, kept]


@pytest.mark.parametrize(
    ("earlier", "starts"),
    [(BODY, [len(BODY)]), (b"stale", [5, 0]), (BODY + b"x", [len(BODY) + 1, 0])],
    ids=["complete", "of another file", "too long"],
)
def test_whatever_the_partial_file_holds(server, target, earlier, starts):
    target.with_name("corpus.tar.part").write_bytes(earlier)
    download(server.url, CHECKSUM, target)
    assert_complete(target)
    assert server.starts == starts


def test_simultaneous_downloads_share_one_transfer(server, target):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: download(server.url, CHECKSUM, target), range(4)))
    assert_complete(target)
    assert server.starts == [0]


def test_a_mismatch_names_both_checksums_and_leaves_nothing(server, target):
    with pytest.raises(ArkwrightError, match=f"{CHECKSUM}, not sha256:{'0' * 64}"):
        download(server.url, "sha256:" + "0" * 64, target)
    assert not list(target.parent.iterdir())


def test_a_refusal_is_not_retried_and_shows_no_secret(server, target):
    server.script = [404]
    with pytest.raises(ArkwrightError, match="404") as caught:
        download(server.url.replace("//", "//user:secret@") + "?key=secret", CHECKSUM, target)
    assert server.url in str(caught.value) and "secret" not in str(caught.value)
    assert server.starts == [0]


def test_giving_up_keeps_what_has_arrived(server, target):
    server.script = ["drop", 503, 503]
    with pytest.raises(ArkwrightError, match=r"503.*byte 200,000"):
        download(server.url, CHECKSUM, target)
    assert target.with_name("corpus.tar.part").read_bytes() == BODY[:200_000]


def test_nothing_listening(server, target):
    with socket.socket() as silent, pytest.raises(ArkwrightError, match="no connection"):
        silent.bind(("127.0.0.1", 0))
        download(f"http://127.0.0.1:{silent.getsockname()[1]}/a.tar", CHECKSUM, target)


def test_bad_arguments(server, target):
    for url in ("http://", "http://[/a.tar"):
        with pytest.raises(ArkwrightError, match="https URL"):
            download(url, CHECKSUM, target)
    for checksum in ("crc32:00000000", "sha256:abc", CHECKSUM[7:]):
        with pytest.raises(ArkwrightError, match=r"ALGORITHM:HEX|64 hexadecimal digits"):
            download(server.url, checksum, target)


def test_a_local_archive_is_verified(target):
    target.write_bytes(BODY)
    verify_checksum(target, CHECKSUM)
    target.write_bytes(BODY[:-1])
    with pytest.raises(ArkwrightError, match="1,199,999 bytes"):
        verify_checksum(target, CHECKSUM)
