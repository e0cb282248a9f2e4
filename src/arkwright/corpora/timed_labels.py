"""Transcripts whose lines are `START END LABEL`, as TIMIT, HTK and Audacity write them."""

import logging
import re

from arkwright.corpora.utterance import Utterance

logger = logging.getLogger(__name__)
_LINE = re.compile(r"\s*(\d{1,18}(?:[.,]\d+)?)\s+(\d{1,18}(?:[.,]\d+)?)(?:\s+(.*))?", re.DOTALL)
SILENCE = frozenset({"sil", "sp", "pau", "h#", "<sil>"})
_FEWEST_SAMPLES = 1000


def without_times(lines: list[str]) -> str | None:
    """The labels alone; None unless each line begins with what could be its times."""
    if not lines or not lines[0].lstrip()[:1].isdigit():
        return None
    rows = [match.groups("") for line in lines if (match := _LINE.fullmatch(line))]
    times = [[float(time.replace(",", ".")) for time in row[:2]] for row in rows]
    if len(rows) < len(lines) or times != sorted(times) or any(a > b for a, b in times):
        return None
    first, last, written = times[0][0], times[-1][1], rows[-1][1]
    if written.isdigit() and last - first < _FEWEST_SAMPLES:
        return None
    # Speech may begin with two numbers too: "1914 1918 were the years".
    if len(rows) == 1 and first and len(written) < 5:
        return None
    labels = (row[2].strip() for row in rows)
    return " ".join(label for label in labels if label and label not in SILENCE)


class TimedTranscripts:
    """Holds such utterances back until the others of the source show what the numbers are."""

    def __init__(self) -> None:
        self._held: list[tuple[Utterance, str]] = []
        self._plain = 0

    def holds(self, utterance: Utterance, lines: list[str]) -> bool:
        if (labels := without_times(lines)) is None:
            self._plain += bool(lines)
            return False
        self._held.append((utterance, labels))
        return True

    def settled(self, place: str) -> list[Utterance]:
        if self._held:
            found = (
                f"{place}: {len(self._held):,} transcripts begin with two numbers, like sample "
                f"numbers or times ({self._held[0][0].text!r:.60} for {self._held[0][0].source})."
            )
            if len(self._held) < self._plain:
                logger.warning(f"{found} Most others do not, so the numbers were kept as text.")
            else:
                logger.warning(f"{found} The numbers were left out.")
                for utterance, labels in self._held:
                    utterance.text = labels
        return [utterance for utterance, _ in self._held]
