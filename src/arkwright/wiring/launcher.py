"""A process that forks a run's local jobs, so that each module is imported once and not by all.

A job's command is `launch.py`, which hands over its arguments, environment and streams, and waits.
"""

import ast
import fcntl
import gc
import marshal
import os
import runpy
import secrets
import select
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from arkwright.cores import open_seats, take_seat
from arkwright.wiring import launch

# Libraries read these as they are imported, before the job's own environment is known.
# A process that forks should have no other threads.
_ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
# Ignored where the run ignores it, as when it was started in the background.
_ON_INTERRUPT = signal.getsignal(signal.SIGINT)


@contextmanager
def launching(
    python: Sequence[str], environment: dict[str, str], cores: int = 1
) -> Iterator[list[str]]:
    """Yield the words that run a script in place of `python`. The jobs share `cores`."""
    name = f"arkwright-{secrets.token_hex(8)}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")  # no file, so a kill leaves nothing behind
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [*python, "-m", __name__, str(listener.fileno()), str(cores)],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | environment | _ONE_THREAD,
        )
    with server:
        yield [sys.executable, "-I", "-S", launch.__file__, name]


def _serve(listener: socket.socket) -> None:
    """Until standard input ends, which it does with the run, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client, suppress(OSError, EOFError):
            if launch.is_ours(client):
                _fork_job(listener, client)
        _collect_ended_jobs()
    _collect_ended_jobs()


def _fork_job(listener: socket.socket, client: socket.socket) -> None:
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    try:
        with client.makefile("rb") as request:
            arguments, environment, folder = marshal.load(request)
        arguments = list(map(os.fsdecode, arguments))
        _import_for(arguments[0])
        leave_seat = take_seat()
        if os.fork() == 0:
            listener.close()
            status = 1
            try:
                status = _run_job(client, streams, arguments, environment, folder)
            finally:
                leave_seat()
                with suppress(OSError):
                    sys.stdout.flush()
                    client.send(bytes([status]))
                os._exit(status)
    finally:
        for stream in streams:
            os.close(stream)


@cache
def _import_for(script: str) -> None:
    with suppress(Exception):  # the job will meet the same fault, and report it
        body = ast.parse(Path(script).read_bytes()).body
        imports = [it for it in body if isinstance(it, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module([*imports], []), script, "exec"), {})
    gc.freeze()


def _run_job(
    client: socket.socket,
    streams: list[int],
    arguments: list[str],
    environment: dict[bytes, bytes],
    folder: bytes,
) -> int:
    try:
        # If the command is killed, its socket closes, and SIGIO ends the job too.
        fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
        signal.signal(signal.SIGINT, _ON_INTERRUPT)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(folder)
        os.environb.clear()
        os.environb.update(environment)
        sys.argv = arguments
        gc.enable()
        runpy.run_path(arguments[0], run_name="__main__")
        return 0
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
    except Exception:
        traceback.print_exc()
    return 1


def _collect_ended_jobs() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


if __name__ == "__main__":
    open_seats(int(sys.argv[2]))
    _serve(socket.socket(fileno=int(sys.argv[1])))
