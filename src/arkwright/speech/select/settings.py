"""What the jobs that select are told. It imports little, as every split's plan has it."""

from dataclasses import dataclass

from arkwright.config.select import SelectOptions
from arkwright.features.options import FeatureOptions


@dataclass(frozen=True)
class Selection:
    options: SelectOptions
    unshared: list[str]
    """What `leakage.drop` takes from this split."""
    seed: int
    chunk_utterances: int
    framing: FeatureOptions
    measured: str
    """The pattern of a measured chunk's record."""


@dataclass(frozen=True)
class SplitSettings:
    select: Selection | None
