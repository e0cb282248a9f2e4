"""A process that forks a run's local jobs, so that each module is imported once and not by all.

A job's command is `launch.py`, which hands over its arguments, environment and streams, and waits.
"""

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
from collections.abc import Iterable
from contextlib import suppress

from arkwright.cores import open_seats, take_seat
from arkwright.wiring import launch
from arkwright.wiring.preload import import_basics, import_for

# By default glibc returns each utterance's arrays to the system, and faults them in again.
KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "64000000", "MALLOC_MMAP_THRESHOLD_": "32000000"}
# -P keeps the scripts' folder off the import path, where their names could hide modules.
PYTHON = (sys.executable, "-X", "utf8", "-P")
_LONGEST_MESSAGE = 1 << 16
# Libraries read these as they are imported, before the job's own environment is known.
# A process that forks should have no other threads.
_ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
# Ignored where the run ignores it, as when it was started in the background.
_ON_INTERRUPT = signal.getsignal(signal.SIGINT)


class Launcher:
    """The run's end of it. `python` has the words that run a script in place of `PYTHON`."""

    def __init__(self) -> None:
        name = f"arkwright-{secrets.token_hex(8)}"
        self.python = [sys.executable, "-I", "-S", launch.__file__, name]
        self._announced: set[str] = set()
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, socket.socket(socket.AF_UNIX) as listener:
            theirs.setblocking(True)  # whatever default the user's Snakefile has set
            listener.bind(f"\0{name}")  # no file, so a kill leaves nothing behind
            listener.listen(socket.SOMAXCONN)
            sockets = [listener.fileno(), theirs.fileno()]
            self._server = subprocess.Popen(
                [*PYTHON, "-m", __name__, *map(str, sockets)],
                stdin=subprocess.DEVNULL,
                pass_fds=sockets,
                env=os.environ | KEEP_FREED_MEMORY | _ONE_THREAD,
            )
        self._is_open = False

    def open(self, cores: int) -> None:
        """Call this before the first job. The jobs share `cores`."""
        self._is_open = True
        self._send(b"%d" % cores)

    def expect(self, scripts: Iterable[str]) -> None:
        """It imports for these, in their order, while no job waits."""
        for script in scripts:
            if script not in self._announced:
                self._announced.add(script)
                self._send(os.fsencode(script))

    def close(self) -> None:
        with self._requests, suppress(OSError):
            self._requests.shutdown(socket.SHUT_RDWR)  # a fork of this process may hold it too
        if not self._is_open:
            self._server.kill()  # it may be importing still
        self._server.wait()

    def _send(self, message: bytes) -> None:
        with suppress(OSError):  # if it has died, each job starts Python itself
            self._requests.send(message)


def _serve(listener: socket.socket, run: socket.socket) -> None:
    """Until the run's socket closes, which it does however the run ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    import_basics()
    open_seats(int(run.recv(_LONGEST_MESSAGE) or 1))
    while True:
        if listener in select.select([listener, run], [], [])[0]:
            with listener.accept()[0] as client, suppress(OSError, EOFError):
                if launch.is_ours(client):
                    _fork_job([listener, run], client)
        elif script := run.recv(_LONGEST_MESSAGE):
            import_for(os.fsdecode(script))
        else:
            break
        _collect_ended_jobs()
    _collect_ended_jobs()


def _fork_job(own: list[socket.socket], client: socket.socket) -> None:
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    try:
        with client.makefile("rb") as request:
            arguments, environment, folder = marshal.load(request)
        arguments = list(map(os.fsdecode, arguments))
        import_for(arguments[0])
        leave_seat = take_seat()
        if os.fork() == 0:
            for connection in own:
                connection.close()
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
    _serve(*(socket.socket(fileno=int(number)) for number in sys.argv[1:]))
    os._exit(0)  # the run waits, and unloading the modules would serve nothing
