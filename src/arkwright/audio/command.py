"""Audio printed by a shell command, which the user has allowed with `allow_pipes`."""

import errno
import os
import subprocess
import tempfile
from typing import IO

from arkwright.audio.errors import AudioError
from arkwright.audio.limits import MAX_COMMAND_BYTES
from arkwright.reasons import Reason

_MESSAGE_BYTES = 400


def run_command(command: str, output: IO[bytes]) -> None:
    """Run `command` to its end, and write what it prints to `output`."""
    with tempfile.TemporaryFile() as messages:
        with _start(command, messages) as process:
            assert process.stdout is not None
            try:
                while block := process.stdout.read(1 << 20):
                    output.write(block)
                    if output.tell() > MAX_COMMAND_BYTES:
                        problem = f"the command printed over {MAX_COMMAND_BYTES:,} bytes"
                        raise AudioError(problem, Reason.OVER_LIMIT)
            except BaseException:
                process.kill()
                raise
        if process.returncode == 0 and output.tell():
            return
        messages.seek(max(messages.seek(0, os.SEEK_END) - _MESSAGE_BYTES, 0))
        said = " ".join(messages.read().decode(errors="replace").split())
    problem = f"ended with status {process.returncode}" if process.returncode else "printed nothing"
    raise AudioError(f"the command {problem}: {said or 'no message'}", Reason.COMMAND_FAILED)


def _start(command: str, messages: IO[bytes]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages
        )
    except (ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.E2BIG:
            raise
        raise AudioError(f"the command cannot be run: {error}", Reason.COMMAND_FAILED) from None
