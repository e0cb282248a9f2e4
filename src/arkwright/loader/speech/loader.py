"""SpeechLoader: lists of shards, audio or features in, padded batches out."""

import copy
import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from arkwright.corpora.fetch.urls import is_url
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.hashing import digest
from arkwright.loader.base import Batch, PlannedLoader
from arkwright.loader.ranks import Share, deal_in_runs
from arkwright.loader.speech.counts import EpochCounts, log
from arkwright.loader.speech.epoch.access import Access
from arkwright.loader.speech.epoch.catalogue import Catalogue, Source, Sources
from arkwright.loader.speech.epoch.labels import Encoder, Labeller
from arkwright.loader.speech.epoch.pipeline import Pipeline
from arkwright.loader.speech.epoch.planned import PlannedEpoch
from arkwright.loader.speech.epoch.streamed import Lane
from arkwright.loader.speech.options import LimitOptions, SpeechOptions
from arkwright.loader.speech.project import warn_of_other_features
from arkwright.loader.speech.sources.published import tokenizer_at
from arkwright.text import load_tokenizer

# Workers send these with a batch, and the trainer's copy of the loader takes them off.
_COUNTS, _LANE = "_counts", "_lane"
_PLAN_SETTINGS = {"filter", "speed", "task_weights", "order", "batch", "stream_steps"}
# Ends a state's digest if its epoch is shuffled for random access.
_DIGEST, _AT_RANDOM = "data_and_settings", "+random"


class SpeechLoader(PlannedLoader):
    """Padded batches of speech, as dicts of NumPy arrays.

    `source` is a list (shards.list, data.list, format.data or feats.scp), several lists, or a
    mapping from lists to their passes per epoch. `tokenizer` is a vocabulary's folder or URL,
    or any object whose `encode(text)` gives ids.
    docs/loaders.md describes `config` and the batches.
    """

    _locates_audio = False
    """Whether samples of stored features also say where their audio is."""
    _lanes: list[list[int]]
    """For each worker's stream: the groups of samples passed, and the batches served."""

    def __init__(
        self,
        source: Sources,
        tokenizer: Source | Encoder | None = None,
        config: Mapping[str, Any] | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(rank, world_size, seed)
        options = self._options = SpeechOptions.parse(config or {}, "speech loader configuration")
        if isinstance(tokenizer, str) and is_url(tokenizer):
            tokenizer = tokenizer_at(tokenizer)
        elif isinstance(tokenizer, str | os.PathLike):
            tokenizer = load_tokenizer(Path(tokenizer))
        self.tokenizer = tokenizer
        self._source = source
        self._read_sources()
        self.streams = bool(self._catalogue.shards)
        """Whether there are shards without a manifest, so that epochs cannot be planned."""
        if self.streams and options.order.sort == "all":
            raise ConfigError("order.sort cannot be `all` for shards without a manifest.")
        if options.stream_steps and not self.streams:
            raise ConfigError("stream_steps is for shards without a manifest; there are none.")
        if self.streams and options.order.access == "random":
            raise ConfigError("order.access cannot be `random` for shards without a manifest.")
        for root in self._catalogue.projects:
            warn_of_other_features(root, options)
        is_local = not (self.streams or self._catalogue.index.has_urls)
        self._access = Access.of(options.order, is_local)
        self._fingerprint = self._make_digest()
        self._rewind()

    def __len__(self) -> int:
        if not self.streams:
            return super().__len__()
        if self._options.stream_steps is None:
            raise TypeError("Shards without a manifest have no length unless stream_steps is set.")
        return self._options.stream_steps

    def __bool__(self) -> bool:
        return True

    @property
    def dropped(self) -> Counter[str]:
        """What the filter drops, by reason: in the whole epoch, or from this stream so far."""
        return Counter(self._counts.dropped if self.streams else self._epoch_plan.dropped)

    @property
    def skipped(self) -> Counter[str]:
        """Damaged samples and shards, by reason: in the lists, and on this rank in this epoch."""
        return self._in_lists.skipped + self._counts.skipped

    @property
    def repeats(self) -> int:
        """Planned repeats over all ranks, plus those that this rank has needed to keep in step."""
        return self._counts.repeats + (0 if self.streams else super().repeats)

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        if self._access.is_random(self.epoch):
            state[_DIGEST] += _AT_RANDOM
        if self.streams:
            state |= {"lanes": [list(lane) for lane in self._lanes], "next_lane": self._next_lane}
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        was_random = state[_DIGEST].endswith(_AT_RANDOM)
        if was_random != self._access.is_random(self.epoch):
            self._access = self._access.following(self.epoch, was_random)
            self._share = None
        self._counts = self._new_counts()
        if self.streams:
            self._lanes = [list(lane) for lane in state["lanes"]]
            self._next_lane = state["next_lane"]

    def _read_sources(self) -> None:
        labeller = Labeller(self._options, self.tokenizer)
        self._pipeline = Pipeline(labeller, self.seed)
        found, self._in_lists = self._new_counts(), self._new_counts()
        try:
            self._catalogue = Catalogue(self._source, labeller, found, self._locates_audio)
        finally:
            self._in_lists.receive(found)

    def _check_state(self, state: Mapping[str, Any]) -> None:
        if isinstance(saved := state.get(_DIGEST), str):
            state = {**state, _DIGEST: saved.removesuffix(_AT_RANDOM)}
            if self._options.former_filter and state[_DIGEST] != self._fingerprint:
                self._take_former_filter(state)
        super()._check_state(state)

    def _take_former_filter(self, state: Mapping[str, Any]) -> None:
        """If the state was saved with it. The filters change places, so either state can follow."""
        limits, former = self._options.filter.model_dump(), self._options.former_filter
        filters = {
            "filter": LimitOptions.parse(limits | former, "former_filter"),
            "former_filter": {name: limits[name] for name in former},
        }
        other = copy.copy(self)
        other._options = self._options.model_copy(update=filters)
        other._read_sources()  # Their measures depend on the filter.
        other._fingerprint, other._share = other._make_digest(), None
        if other._fingerprint == state[_DIGEST]:
            other._check_state(state)
            vars(self).update(vars(other))
            log.warning(
                "The state was saved with the filter values %s, so this run keeps them. To change "
                "over, make the loader anew and call set_epoch instead of load_state_dict.",
                json.dumps(former),
            )

    def _new_counts(self) -> EpochCounts:
        return EpochCounts(skipping=self._options.read.on_error == "skip")

    def _make_digest(self) -> str:
        """Files may move between runs, so only the last part of a shard's name counts."""
        settings = self._options.model_dump(mode="json", include=_PLAN_SETTINGS)
        del settings["order"]["access"]  # A state brings its own.
        shards = [(os.path.basename(s.partition("?")[0]), w) for s, w in self._catalogue.shards]
        index, features = self._catalogue.index, self._options.features
        rate = self._options.audio.sample_rate
        return digest(
            settings,
            [rate, self._options.trailing_zeros, features and features.num_frames(rate, rate)],
            [self._options.read.buffer_megabytes, shards] if shards else None,
            self._pipeline.labeller.prompt_lengths.tolist(),
            index.checksums(),
        )

    def _identity(self) -> dict[str, Any]:
        return super()._identity() | ({"rank": self.rank} if self.streams else {})

    def _rewind(self) -> None:
        super()._rewind()
        self._counts = self._new_counts()
        self._lanes = []
        self._next_lane = 0

    def _plan(self) -> Share:
        vars(self).pop("_latest_plan", None)  # Two plans at once would set the peak of memory.
        at_random = self._access.is_random(self.epoch)
        plan = PlannedEpoch(self._catalogue.index, self._pipeline, self.epoch, at_random)
        if plan.dropped and not len(plan.batches):
            raise ArkwrightError(f"The filter drops every utterance: {dict(plan.dropped)}.")
        if plan.dropped:
            log.info("In epoch %d the filter drops %s.", self.epoch, dict(plan.dropped))
        self._latest_plan = plan
        return deal_in_runs(plan.batches, self.rank, self.world_size)

    @property
    def _epoch_plan(self) -> PlannedEpoch:
        _ = self._planned
        return self._latest_plan

    def _begin(self) -> None:
        super()._begin()
        if not self.streams:
            _ = self._planned  # Once here, rather than in every worker.
        elif self.world_size > 1 and self._options.stream_steps is None:
            log.warning("Without a manifest, ranks take unequal steps unless stream_steps is set.")

    def _load(self, steps: range) -> Iterator[Batch]:
        counts = self._new_counts()
        batches = self._planned.batches.take(slice(steps.start, steps.stop, steps.step))
        for batch in self._epoch_plan.load(batches, counts):
            yield batch | {_COUNTS: counts.hand_over()}

    def _work(self, worker: int, workers: int) -> Iterator[Batch]:
        return self._stream(worker, workers) if self.streams else super()._work(worker, workers)

    def _stream(self, worker: int, workers: int) -> Iterator[Batch]:
        if self._lanes and len(self._lanes) != workers:
            raise ArkwrightError(
                f"Cannot resume: this stream was saved with {len(self._lanes)} workers, "
                f"not {workers}."
            )
        # A DataLoader asks worker 0 first, so that one takes the lane whose turn it is.
        lane = (worker + self._next_lane) % workers
        passed, served = self._lanes[lane] if self._lanes else (0, 0)
        steps, counts = self._options.stream_steps, self._new_counts()
        batches = Lane(self._catalogue, self._pipeline, self.epoch, counts).load(
            self.rank + lane * self.world_size, workers * self.world_size, passed, bool(steps)
        )
        quota = len(range(lane, steps, workers)) - served if steps else None
        for position, batch in islice(batches, quota):
            yield batch | {_COUNTS: counts.hand_over(), _LANE: (lane, workers, position)}
        yield {_COUNTS: counts.hand_over()}

    def _deliver(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        yield from super()._deliver(batches)
        # One rank of several may rightly find nothing in its shards.
        if not self._consumed and self.world_size == 1 and (lost := self.skipped + self.dropped):
            raise ArkwrightError(f"No utterance is left after skips and filters: {dict(lost)}.")

    def _consume(self, batch: Batch) -> Batch:
        self._counts.receive(batch.pop(_COUNTS))
        if _LANE in batch:
            lane, workers, position = batch.pop(_LANE)
            self._lanes = self._lanes or [[0, 0] for _ in range(workers)]
            self._lanes[lane] = [position, self._lanes[lane][1] + 1]
            self._next_lane = (lane + 1) % workers
        return super()._consume(batch) if batch else batch
