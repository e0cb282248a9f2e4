"""What jobs note in their records, for later jobs, the summary and the report."""

from typing import Any, NotRequired, TypedDict


class Copied(TypedDict):
    origin: str
    """The same for all versions of the file."""
    shown: str
    has_archives_inside: bool


class Planned(TypedDict):
    points_into: list[str]
    """The files in the store that the source takes audio from."""


class SelectionStep(TypedDict):
    step: str
    utterances_in: int
    utterances_out: int
    hours_in: float | None
    """Without copies at other speeds. None where the audio was not opened."""
    hours_out: float | None


class Selected(TypedDict):
    steps: NotRequired[list[SelectionStep]]


class Decoded(TypedDict):
    audio_seconds: NotRequired[float]
    """Of the accepted entries, without their copies."""
    flawless: NotRequired[int]
    """The entries accepted without a quirk."""


class Extracted(Decoded):
    sums: list[list[float]]
    """CMVN statistics of the whole chunk."""


class Listened(Decoded):
    loading_seconds: float
    model_seconds: float
    """Processor time, as is the above."""


class Segmented(TypedDict):
    """The seconds of the recordings that were cut are those kept plus those rejected."""

    recordings: int
    seconds: float
    kept_seconds: float
    rejected_seconds: dict[str, float]
    unspoken: int
    """Passages of text."""


class Accounted(TypedDict):
    input: int
    accepted: int
    keys: int
    """With the copies at other speeds, as are the hours."""
    hours: float
    rejects: dict[str, int]


class Overlap(TypedDict):
    split: str
    training: str
    kind: str
    count: int
    examples: list[str]


class Leakage(TypedDict):
    shared: list[Overlap]


class GlobalCmvn(TypedDict):
    splits: list[str]


class Fitted(TypedDict):
    size: int


class Tokens(TypedDict):
    tokens: int
    unknown: int
    commonest_unknown: list[tuple[str, int]]
    lengths: list[tuple[int, int]]


class Examples(TypedDict):
    examples: int


class CleanedPairs(TypedDict):
    sides: list[str]


class PairVocabularies(TypedDict):
    type: str
    vocabularies: dict[str, dict[str, Any]]
    vocabulary_checksum: str


class EncodedPairs(TypedDict):
    read: int
    accepted: int
    rejects: dict[str, int]
    tokens: int
    unknown: int


class Reported(TypedDict):
    fix: list[str]
    """A line for each finding of the level Fix."""


class Published(TypedDict):
    to: str
    files: int
    sent: int
    size: int
    """Of those that were sent."""
