"""The files, standard streams and commands that Kaldi's specifiers name."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from arkwright.atomic import atomic_path
from arkwright.errors import ArkwrightError
from arkwright.formats.ark import Location
from arkwright.formats.binary import ArkError, located


def is_file(name: str) -> bool:
    """Whether `name` is neither a standard stream nor a command."""
    return name != "-" and not name.startswith("|") and not name.endswith("|")


class Streams:
    """Opens the inputs and outputs of one program, and sees that no output replaces an input."""

    def __init__(self, allow_pipes: bool = False) -> None:
        self._allow_pipes = allow_pipes
        self._inputs: set[str] = set()
        self._outputs: set[str] = set()

    def protect(self, path: str) -> str:
        """Note that `path` is an input, and return it."""
        if path not in self._inputs and "\0" not in path:
            real = os.path.realpath(path)
            if real in self._outputs:
                raise _overwrites(path)
            self._inputs |= {path, real}
        return path

    @contextmanager
    def read(self, name: str, offset: int = 0) -> Iterator[BufferedReader]:
        """A path, read from `offset` on; `-`; or a command followed by `|`."""
        if name == "-":
            yield cast(BufferedReader, sys.stdin.buffer)
        elif name.endswith("|"):
            with self._run(name[:-1].strip(), reading=True) as pipe:
                yield cast(BufferedReader, pipe)
        else:
            with located(f"{name}:{offset}" if offset else name):
                file = Location(self.protect(name), offset, None).open()
            with file:
                yield cast(BufferedReader, file)

    @contextmanager
    def write(self, name: str) -> Iterator[IO[bytes]]:
        """A path, which gets its content whole or not at all; `-`; or `|` and a command."""
        if name == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif name.startswith("|"):
            with self._run(name[1:].strip(), reading=False) as pipe:
                yield pipe
        else:
            with self.write_path(name) as path, path.open("wb") as file:
                yield file

    @contextmanager
    def write_path(self, name: str) -> Iterator[Path]:
        """Where to write what should end up as the file `name`."""
        if os.path.isdir(name) or name.endswith("/") or not name:
            raise ArkwrightError(f"cannot write {name!r}: it names a folder")
        # A rename would replace a device or a named pipe instead of writing to it.
        if name in ("/dev/stdout", "/dev/stderr") or (
            os.path.exists(name) and not os.path.isfile(name)
        ):
            yield Path(name)
            return
        real = os.path.realpath(name)
        if real in self._inputs:
            raise _overwrites(name)
        if real in self._outputs:
            raise ArkwrightError(f"{name} is named for two outputs")
        self._outputs.add(real)
        with atomic_path(Path(real)) as partial:
            try:
                partial.touch()
            except OSError as error:
                raise ArkwrightError(f"cannot write {name}: {error.strerror}") from None
            yield partial

    @contextmanager
    def _run(self, command: str, reading: bool) -> Iterator[IO[bytes]]:
        if not self._allow_pipes:
            raise ArkwrightError(
                f"{command!r} is a command; give --allow-pipes if you trust it and want it run"
            )
        process = subprocess.Popen(
            command,
            shell=True,
            stdin=None if reading else subprocess.PIPE,
            stdout=subprocess.PIPE if reading else None,
        )
        pipe = cast(IO[bytes], process.stdout or process.stdin)
        try:
            yield pipe
            if reading:
                pipe.read()
            pipe.close()
        except BrokenPipeError:
            if reading:
                raise
            raise ArkwrightError(f"the command {command!r} stopped reading early") from None
        except ArkError:
            # If the output broke off because the command failed, that is the better message.
            if not reading or pipe.read(1) or process.wait() == 0:
                raise
        finally:
            with suppress(BrokenPipeError):
                pipe.close()
            status = process.wait()
        if status:
            raise ArkwrightError(f"the command {command!r} failed with status {status}")


def _overwrites(name: str) -> ArkwrightError:
    return ArkwrightError(f"{name} is both an input and an output; write to another file")
