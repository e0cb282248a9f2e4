"""SeaweedFS on loopback, behind a relay that can cut connections.

A new server holds writes back for about 15 s, so the tests that write nothing come first.
"""

import json
import os
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from remote_support import KEY_ID, SECRET
from workflow_support import ROOT

LOOPBACK = "127.0.0.1"
PORTS = [
    f"-{it}.port{kind}" for it in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [it.getsockname()[1] for it in held]


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Made-up keys, and nothing of the user's that could lead a client elsewhere."""
    nothing = str(tmp_path_factory.mktemp("aws") / "absent")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "FSSPEC_", "WEED_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "FSSPEC_CONFIG_DIR"):
            patch.setenv(name, nothing)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        yield patch


@pytest.fixture(scope="session")
def client(environment, tmp_path_factory):
    """botocore's, straight to the server."""
    import botocore.config
    import botocore.session

    folders = [
        os.environ.get("SEAWEEDFS_BIN", ""),
        str(ROOT / ".seaweedfs/bin"),
        os.environ["PATH"],
    ]
    if (weed := shutil.which("weed", path=os.pathsep.join(filter(None, folders)))) is None:
        pytest.fail("SeaweedFS is not installed: put weed on PATH, or its folder in SEAWEEDFS_BIN")
    folder = tmp_path_factory.mktemp("seaweedfs")
    keys = [{"accessKey": KEY_ID, "secretKey": SECRET}]
    user = {"name": "tests", "credentials": keys, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
    command = [
        *(weed, "server", "-dir=.", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=100"),
        *("-volume.max=50", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"),
        *(f"{flag}={port}" for flag, port in ports.items()),
    ]
    client = botocore.session.get_session().create_client(
        "s3",
        endpoint_url=f"http://{LOOPBACK}:{ports['-s3.port']}",
        region_name="us-east-1",
        config=botocore.config.Config(signature_version="s3v4"),
    )
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen(
            command, cwd=folder, env={"HOME": str(folder)}, stdout=log, stderr=log
        )
    try:
        for _ in range(600):
            with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                if not client.list_buckets()["Buckets"]:
                    client.create_bucket(Bucket="bucket")
                client.put_object(Bucket="bucket", Key="ready", Body=bytes(100_000))
                break
            assert server.poll() is None, (folder / "log").read_text()[-3000:]
            time.sleep(0.1)
        else:
            pytest.fail((folder / "log").read_text()[-3000:])
        yield client
    finally:
        server.kill()
        server.wait()
        for port in ports.values():  # It has no option to put these elsewhere.
            for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                left.unlink()


class Relay(socketserver.BaseRequestHandler):
    """Notes each request's first line. Where `server.cuts(line)` gives a number, the connection
    breaks once that many more bytes have passed, in either direction."""

    def handle(self):
        self.left = None
        with socket.create_connection((LOOPBACK, self.server.port)) as behind:
            answers = threading.Thread(target=self.pass_on, args=(behind, self.request))
            answers.start()
            self.pass_on(self.request, behind)
            answers.join()

    def pass_on(self, source, sink):
        with suppress(OSError):
            while block := source.recv(1 << 14):
                if source is self.request and block.startswith((b"GET /", b"PUT /", b"HEAD /")):
                    self.server.requests.append(line := block.partition(b" HTTP/")[0].decode())
                    self.left = self.server.cuts(line)
                if self.left is not None:
                    self.left -= len(block)
                    if self.left < 0:
                        self.server.cut += 1
                        break
                self.server.passed += len(block)
                sink.sendall(block)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="session")
def listening(environment, client):
    with socketserver.ThreadingTCPServer((LOOPBACK, 0), Relay) as server:
        server.daemon_threads, server.port = True, int(client.meta.endpoint_url.rpartition(":")[2])
        environment.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def relay(listening):
    """All of Arkwright's requests pass through it."""
    listening.requests, listening.cuts = [], lambda line: None
    listening.cut = listening.passed = 0
    return listening
