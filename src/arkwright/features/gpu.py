"""Shares a machine's GPUs among the jobs on it."""

import fcntl
import os
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path

from arkwright.errors import ArkwrightError

# Not the job's own TMPDIR, if we can help it: all jobs on the machine must see the same locks.
_LOCK_FOLDER = Path("/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir())


def choose_device(device: str, option: str = "features.device") -> str:
    """The torch device for the value of a `device` option."""
    if device == "cpu":
        return device
    import torch

    if not torch.cuda.is_available():
        raise ArkwrightError(
            f"{option} is cuda, but {_why_no_gpu(torch.version.cuda)}. "
            f"To compute on the CPU instead, set {option} to cpu."
        )
    return f"cuda:{_own_gpu()}"


@cache
def _own_gpu() -> int:
    import torch

    # Torch lists only what CUDA_VISIBLE_DEVICES allows. Indices differ between jobs; UUIDs do not.
    visible = range(torch.cuda.device_count())
    return claim([str(torch.cuda.get_device_properties(i).uuid) for i in visible], _LOCK_FOLDER)


def _why_no_gpu(cuda_version: str | None) -> str:
    if cuda_version is None:
        return "this torch was built without CUDA; install a CUDA build"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    hint = "" if visible is None else f" (CUDA_VISIBLE_DEVICES is '{visible}')"
    return (
        f"torch finds no GPU{hint}; check that `nvidia-smi` shows one with a driver for "
        f"CUDA {cuda_version} and, on a cluster, that the job was given one"
    )


def claim(gpus: Sequence[str], folder: Path) -> int:
    """The index of the named GPU that has the fewest jobs, which now counts this process too.

    Each GPU has a row of seats, and a job locks the first free one. The system releases the lock
    however the process ends. Nobody waits: a job beyond one for each GPU shares.
    """
    return next(
        index
        for seat in count()
        for index, gpu in enumerate(gpus)
        if _lock(folder / f"arkwright-gpu-{gpu}-{seat}.lock")
    )


def _lock(path: Path) -> bool:
    try:
        descriptor = _open(path)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
    except OSError as error:
        raise ArkwrightError(
            f"Cannot reserve a GPU through {path}: {error.strerror}. Make that file lockable."
        ) from error
    return True  # The descriptor stays open, and so locked.


def _open(path: Path) -> int:
    """Other users' jobs lock the same file, and Linux refuses O_CREAT on theirs in /tmp."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    os.fchmod(descriptor, 0o444)
    return descriptor
