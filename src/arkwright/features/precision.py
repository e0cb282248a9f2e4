"""Keeps features at full precision in a process that trains at less."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_PRODUCTS = {torch.mm, torch.matmul, torch.Tensor.matmul, torch.Tensor.__matmul__}


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """No autocast and no TF32, in this thread alone.

    TF32's switch belongs to the whole process, whose other threads may be training. So it stays
    as it is, and matrix products are taken in float64, which it does not touch.
    """
    products = _Float64Products() if _may_round_products(device) else nullcontext()
    with torch.autocast(device.type, enabled=False), products:
        yield


def _may_round_products(device: torch.device) -> bool:
    try:
        # NVIDIA's libraries also have a switch of their own, which torch does not see.
        return device.type == "cuda" or torch.get_float32_matmul_precision() != "highest"
    except RuntimeError:  # Its answer once the precision was lowered through `fp32_precision`.
        return True


class _Float64Products(TorchFunctionMode):
    """A mode, so that it reaches the products inside torchaudio too."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in _PRODUCTS:
            left, right = args
            return function(left.double(), right.double()).to(left.dtype)
        return function(*args, **(kwargs or {}))
