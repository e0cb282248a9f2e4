"""Tells a lack of memory from torch's other failures."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from arkwright.errors import ArkwrightError

# CUDA, cuBLAS and the CPU allocator each have their own words. cuFFT has two ways to say it.
_SIGNS = ("out of memory", "ALLOC_FAILED", "can't allocate memory", "CUFFT_INTERNAL_ERROR")


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in _SIGNS)


@contextmanager
def needing_memory(device: torch.device, purpose: str) -> Iterator[None]:
    """For work that cannot be made smaller."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise no_memory(device, purpose, error) from error


def no_memory(device: torch.device, purpose: str, error: RuntimeError) -> ArkwrightError:
    said = str(error).partition("\n")[0]
    return ArkwrightError(
        f"{device} has no memory for {purpose} ({said}). "
        "Free some, or set features.device to cpu and features.engine to native."
    )


def release_caches(device: torch.device) -> None:
    """cuFFT's plans and torch's spare blocks each hold memory that the other cannot use."""
    if device.type == "cuda":
        torch.backends.cuda.cufft_plan_cache[device].clear()
        torch.cuda.empty_cache()
