"""The `config` of ParallelLoader."""

from typing import Literal

from pydantic import Field

from arkwright.settings import Settings


class PairLimits(Settings):
    """A pair's lengths are its source + 1 and its target + 2."""

    min_length: int = Field(default=0, ge=0, description="The least that the smaller may be.")
    max_length: int | None = Field(
        default=100, ge=1, description="The most that the larger may be; null for no limit."
    )


class PairOrder(Settings):
    shuffle: bool = Field(default=True, description="Shuffle the pairs each epoch, before sorting.")
    sort: Literal["buffer", "all", "none"] = Field(
        default="buffer",
        description="Sort by the larger length: in pools, alternately up and down; "
        "over everything; or not at all.",
    )
    sort_size: int = Field(default=10000, ge=1, description="Pairs in a pool.")
    shuffle_batches: bool | None = Field(
        default=None, description="Shuffle the batches each epoch; by default as `shuffle`."
    )


class PairBatching(Settings):
    size: int | None = Field(
        default=None,
        ge=1,
        description="Pairs per batch, 16 if there is no budget; else their limit.",
    )
    max_tokens: int | None = Field(
        default=None, ge=1, description="The budget on the larger length x count."
    )
    drop_last: bool = Field(default=False, description="Leave out the last batch if it is short.")


class PairPadding(Settings):
    id: int | None = Field(default=None, description="What pads ids; by default the side's end id.")
    heads: int | None = Field(
        default=None, ge=1, description="Attention heads; biases are made only if this is given."
    )
    bias_views: bool = Field(
        default=False, description="Give the biases as read-only broadcast views, not as copies."
    )


class ParallelLoaderOptions(Settings):
    filter: PairLimits = Field(default_factory=PairLimits, description="What is dropped.")
    order: PairOrder = Field(default_factory=PairOrder, description="Shuffling and sorting.")
    batch: PairBatching = Field(default_factory=PairBatching, description="The size of a batch.")
    pad: PairPadding = Field(default_factory=PairPadding, description="Padding and biases.")
    inference: bool = Field(
        default=False, description="Ignore the targets, as if the data were source only."
    )
    every_rank_gets_all: bool = Field(
        default=False, description="For evaluation: do not share the batches among the ranks."
    )
