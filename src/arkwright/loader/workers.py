"""A loader's batches as tensors, made here or in PyTorch's worker processes."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from arkwright.loader.base import Batch, PlannedLoader

_POSITION_BYTES = 1 << 16


class Workers:
    def __init__(self, loader: PlannedLoader, options: dict[str, Any]) -> None:
        # Without a generator of its own, a DataLoader draws from the global one at every epoch.
        options = options | {"generator": options.get("generator") or torch.Generator()}
        # A tensor whose cells share memory cannot be pinned.
        convert = partial(_to_tensors, keep_views=not options.get("pin_memory"))
        self._work = _Work(loader)
        self._pool = DataLoader(self._work, batch_size=None, collate_fn=convert, **options)

    def start(self) -> Iterator[Batch]:
        if self._pool.num_workers:
            self._work.publish_position()
        return iter(self._pool)


class _Work(IterableDataset):
    """A worker's share of the batches, from where the trainer is."""

    def __init__(self, loader: PlannedLoader) -> None:
        self.loader = loader
        # In shared memory, as persistent workers keep the copy of the loader they started with.
        self.position = torch.zeros(_POSITION_BYTES, dtype=torch.uint8).share_memory_()

    def publish_position(self) -> None:
        text = json.dumps(self.loader.state_dict()).ljust(_POSITION_BYTES)
        self.position.numpy()[:] = np.frombuffer(text.encode(), np.uint8)

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        if worker is None:
            yield from self.loader._work(0, 1)
        else:
            self.loader.load_state_dict(json.loads(self.position.numpy().tobytes()))
            yield from self.loader._work(worker.id, worker.num_workers)


def _to_tensors(batch: Batch, keep_views: bool) -> Batch:
    return {
        name: _to_tensor(value, keep_views) if isinstance(value, np.ndarray) else value
        for name, value in batch.items()
    }


def _to_tensor(array: np.ndarray, keep_views: bool) -> torch.Tensor:
    if array.flags.writeable:
        return torch.from_numpy(array)
    if not keep_views:
        return torch.from_numpy(array.copy())
    # Torch has no read-only tensors. Copy only the cells that a broadcast view really has.
    cells = array[tuple(slice(0, 1) if stride == 0 else slice(None) for stride in array.strides)]
    return torch.from_numpy(cells.copy()).expand(array.shape)
