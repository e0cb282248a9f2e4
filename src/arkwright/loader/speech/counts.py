"""What a loader left out or repeated, counted where the trainer can see it."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from arkwright.audio.quirks import DESCRIPTIONS, Quirk
from arkwright.loader.speech.sample import SampleError

log = logging.getLogger("arkwright.loader")


@dataclass
class EpochCounts:
    """Filled by whoever reads, maybe a worker, and sent to the trainer with the next batch."""

    skipping: bool
    dropped: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    repeats: int = 0
    messages: list[str] = field(default_factory=list)
    cancelling: str | None = None
    """The key of a sample whose channels cancel in the mix."""

    def skip(self, error: SampleError) -> None:
        """Count a damaged sample or shard, or raise its error if skipping was not chosen."""
        if not self.skipping:
            raise error
        self.skipped[error.reason] += 1
        self.messages.append(str(error))

    def hand_over(self) -> "EpochCounts":
        """The counts so far, leaving none here."""
        taken = EpochCounts(self.skipping, self.dropped, self.skipped, self.repeats, self.messages)
        self.dropped, self.skipped, self.repeats, self.messages = Counter(), Counter(), 0, []
        taken.cancelling, self.cancelling = self.cancelling, None
        return taken

    def receive(self, other: "EpochCounts") -> None:
        self.dropped += other.dropped
        self.skipped += other.skipped
        self.repeats += other.repeats
        for message in other.messages:
            log.warning("Skipped %s", message)
        if other.cancelling is not None and self.cancelling is None:
            self.cancelling = other.cancelling
            log.warning(
                "%s, and maybe more, has %s", self.cancelling, DESCRIPTIONS[Quirk.CANCELLING]
            )
