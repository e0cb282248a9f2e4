"""What a `where` would keep of a split that was made, and who stands on either side of the line."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from arkwright.errors import ArkwrightError
from arkwright.report.query import speech_splits
from arkwright.settings import suggestion
from arkwright.speech.select.condition import BadCondition, Condition, Names
from arkwright.speech.select.population import Population, Unmeasured
from arkwright.speech.select.verdict import Part, Verdict

_EXAMPLES, _LINES, _TEXT_WIDTH = 3, 2, 50


def what_if(root: Path, where: str, only: str | None) -> Iterator[str]:
    """A paragraph for each split. One that lacks a column is passed over, unless all do."""
    splits, faults = speech_splits(root), dict[str, str]()
    if only is not None and only not in splits:
        raise ArkwrightError(f"{root} has no split '{only}'{suggestion(only, splits)}.")
    try:
        condition = Condition(where)
    except BadCondition as error:
        raise ArkwrightError(f"--where: {error}") from None
    for split in (splits := [only] if only else splits):
        known = Names([], [])
        try:
            population = Population(root, split)
            wanted = condition.wants(known := population.names)
            rows, fields = population.read(wanted)
            verdict = condition.judge(rows.select(wanted.manifest), fields, len(rows))
        except BadCondition as error:
            faults[split] = f"{split}: {error}\n{known}"
        except Unmeasured as error:
            faults[split] = f"{split}: {error}"
        else:
            lines = [*_totals(split, rows, verdict), *population.notes]
            yield "\n  ".join([*lines, *_examples(rows, verdict)])
    if len(faults) == len(splits):
        raise ArkwrightError("\n".join(faults.values()))
    yield from (fault.partition("\n")[0] for fault in faults.values())


def _totals(split: str, rows: pa.Table, verdict: Verdict) -> Iterator[str]:
    hours, holds = rows["duration"].to_numpy() / 3600, verdict.holds
    speakers = rows["speaker"].combine_chunks().dictionary_encode().indices.to_numpy()
    yield (
        f"{split}: keeps {holds.sum():,} of {len(rows):,} utterances, "
        f"{np.nansum(hours[holds]):,.3f} of {np.nansum(hours):,.3f} hours, and "
        f"{len(np.unique(speakers[holds])):,} of {len(np.unique(speakers)):,} speakers"
    )
    if unopened := np.isnan(hours).sum():
        yield f"The hours lack {unopened:,} utterances whose audio was never opened."
    if unknown := verdict.is_unknown.sum():
        yield f"{unknown:,} would go for a missing value."


def _examples(rows: pa.Table, verdict: Verdict) -> Iterator[str]:
    hours = rows["duration"].to_numpy() / 3600
    for number, part in enumerate(verdict.parts):
        drops = ~verdict.holds & (verdict.failed == number)
        yield f"{part.text}: drops {drops.sum():,} ({np.nansum(hours[drops]):,.3f} hours)"
        for at in _beside_the_line(part, verdict.holds, drops):
            key, text = rows["key"][at].as_py(), rows["text"][at].as_py() or ""
            fate = "keep" if verdict.holds[at] else "drop"
            yield f"  {fate}  {key}  {part.values(at)}  {text:.{_TEXT_WIDTH}}".rstrip()


def _beside_the_line(part: Part, stays: np.ndarray, drops: np.ndarray) -> list[int]:
    """In the order of the column of numbers that parts the two best, those next to a change."""
    lines = []
    for _, column in part.columns:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            values = column.to_numpy(zero_copy_only=False)
            order = np.flatnonzero((stays | drops) & ~np.isnan(values))
            order = order[values[order].argsort(kind="stable")]
            if len(changes := np.flatnonzero(np.diff(stays[order])) + 1):
                lines.append((order, changes))
    if not lines:
        return [at for it in (stays, drops) for at in np.flatnonzero(it)[:_EXAMPLES].tolist()]
    order, changes = min(lines, key=lambda it: len(it[1]))
    near = (order[max(at - _EXAMPLES, 0) : at + _EXAMPLES] for at in changes[:_LINES])
    return list(dict.fromkeys(np.concatenate(list(near)).tolist()))
