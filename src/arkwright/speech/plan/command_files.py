"""The files that a `wav.scp` command may read."""

import os
import re
import shlex
from contextlib import suppress

_OUTPUT_REDIRECTION = re.compile(r"""(?:^|\s)[\d&]?>+\s*[^\s;|&'"]+""")
_SEPARATORS = re.compile(r"""[\s<>;|&()=,:'"`]+""")
# These change from one process to the next. /dev/shm holds ordinary files.
_DEVICE = re.compile(r"/dev/(?!shm/)|/proc/")


def files_named(command: str) -> list[str]:
    """Each word that could be a path, also within `--in=PATH`, `ARK:OFFSET` or an inner command."""
    command = _OUTPUT_REDIRECTION.sub(" ", command)
    words = _SEPARATORS.split(command)
    with suppress(ValueError):
        words += shlex.split(command)
        if "$" in command or "~" in command:
            words += [os.path.expanduser(os.path.expandvars(word)) for word in words]
    return [
        word
        for word in dict.fromkeys(words)
        if word and not _DEVICE.match(word) and not os.path.isdir(word)
    ]
