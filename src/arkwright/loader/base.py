"""What every loader shares: epochs, ranks, an exact length and resuming."""

import copy
import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.hashing import stable_hash
from arkwright.loader.ranks import Share, fit_steps

Batch = dict[str, Any]

_log = logging.getLogger("arkwright.loader")


def distributed_rank() -> tuple[int, int] | None:
    """The rank and world size of `torch.distributed`, if it is in use. This imports no torch."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


class PlannedLoader(ABC):
    """A loader that decides an epoch's batches before it reads any of them.

    A subclass gives `_plan`, `_load` and `_fingerprint`, and must pickle for spawned workers.
    """

    rank: int
    world_size: int
    _fingerprint: str
    """A digest of the data and the settings that decide the plan."""

    def __init__(self, rank: int | None, world_size: int | None, seed: int) -> None:
        """With neither rank nor world size, the PyTorch adaptor supplies them; else 0 of 1."""
        if rank is None and world_size not in (None, 1):
            raise ConfigError(f"world_size is {world_size}, so rank must be given too.")
        self.seed = int(seed)
        self.epoch = 0
        self._rank_given = rank is not None or world_size is not None
        self._consumed = 0
        self._moves = 0
        """How often the position has been set, which tells an iterator that it is out of date."""
        self._resumed: Mapping[str, Any] | None = None
        self._share: Share | None = None
        self._finished = False
        """Whether the epoch's last batch has been served since `set_epoch` was last called."""
        self._warned: frozenset[str] = frozenset()
        self._steps: int | None = None
        """The length of every epoch, for a trainer that asks only once."""
        self._as_saved = False
        """Whether this epoch resumes one that had its own length, and so must keep it."""
        self._set_rank(rank or 0, 1 if world_size is None else world_size)

    @abstractmethod
    def _plan(self) -> Share:
        """This rank's batches for the current epoch."""

    @abstractmethod
    def _load(self, steps: range) -> Iterator[Batch]:
        """Exactly one batch for each of these positions in `self._planned.batches`."""

    def __len__(self) -> int:
        """The batches of this rank in the whole of the current epoch."""
        return len(self._planned.batches)

    def __iter__(self) -> Iterator[Batch]:
        """The current epoch from its start or, once after `load_state_dict`, from there."""
        if not self._rank_given and (distributed_rank() or (0, 1))[1] != self.world_size:
            self._warn_once(
                "This loader has no rank, so all processes get the same batches. "
                "Wrap it in TorchLoader, or give it rank and world_size."
            )
        return self._iterate(lambda: self._work(0, 1))

    @property
    def repeats(self) -> int:
        """Items served twice in this epoch, over all ranks, to give all the same steps."""
        return self._planned.repeats

    def set_epoch(self, epoch: int) -> None:
        """Choose the order and the augmentation. Naming the current epoch keeps a loaded state."""
        self._finished = False
        if epoch != self.epoch:
            self.epoch = int(epoch)
            self._as_saved = False
            self._share = self._resumed = None
            self._rewind()

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch consumed, as plain JSON values."""
        state = {**self._identity(), "epoch": self.epoch, "consumed": self._consumed}
        return state if self._held_steps is None else state | {"steps": self._held_steps}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Continue from `state`. Ranks move in step, so one rank's state serves them all."""
        self._check_state(state)
        self.set_epoch(state["epoch"])
        self._hold(state.get("steps", self._steps), as_saved="steps" not in state)
        self._consumed = state["consumed"]
        self._resumed = state
        self._moves += 1

    def _check_state(self, state: Mapping[str, Any]) -> None:
        identity = self._identity()
        if missing := [name for name in (*identity, "epoch", "consumed") if name not in state]:
            raise ArkwrightError(f"This is not the state of such a loader: it lacks {missing}.")
        for name, value in identity.items():
            if state[name] != value:
                raise ArkwrightError(
                    f"Cannot resume: the state was saved with {name} {state[name]}, and this "
                    f"loader has {value}. Call set_epoch instead, to start an epoch afresh."
                )

    def _identity(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "world_size": self.world_size,
            "data_and_settings": self._fingerprint,
        }

    @property
    def _planned(self) -> Share:
        if self._share is None:
            share, steps = self._plan(), self._held_steps
            self._share = share if steps is None else fit_steps(share, steps)
        return self._share

    @property
    def _held_steps(self) -> int | None:
        return None if self._as_saved else self._steps

    def _hold(self, steps: int | None, as_saved: bool) -> None:
        before = self._held_steps
        self._steps, self._as_saved = steps, as_saved
        is_as_it_was = before is None and self._share and len(self._share.batches) == steps
        if self._held_steps != before and not is_as_it_was:
            self._share = None

    def _length(self) -> int | None:
        try:
            return len(self)
        except TypeError:  # A stream may have none.
            return None

    def _twin(self, rank: int, world_size: int) -> Self:
        """A loader of the same data with a position of its own, at the start of this epoch."""
        twin = copy.copy(self)
        twin._set_rank(rank, world_size)
        twin._rank_given, twin._finished, twin._resumed = True, False, None
        twin._rewind()
        return twin

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned |= {message}
            _log.warning(message)

    def _generator(self, purpose: str) -> np.random.Generator:
        """Random numbers for this epoch, the same on every rank."""
        return np.random.default_rng(stable_hash(self.seed, self.epoch, purpose))

    def _set_rank(self, rank: int, world_size: int) -> None:
        if not all(isinstance(value, Integral) for value in (rank, world_size)):
            raise ConfigError(f"rank and world_size must be integers: {rank!r}, {world_size!r}.")
        if not 0 <= rank < world_size:
            raise ConfigError(f"rank must be from 0 to world_size - 1, not {rank} of {world_size}.")
        self.rank, self.world_size = int(rank), int(world_size)
        self._share = self._steps = None

    def _rewind(self) -> None:
        self._moves += 1
        self._consumed = 0

    # The PyTorch adaptor calls `_iterate` in the trainer and `_work` in each worker,
    # so batches that were prefetched and never consumed do not move the position.

    def _iterate(self, start: Callable[[], Iterator[Batch]]) -> Iterator[Batch]:
        if self._resumed is None:
            self._rewind()

        # Only when first asked, so that an iterator which is never used leaves a loaded state be.
        def batches() -> Iterator[Batch]:
            self._begin()
            yield from self._deliver(start())

        return batches()

    def _begin(self) -> None:
        if self._resumed is None:
            if self._finished:
                self._warn_once(
                    "A finished epoch is iterated again, and will give the same batches. Call "
                    "set_epoch before each pass: with the same number, if a repeat is meant."
                )
            self._rewind()
        else:
            self._check_state(self._resumed)
            self._resumed = None
        self._finished = False

    def _work(self, worker: int, workers: int) -> Iterator[Batch]:
        return self._load(range(self._consumed + worker, len(self), workers))

    def _deliver(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        moves, length = self._moves, self._length()
        for message in batches:
            if moves != self._moves:
                raise ArkwrightError(
                    "This iterator is out of date: its loader has since been given another epoch, "
                    "state or iteration. A loader has one position; for a second, make another."
                )
            # `_consume` leaves nothing of a message that held only a worker's counts.
            if batch := self._consume(message):
                self._finished = self._consumed == length
                yield batch
        if length is None and moves == self._moves:
            self._finished = True

    def _consume(self, batch: Batch) -> Batch:
        self._consumed += 1
        return batch
