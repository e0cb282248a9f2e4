"""PyTorch tensors, workers and ranks for our loaders, in a plain loop or under a framework."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from torch.utils.data import DataLoader

from arkwright.errors import ConfigError
from arkwright.loader.base import Batch, PlannedLoader
from arkwright.loader.feed import Feed
from arkwright.loader.steps import OneStep, StepDataset, StepSampler, unchanged

__all__ = ["TorchLoader"]

_DECIDED_BY_THE_LOADER = (
    *("batch_size", "shuffle", "sampler", "batch_sampler", "drop_last"),
    *("dataset", "collate_fn", "in_order"),
)
_LIGHTNING = ("lightning", "lightning_fabric", "pytorch_lightning")
_IN_THIS_PROCESS = {
    "num_workers": 0,
    "prefetch_factor": None,
    "persistent_workers": False,
    "timeout": 0,
    "pin_memory": False,
}


class TorchLoader(DataLoader):
    """A `DataLoader` over one of our loaders, with its `set_epoch` and its state.

    `options` are DataLoader's: `num_workers`, `pin_memory`, `multiprocessing_context` and so on.
    A loader that was given no rank takes it from `torch.distributed`, once that is initialised.
    `even_epochs` gives all epochs one length, with room for the longer ones.
    """

    use_stateful_dataloader = True
    """Has Accelerate keep the position in `save_state`."""

    def __init__(self, loader: PlannedLoader, *, even_epochs: bool = False, **options: Any) -> None:
        if not isinstance(loader, PlannedLoader):
            raise ConfigError(f"TorchLoader takes one of our loaders, not {type(loader).__name__}.")
        # To predict or to overfit, Lightning builds the loader again from its parts.
        given = getattr(options.get("batch_sampler"), "sampler", None)
        if isinstance(getattr(given, "data_source", None), StepDataset):
            raise ConfigError(
                "A TorchLoader takes no other sampler. For Lightning's overfit_batches, use "
                "limit_train_batches and `order: {shuffle: false}`."
            )
        for name in _DECIDED_BY_THE_LOADER:
            if name in options and not isinstance(given, StepSampler):
                raise ConfigError(f"{name} cannot be given: the loader makes and orders batches.")
            options.pop(name, None)
        self.loader = loader
        self._feed = Feed(loader, options, even_epochs)
        sampler = StepSampler(self._feed)
        steps = OneStep(sampler, batch_size=1, drop_last=False)
        super().__init__(
            StepDataset(self._feed), batch_sampler=steps, collate_fn=unchanged, **options
        )
        self.__dict__["sampler"] = sampler  # DataLoader takes only one of the two.

    def __len__(self) -> int:
        # Lightning asks once, and before anything else shows that it is the one who trains.
        if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] in _LIGHTNING:
            self._feed.make_room()
        return len(self._feed)

    def __iter__(self) -> Iterator[Batch]:
        self._feed.options["worker_init_fn"] = self.worker_init_fn  # Lightning may have set it.
        return iter(self._feed)

    def __getitem__(self, index: int) -> NoReturn:
        raise TypeError(
            "A TorchLoader can only be iterated. To make it a train_dataset, import Trainer or "
            "Seq2SeqTrainer from arkwright.loader.huggingface."
        )

    def set_epoch(self, epoch: int) -> None:
        self._feed.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        return self._feed.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._feed.load_state_dict(state)

    @property
    def _is_accelerate_prepared(self) -> bool:
        """Otherwise `prepare` would rebuild the loader, and share out one rank's batches again."""
        return True

    @_is_accelerate_prepared.setter
    def _is_accelerate_prepared(self, _: bool) -> None:
        """`prepare` marks all that it returns, which is how the loader learns of it."""
        self._feed.accelerate()
        # `skip_first_batches` copies these. The feed has its own, and keeps its workers.
        self.__dict__.update(_IN_THIS_PROCESS)
        self.multiprocessing_context = None
