"""Shards from a server on the loopback interface."""

import gzip
import io
import logging
import os
import random
import re
import shutil
import ssl
import subprocess
import threading
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import fsspec
import pytest
from loader.corpus import SEQUENTIAL, SKIP, assert_same_batches, keys_of, write_lines

from arkwright.corpora.fetch import http
from arkwright.errors import ArkwrightError
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.options import ReadOptions
from arkwright.loader.speech.sources import storage

QUICK = {"retries": 2, "retry_seconds": 0}
SIGNED = "?Credential=a%2Fb%2Bc&Signature=SECRET%3D%3D&x=~_%20+"


class Shards(BaseHTTPRequestHandler):
    """Requests for 001.tar meet the server's faults, one each, until those run out."""

    def do_GET(self):
        server, name = self.server, urlsplit(self.path).path[1:]
        server.requests.append(self.path)
        if name.startswith("moved/"):
            return self.answer(302, {"Location": name.removeprefix("moved") + SIGNED})
        fault = server.faults.pop(0) if server.faults and name == "001.tar" else None
        if isinstance(fault, int):
            return self.answer(fault, server.refusal_headers)
        data, headers = (
            (server.folder / name).read_bytes(),
            {"ETag": len(server.faults) * server.edits},
        )
        wanted = server.ranges and re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if wanted:
            start, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
            headers["Content-Range"] = f"bytes {start}-{last}/{len(data)}"
            data = data[start : last + 1]
        if fault != "cut unannounced":
            headers["Content-Length"] = len(data)
        self.answer(206 if wanted else 200, headers)
        if fault is not None:
            data = data[: int(len(data) * (fault if isinstance(fault, float) else 0.5))]
        server.sent += len(data)
        self.wfile.write(data)
        if fault == "stall":
            server.closing.wait()
        return None

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Shards) as server:
        server.folder, server.requests, server.faults, server.refusal_headers = folder, [], [], {}
        server.ranges, server.edits, server.sent, server.closing = True, False, 0, threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def server(any_list, tmp_path):
    with serving(any_list.parent) as server:
        server.list = list_of(tmp_path, server.url + "/{}")
        for manifest in any_list.parent.glob("manifest.parquet"):
            shutil.copy(manifest, tmp_path)
        yield server


def list_of(folder, pattern):
    return write_lines(folder / "shards.list", [pattern.format(f"00{n}.tar") for n in range(3)])


def read_forwards(source):
    return SpeechLoader(source, config=SEQUENTIAL)


def read_all(url, **options):
    with storage.open_stream(url, ReadOptions(**QUICK | options)) as file:
        return file.read()


@pytest.mark.parametrize("ranges", [True, False])
def test_urls_give_the_batches_that_files_give(server, any_list, ranges):
    server.ranges = ranges
    assert_same_batches(SpeechLoader(server.list), read_forwards(any_list))
    assert len(server.requests) == 3


@pytest.mark.parametrize("fault", ["cut", "cut unannounced", "stall", 503])
def test_a_passing_fault_loses_and_repeats_nothing(server, any_list, fault):
    server.faults = [fault]
    read = QUICK | {"timeout_seconds": 0.5 if fault == "stall" else 60}
    assert_same_batches(SpeechLoader(server.list, config={"read": read}), read_forwards(any_list))
    assert not server.faults


@pytest.mark.parametrize("fault", [0.0, 404])
def test_a_lasting_fault_names_the_shard_or_is_skipped(server, fault):
    server.faults = [fault] * 100
    with pytest.raises(ArkwrightError, match=r"127\.0\.0\.1:\d+/001\.tar.*cannot be read"):
        list(SpeechLoader(server.list, config={"read": QUICK}))
    assert server.requests.count("/001.tar") == 3
    loader = SpeechLoader(server.list, config={"read": QUICK | SKIP})
    assert {int(key[2:]) for key in keys_of(loader)} == {*range(20), *range(40, 60)}
    assert loader.skipped.keys() == {"unreadable_shard"}


def test_a_dropped_connection_goes_on_where_it_was(server, any_list):
    assert_same_batches(SpeechLoader(server.list), read_forwards(any_list))
    needed, server.sent, server.faults = server.sent, 0, [0.5, 0.2, 0.9]
    read = QUICK | {"retries": 1}
    assert_same_batches(SpeechLoader(server.list, config={"read": read}), read_forwards(any_list))
    assert (server.faults, server.sent) == ([], needed)


@pytest.mark.parametrize("any_list", ["planned"], indirect=True)
def test_an_epoch_begun_on_local_shards_can_end_at_urls(server, any_list):
    local, distant = SpeechLoader(any_list), SpeechLoader(server.list)
    batches = iter(local)
    next(batches)
    distant.load_state_dict(local.state_dict())
    assert_same_batches(distant, batches)


def test_a_compressed_shard_goes_on_too(foreign_list, tmp_path):
    packed = gzip.compress((foreign_list.parent / "001.tar").read_bytes(), 1)
    (tmp_path / "001.tar").write_bytes(packed)
    with serving(tmp_path) as server:
        server.faults = [0.5]
        loader = SpeechLoader(server.url + "/001.tar", config={"read": QUICK})
        assert_same_batches(loader, SpeechLoader(foreign_list.parent / "001.tar"))
    assert (server.faults, server.sent) == ([], len(packed))


@pytest.mark.parametrize("ranges", [True, False])
def test_any_faults_leave_the_bytes_as_they_are(tmp_path, ranges):
    draw = random.Random(ranges)
    (tmp_path / "001.tar").write_bytes(data := draw.randbytes(400_000))
    with serving(tmp_path) as server:
        server.ranges, url = ranges, server.url + "/001.tar"
        for _ in range(8):
            faults = [draw.choice([draw.random(), 0.0, 503]) for _ in range(4)]
            server.faults = faults.copy()
            assert read_all(url, retries=4) == data
            server.faults, start, size = faults, draw.randrange(200_000), draw.randrange(1, 200_000)
            options = ReadOptions(retries=4, retry_seconds=0)
            assert storage.read_url_range(url, start, size, options) == data[start:][:size]


def test_a_shard_that_is_replaced_between_connections_is_not_joined(server):
    server.faults, server.edits = [0.5, 0.5], True
    with pytest.raises(ArkwrightError, match=r"001\.tar.*changed while it was being read"):
        list(SpeechLoader(server.list, config={"read": QUICK}))


def test_another_file_system_goes_on_too(monkeypatch):
    data, starts = random.Random(0).randbytes(400_000), []

    class Failing(io.BytesIO):
        def read(self, size):
            starts.append(self.tell())
            if len(starts) == 2:
                raise ConnectionResetError
            return super().read(size)

    failing = SimpleNamespace(open=lambda url, mode: Failing(data))
    monkeypatch.setattr(fsspec, "filesystem", lambda protocol: failing)
    assert read_all("made-up://a.tar") == data
    assert starts[1] == starts[2] > 0


def test_fsspec_gives_the_batches_that_files_give(server, any_list, tmp_path):
    memory = fsspec.filesystem("memory")
    for shard in any_list.parent.glob("*.tar"):
        memory.pipe_file(f"/shards/{shard.name}", shard.read_bytes())
    source = list_of(tmp_path, "memory://shards/{}")
    assert_same_batches(SpeechLoader(source), read_forwards(any_list))
    memory.rm("/shards", recursive=True)


@pytest.mark.parametrize("path", ["/{}" + SIGNED, "/moved/{}"])
def test_a_signature_arrives_as_it_was_written(server, tmp_path, path):
    assert len(keys_of(SpeechLoader(list_of(tmp_path, server.url + path)))) == 60
    assert {f"/00{number}.tar{SIGNED}" for number in range(3)} <= set(server.requests)


def test_the_proxy_in_the_environment_is_used(server, any_list, monkeypatch):
    with serving(any_list.parent) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        list(SpeechLoader(server.list))
        assert (server.requests, min(proxy.requests)) == ([], server.url + "/000.tar")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        list(SpeechLoader(server.list))
        assert len(server.requests) == len(proxy.requests) == 3


@pytest.mark.parametrize(("asked", "wait"), [("7", 7), ("1", 2), ("soon", 2)])
def test_retry_after_is_obeyed(server, monkeypatch, asked, wait):
    waits, server.faults, server.refusal_headers = [], [429], {"Retry-After": asked}
    monkeypatch.setattr(storage, "time", SimpleNamespace(sleep=waits.append))
    assert len(keys_of(SpeechLoader(server.list, config={"read": {"retry_seconds": 2}}))) == 60
    assert waits == [wait]


def test_a_wait_of_hours_is_an_error(server):
    server.faults, server.refusal_headers = [503], {"Retry-After": "7200"}
    with pytest.raises(ArkwrightError, match=r"001\.tar.*503.*a wait of 7,200 s"):
        list(SpeechLoader(server.list))


@pytest.mark.parametrize("fault", ["refused", "damaged", "speaker", "unknown", "twice", "list"])
def test_no_message_shows_a_secret(server, any_list, tmp_path, caplog, fault):
    caplog.set_level(logging.INFO)
    pattern = server.url.replace("//", "//user:SECRET@") + "/{}" + SIGNED
    source, config = list_of(tmp_path, pattern), {"read": QUICK}
    if fault == "damaged":
        server.folder = shutil.copytree(server.folder, tmp_path / "damaged")
        (server.folder / "001.tar").write_bytes(b"x" * 1_000_000)
    elif fault == "speaker":
        config["speakers"] = write_lines(tmp_path / "speakers", ["nobody 0"])
    elif fault == "unknown":
        source = list_of(tmp_path, pattern.replace("http", "nonsense").format("other.tar"))
    elif fault == "list":
        source = pattern.format("shards.list")
    else:
        server.faults = [403] * 100
        source.write_text(source.read_text() * (2 if fault == "twice" else 1))
    with pytest.raises(ArkwrightError, match=r"://127\.0\.0\.1:\d+/\w") as caught:
        list(SpeechLoader(source, config=config))
    assert "SECRET" not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl program")
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", None])
def test_a_private_authority_is_trusted_only_if_named(tmp_path, monkeypatch, request, variable):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "crt", tmp_path / "key")
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    http._system_context.cache_clear()
    request.addfinalizer(http._system_context.cache_clear)
    with serving(tmp_path, tls) as server:
        if variable:
            monkeypatch.setenv(variable, str(tmp_path / "crt"))
            assert read_all(server.url + "/crt") == (tmp_path / "crt").read_bytes()
        else:
            with pytest.raises(ArkwrightError, match="secure connection failed"):
                storage.read_url_range(server.url + "/crt", 0, 1, ReadOptions(retries=0))


def test_an_unknown_kind_of_url_is_never_skipped(tmp_path):
    source = write_lines(tmp_path / "shards.list", ["nonsense://a.tar"])
    with pytest.raises(ArkwrightError, match="cannot open this kind of URL"):
        list(SpeechLoader(source, config={"read": SKIP}))
