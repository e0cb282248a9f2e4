"""Naming a process in files, so that a later one can tell whether it is gone."""

import os
import re

_HOST = re.sub(r"\W", "_", os.uname().nodename)


def this_process() -> str:
    return f"{_HOST}-{os.getpid()}"


def has_died_here(process: str) -> bool:
    """False for a process of another host, which cannot be looked up."""
    host, _, pid = process.partition("-")
    if host != _HOST:
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (PermissionError, ValueError, OverflowError):
        pass
    return False
