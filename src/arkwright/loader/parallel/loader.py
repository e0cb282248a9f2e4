"""Padded batches of sentence pairs."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.hashing import digest
from arkwright.loader.base import Batch, PlannedLoader
from arkwright.loader.batching import Batches, budget_batches, fixed_batches, sort_in_pools
from arkwright.loader.parallel.data import PreparedPairs, TextPairs
from arkwright.loader.parallel.options import ParallelLoaderOptions
from arkwright.loader.parallel.padding import pad_pairs
from arkwright.loader.ranks import Share, deal_in_turn, split_steps
from arkwright.text.parallel.options import PairFiles, TokenFormat
from arkwright.text.parallel.vocabulary import Vocabulary, open_vocabulary

logger = logging.getLogger(__name__)
_MARKS_ADDED = {"src": 1, "trg": 2}
_DEFAULT_SIZE = 16


class ParallelLoader(PlannedLoader):
    """Batches from a split's folder, such as `results/parallel/ende/train`."""

    def __init__(
        self,
        source: str | Path | TextPairs,
        config: Mapping[str, Any] | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(rank, world_size, seed)
        self._options = _parse(config)
        self._data = source if isinstance(source, TextPairs) else PreparedPairs(Path(source))
        self._fingerprint = digest(self._data.checksum, self._options.model_dump(exclude={"pad"}))
        self._sides = ["src"] if self._options.inference else list(self._data.sides)
        self.summary = {side: summary._asdict() for side, summary in self._data.summaries.items()}
        """For `src` and `trg`: the vocabulary's `size` and its `start`, `end` and `unknown` ids."""
        self.rejects = self._data.rejects
        """The faulty lines of text files. A prepared split has them in `rejects.jsonl`."""
        lengths = [self._data.sides[side].lengths + _MARKS_ADDED[side] for side in self._sides]
        self._lengths = np.maximum(lengths[0], lengths[-1])
        limits = self._options.filter
        too_long = self._lengths > (limits.max_length or np.inf)
        too_short = (np.minimum(lengths[0], lengths[-1]) < limits.min_length) & ~too_long
        self._kept = ~(too_long | too_short)
        self.dropped = {"too_long": int(too_long.sum()), "too_short": int(too_short.sum())}
        if not self._kept.any():
            raise ArkwrightError(f"There is no pair to load; `filter` dropped {self.dropped}.")
        if not self._kept.all():
            logger.warning(f"Of {len(self._kept):,} pairs, `filter` dropped {self.dropped}.")

    @classmethod
    def from_text(
        cls,
        *,
        src_vocab: str | Path,
        trg_vocab: str | Path | None = None,
        src_model: str | Path | None = None,
        trg_model: str | Path | None = None,
        config: Mapping[str, Any] | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        seed: int = 0,
        **text: Any,
    ) -> Self:
        """Encode text files in memory. Without `trg_vocab`, the source's serves both sides.

        `text` holds the keys of a split in the workflow (`src`, `trg`, `tsv`, `separator`,
        `columns`, `encoding`), and `delimiter`, `byte_mode` and `marks`.
        """
        _parse(config)  # before the slow part
        text = {key: _without_paths(value) for key, value in text.items()}
        form = TokenFormat.parse({k: text.pop(k) for k in TokenFormat.model_fields if k in text})
        files = PairFiles.parse(text)
        if trg_model and not trg_vocab:
            raise ConfigError("`trg_model` needs `trg_vocab`.")
        form.check_use(pieces=bool(src_model or trg_model), decodes=bool(files.encoding))
        source = open_vocabulary(src_vocab, form, src_model)
        target = open_vocabulary(trg_vocab, form, trg_model) if trg_vocab else source
        data = TextPairs(files, form, {"src": source, "trg": target})
        return cls(data, config, rank, world_size, seed)

    def vocabulary(self, side: str) -> Vocabulary:
        """The tokenizer of `src` or `trg`."""
        if side not in self.summary:
            raise ArkwrightError(f"There is a vocabulary for {list(self.summary)}, not {side!r}.")
        return self._data.vocabulary(side)

    def _plan(self) -> Share:
        batch, ordering = self._options.batch, self._options.order
        alone = self._options.every_rank_gets_all
        rank, world_size = (0, 1) if alone else (self.rank, self.world_size)
        if batch.max_tokens:
            batches = self._within_budget(batch.max_tokens)
        else:
            per_step = (batch.size or _DEFAULT_SIZE) * world_size
            batches = fixed_batches(self._order(), per_step, batch.drop_last)
        if ordering.shuffle if ordering.shuffle_batches is None else ordering.shuffle_batches:
            batches = batches.take(self._generator("batches").permutation(len(batches)))
        return (deal_in_turn if batch.max_tokens else split_steps)(batches, rank, world_size)

    def _order(self) -> np.ndarray:
        options, order = self._options.order, np.flatnonzero(self._kept)
        if options.shuffle:
            self._generator("pairs").shuffle(order)
        if options.sort == "none":
            return order
        pool = options.sort_size if options.sort == "buffer" else len(order)
        return sort_in_pools(order, self._lengths, pool, alternate=True)

    def _within_budget(self, budget: int) -> Batches:
        options = self._options.batch
        batches = budget_batches(self._order(), [(self._lengths, budget)], options.size)
        last = batches[-1]
        has_room = (len(last) + 1) * int(self._lengths[last].max()) <= budget
        if options.drop_last and has_room and len(last) != options.size:
            return batches.take(slice(-1))
        return batches

    def _load(self, steps: range) -> Iterator[Batch]:
        sides = {side: self._data.sides[side] for side in self._sides}
        batches = self._planned.batches
        for step in steps:
            rows = batches[step]
            batch = pad_pairs(sides, self._data.summaries, rows, self._options.pad)
            yield {**batch, "index": self._data.index[rows]}


def _parse(config: Mapping[str, Any] | None) -> ParallelLoaderOptions:
    return ParallelLoaderOptions.parse({} if config is None else config, "loader configuration")


def _without_paths(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without_paths(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
