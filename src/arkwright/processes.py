"""What the system says of processes: a name to put in files, whether one is gone, its memory."""

import os
import re
import resource
from contextlib import suppress
from pathlib import Path

_HOST = re.sub(r"\W", "_", os.uname().nodename)


def this_process() -> str:
    return f"{_HOST}-{os.getpid()}"


def has_died_here(process: str) -> bool:
    """False for a process of another host, which cannot be looked up."""
    host, _, pid = process.partition("-")
    if host != _HOST:
        return False
    import psutil

    try:
        # In a container, it may be that nobody collects the orphans of a killed run.
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except (psutil.AccessDenied, ValueError, OverflowError):
        return False


def peak_memory_mb() -> float:
    # On Linux, ru_maxrss starts from the size of the parent; VmHWM is this program's own.
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_bytes().split(b"VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
