"""Rank, epoch, length and position of a loader that a training framework drives."""

import logging
import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from arkwright.errors import ArkwrightError
from arkwright.loader.base import Batch, PlannedLoader, distributed_rank
from arkwright.loader.workers import Workers

_log = logging.getLogger("arkwright.loader")
# Epochs that are planned to find a length for all. Short ones cost little, so more are tried.
_TRIALS, _TRIALS_IF_SHORT, _SHORT_EPOCH = 6, 40, 500


class Feed:
    """What a TorchLoader, its sampler and its dataset have in common."""

    def __init__(self, loader: PlannedLoader, options: dict[str, Any], even_epochs: bool) -> None:
        self.loader, self.options, self.even_epochs = loader, options, even_epochs
        self.accelerated = False
        """Whether Accelerate has prepared it, whose loaders move to the next epoch unasked."""
        self._streams = getattr(loader, "streams", False)
        self._workers: Workers | None = None
        self._told: int | None = None
        """The length that was last given out."""
        self._replay: Mapping[str, Any] | None = None
        """A stream's position that is reached by making the batches before it."""
        self._loaded_without_length = False
        self._find_rank()

    def __len__(self) -> int:
        self._settle()
        self._told = len(self.loader)
        return self._told

    def __iter__(self) -> Iterator[Batch]:
        self.turn_epoch()
        batches = self._serve(self.loader._iterate(self._start))
        if not self.accelerated:
            return batches
        from arkwright.loader.accelerate import as_prepared

        return as_prepared(batches, lambda: self.loader._finished)

    def make_room(self) -> None:
        """Even out the epochs, unless a schedule may already rest on the length."""
        self._find_rank()
        self.even_epochs |= self._told is None

    def accelerate(self) -> None:
        if self._told is not None and not self.accelerated and self.loader.world_size > 1:
            _log.warning(
                "len() of this loader was taken before accelerator.prepare, and was already one "
                "rank's. A prepared scheduler needs accelerator.num_processes times as many steps."
            )
        self.make_room()
        self.accelerated = True

    def turn_epoch(self) -> None:
        self._settle()
        if self.accelerated and self.loader._finished:
            self.set_epoch(self.loader.epoch + 1)

    def set_epoch(self, epoch: int) -> None:
        if epoch != self.loader.epoch:
            self._replay = None
        self.loader.set_epoch(epoch)

    def set_epoch_keeping_length(self, epoch: int) -> None:
        """For trainers that ask for the length once, and would cut or misjudge other epochs."""
        self._settle()
        if self.loader._steps is None and not self._streams:
            self.loader._hold(self._told, self.loader._as_saved)
        if self._loaded_without_length:
            self.loader._warn_once(
                "Without stream_steps a trainer reads ahead, so resuming may pass over a batch, "
                "or over the epoch after a finished one."
            )
        self.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        self._settle()
        if self._replay is not None:
            return dict(self._replay)
        if self.accelerated and self.loader.world_size > 1 and self._can_replay:
            # All ranks write to one file, so they must write the same.
            return PlannedLoader.state_dict(self.loader) | self._for_any_rank
        return self.loader.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._find_rank()
        loader, self._replay = self.loader, None
        # Frameworks save the state of one rank, and a stream's does not fit the others.
        if self._can_replay and state.get("rank", loader.rank) != loader.rank:
            workers = self._for_any_rank["workers"]
            if (saved := state.get("workers") or len(state.get("lanes", ()))) not in (0, workers):
                raise ArkwrightError(
                    f"Cannot resume: this stream was saved with {saved} workers, not {workers}."
                )
            loader._check_state({**state, "rank": loader.rank})
            loader.set_epoch(state["epoch"])
            self.seek(state["consumed"])
        else:
            loader.load_state_dict(state)
        loader._finished = state["consumed"] == loader._length()
        self._loaded_without_length = loader._length() is None

    def seek(self, step: int) -> None:
        """Have the next iteration start at this step of the epoch."""
        loader = self.loader
        state = loader.state_dict() | {"consumed": step}
        if self._streams:
            loader._resumed, loader._finished = None, False
            self._replay = state | self._for_any_rank
        else:
            loader.load_state_dict(state)

    @property
    def _for_any_rank(self) -> dict[str, Any]:
        """Marks a stream's state as one to replay. Its batches depend on the number of workers."""
        return {"rank": None, "workers": self.options.get("num_workers") or 1}

    @property
    def _can_replay(self) -> bool:
        return self._streams and self.loader._length() is not None

    def _find_rank(self) -> None:
        """At every use, as Lightning starts its processes after the loader was made."""
        loader, found = self.loader, distributed_rank()
        if not loader._rank_given and found not in (None, (loader.rank, loader.world_size)):
            assert found is not None
            loader._set_rank(*found)
            self._workers = self._told = None

    def _settle(self) -> None:
        self._find_rank()
        loader = self.loader
        if self.even_epochs and loader._steps is None and not self._streams:
            trial, lengths = loader._twin(loader.rank, loader.world_size), []
            trial.set_epoch(0)
            is_short = len(trial) * loader.world_size < _SHORT_EPOCH
            for epoch in range(_TRIALS_IF_SHORT if is_short else _TRIALS):
                trial.set_epoch(epoch)
                lengths.append(len(trial))
            # For an epoch that is longer than all those tried, which few trials make likelier.
            margin = math.ceil((max(lengths) - min(lengths)) / (4 if is_short else 1))
            loader._hold(max(lengths) + margin, loader._as_saved)

    def _start(self) -> Iterator[Batch]:
        loader = self.loader
        if loader._held_steps is not None and (count := loader._planned.left_out):
            _log.warning(
                "Epoch %d is longer than the %d steps that the trainer expects, so rank %d leaves "
                "out %d of its rows.%s",
                *(loader.epoch, len(loader), loader.rank, count),
                "" if self.even_epochs else " TorchLoader(..., even_epochs=True) makes room.",
            )
        self._workers = self._workers or Workers(loader, self.options)
        return self._workers.start()

    def _serve(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        replay, self._replay = self._replay, None
        if replay is not None:
            self.loader._finished = False
        yield from islice(batches, replay["consumed"] if replay else 0, None)
