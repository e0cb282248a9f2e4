"""What Accelerate's own loaders do for a training loop, besides sharing batches among ranks."""

from collections.abc import Callable, Iterator

from accelerate import PartialState
from accelerate.data_loader import DataLoaderStateMixin
from accelerate.state import GradientState
from accelerate.utils import send_to_device

from arkwright.loader.base import Batch


class _Progress(DataLoaderStateMixin):
    def __init__(self) -> None:
        self.gradient_state = GradientState()


def as_prepared(batches: Iterator[Batch], is_last: Callable[[], bool]) -> Iterator[Batch]:
    """Batches on the device. Gradient accumulation learns of the last, to step after it."""
    progress, device = _Progress(), PartialState().device
    progress.begin()
    try:
        for batch in batches:
            progress.end_of_dataloader = is_last()
            yield send_to_device(batch, device, non_blocking=device.type == "cuda")
    finally:
        progress.end()
