"""The sampler and dataset that a TorchLoader shows, as frameworks drive a DataLoader by them.

Lightning and the Hugging Face Trainer give the epoch to the sampler. Accelerate resumes with a new
DataLoader of the same dataset, whose sampler passes over the first steps of this one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from torch.utils.data import BatchSampler, DistributedSampler, get_worker_info

from arkwright.errors import ConfigError
from arkwright.loader.base import Batch
from arkwright.loader.feed import Feed


@dataclass
class _Pass:
    """One iteration of a sampler. It reads nothing until the dataset is asked for a step."""

    batches: Iterator[Batch] | None = None


class StepSampler(DistributedSampler):
    """Of this class, so that Lightning sees that ranks are taken care of."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def __len__(self) -> int:
        return len(self._feed)

    def __iter__(self) -> Iterator[tuple[_Pass, int]]:
        self._feed.turn_epoch()
        this, length = _Pass(), self._feed.loader._length()
        for step in count() if length is None else range(length):
            yield this, step
        if this.batches is not None:
            next(this.batches, None)  # Lets the workers go.

    def set_epoch(self, epoch: int) -> None:
        self._feed.set_epoch_keeping_length(epoch)


class OneStep(BatchSampler):
    """The Trainer gives the epoch to `batch_sampler.batch_sampler`, with or without a wrapper."""

    def set_epoch(self, epoch: int) -> None:
        self.sampler.set_epoch(epoch)

    @property
    def batch_sampler(self) -> "OneStep":
        return self


class StepDataset:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def __len__(self) -> int:
        """The rows of the epoch, as far as this rank can tell; trainers report speed by it."""
        loader = self._feed.loader
        if getattr(loader, "streams", False):
            raise TypeError("The rows of shards without a manifest are not known.")
        return int(loader._planned.batches.sizes.sum()) * loader.world_size

    def __getitems__(self, steps: list[tuple[_Pass, int]]) -> Batch:
        if get_worker_info() is not None:
            raise ConfigError(
                "A TorchLoader with workers must go through accelerator.prepare before "
                "skip_first_batches, which the Hugging Face Trainer also resumes by."
            )
        ((this, step),) = steps
        if this.batches is None:
            self._feed.seek(step)
            this.batches = iter(self._feed)
        return next(this.batches)


def unchanged(batch: Batch) -> Batch:
    return batch
