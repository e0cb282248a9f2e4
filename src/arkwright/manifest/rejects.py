"""The one account of rejects, for speech and for parallel text: `rejects.jsonl` and its limit."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from arkwright.errors import ArkwrightError
from arkwright.reasons import DELIBERATE, Reason

_TOP_REASONS, _EXAMPLES = 4, 3
# These can be mended without touching a file's size, time or mode, which is all that the plan sees.
MAY_LIE_OUTSIDE_THE_DATA = {Reason.COMMAND_FAILED, Reason.UNREADABLE_AUDIO}


class Reject(NamedTuple):
    key: str
    reason: Reason
    detail: str
    source: str


class Place(NamedTuple):
    """Of a reject in a recording that was cut. Text that was never spoken has no times."""

    recording: str
    channel: int | None
    start: float | None
    end: float | None
    text: str | None


class Sample(NamedTuple):
    """How a split's faults stand for those of all that `select` chose from.

    Or a pilot of 1% would pass with every one of its files damaged.
    """

    early_faults: int
    """Those that the plan found."""
    early_share: float
    """What they make of the entries that `include` and `exclude` leave."""
    weight: float
    """The share that each fault of decoding stands for."""

    def share(self, faults: int) -> float:
        return round(self.early_share + (faults - self.early_faults) * self.weight, 12)


def reject_lines(
    rejects: Iterable[Reject], ascii_only: bool = False, places: Mapping[str, Place] | None = None
) -> Iterator[str]:
    for reject in rejects:
        fields = reject._asdict()
        if places and reject.key in places:
            fields |= places[reject.key]._asdict()
        line = json.dumps(fields, ensure_ascii=ascii_only)
        # File names need not be valid Unicode, and some readers also end lines at U+2028.
        yield line if line.isprintable() else json.dumps(fields)


def read_rejects(path: Path, reason: str | None = None) -> Iterator[Reject]:
    """With a `reason`, only its lines are parsed: there may be millions of others."""
    # Inside a value, the quotes of this mark would be escaped.
    mark = f'"reason": "{reason}"'.encode() if reason else b""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if mark in line:
                yield _parse(line, path, number)


def read_placed_rejects(path: Path) -> Iterator[tuple[Reject, Place]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if b'"recording": "' in line:
                yield _parse(line, path, number), Place(*map(json.loads(line).get, Place._fields))


def check_rejects(
    path: Path, split: str, entries: int, limit: float, noun: str, sample: Sample | None = None
) -> dict[str, int]:
    """Count them by reason. Fail if no entry is left, or if over `limit` of them are faulty."""
    counts: Counter[str] = Counter()
    examples: dict[str, list[Reject]] = {}
    for reject in read_rejects(path):
        counts[reject.reason] += 1
        if counts[reject.reason] <= _EXAMPLES:
            examples.setdefault(reject.reason, []).append(reject)
    faults = Counter({reason: n for reason, n in counts.items() if reason not in DELIBERATE})
    if not entries:
        raise ArkwrightError(f"Split {split} is empty: its sources hold no {noun}.")
    share = sample.share(faults.total()) if sample else faults.total() / entries
    if counts.total() == entries:
        problem, remedy = f"is empty: all {entries:,} of its {noun} were rejected", ""
    elif share > limit:
        counts, remedy = faults, " Mend them, or raise the limit."
        problem = (
            f"has faults in {faults.total():,} of {entries:,} entries "
            f"({share:.1%}{' of those that were wanted and looked at' if sample else ''}), "
            f"and filter.max_rejected allows {limit:.1%}"
        )
    else:
        return dict(counts.most_common())
    lines = [f"Split {split} {problem}."]
    for reason, count in counts.most_common(_TOP_REASONS):
        lines.append(f"  {reason}: {count:,}")
        lines += [f"    {one.key} ({one.source}): {one.detail:.300}" for one in examples[reason]]
    if counts.keys() & MAY_LIE_OUTSIDE_THE_DATA:
        rules = "shards features measure_signal" if sample else "shards features"
        lines.append(f"If a mended permission or program goes unnoticed, add: -R {rules}")
    raise ArkwrightError("\n".join([*lines, f"All of them are in {path}.{remedy}"]))


def _parse(line: bytes, path: Path, number: int) -> Reject:
    try:
        fields = json.loads(line)
        return Reject(fields["key"], Reason(fields["reason"]), fields["detail"], fields["source"])
    except (ValueError, TypeError, KeyError):
        raise ArkwrightError(f"{path}:{number} is damaged; try `arkwright verify`") from None
