"""The clauses of `select`. Each drops some of the rows that are still in."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from arkwright.hashing import stable_hash, stable_hashes
from arkwright.manifest.typed import field_table
from arkwright.speech.gather.leakage import COMPARED
from arkwright.speech.gather.rows import read_originals
from arkwright.speech.select.choice import Choice
from arkwright.speech.select.condition import Condition, Names
from arkwright.speech.select.given import KeyFinder, listed_at

logger = logging.getLogger(__name__)
_SHARED = {"keys": "key", "speakers": "speaker", "sentences": "text", "audio": "audio"}
# Lengths are summed in whole units, so that the order of a sum cannot move a limit.
_TICKS_AN_HOUR = 3600 * 10**6


def include(choice: Choice, finder: KeyFinder, paths: list[str]) -> None:
    is_listed = np.any([listed_at(finder, path) for path in paths], axis=0)
    detail = f"not in {' or '.join(paths)}"
    choice.drop("include", np.flatnonzero(choice.is_in & ~is_listed), lambda it: [detail] * len(it))


def exclude(choice: Choice, finder: KeyFinder, path: str) -> None:
    lines = listed_at(finder, path)
    choice.drop(
        "exclude",
        np.flatnonzero(choice.is_in & (lines > 0)),
        lambda numbers: [f"listed at {path}:{line}" for line in lines[numbers].tolist()],
    )


def where(choice: Choice, condition: Condition, wanted: Names) -> int:
    """Return how many rows went for a missing value."""
    rows, left = choice.rows, choice.left
    names = set(map(str.lower, wanted.field))
    tables = rows.table(wanted.manifest), field_table(rows.fields() if names else (), names)
    is_whole = len(left) == len(rows)
    manifest, fields = (it if is_whole or not it.num_columns else it.take(left) for it in tables)
    del tables
    verdict = condition.judge(manifest, fields, len(left))
    choice.drop("where", left[~verdict.holds], lambda it: verdict.explain(left.searchsorted(it)))
    return int(verdict.is_unknown.sum())


def unshared(choice: Choice, kind: str, evaluation: list[Path]) -> None:
    """It drops what the check for leakage would count."""
    column, keys, splits = COMPARED[kind], list[str](), list[str]()
    values = []
    for manifest in evaluation:
        for value, key in read_originals(manifest, column, "original_key"):
            values.append(value)
            keys.append(key)
            splits.append(manifest.parent.name)
    twins = pc.index_in(_identities(choice, column), _digests(values, column), skip_nulls=True)
    twins = twins.fill_null(-1).to_numpy()
    choice.drop(
        "leakage",
        np.flatnonzero(choice.is_in & (twins >= 0)),
        lambda numbers: [
            f"the same {_SHARED[kind]} as {keys[at]} in {splits[at]}" for at in twins[numbers]
        ],
    )


def unique(choice: Choice, kind: str) -> None:
    keys, left = choice.rows.keys, choice.left
    left = left[pc.sort_indices(keys.take(left)).to_numpy()]
    identities = _identities(choice, "text" if kind == "text" else "audio_hash").take(left)
    groups = identities.dictionary_encode().indices.fill_null(-1).to_numpy()
    _, starts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    firsts = np.arange(len(keys))
    firsts[left] = np.where(groups < 0, left, left[starts][group_of])
    choice.drop(
        "unique",
        left[firsts[left] != left],
        lambda numbers: [f"the same {kind} as {it}" for it in keys.take(firsts[numbers]).tolist()],
    )


def cap_speakers(choice: Choice, hours: float, seed: int) -> None:
    speakers = choice.rows.table(["speaker"])["speaker"].combine_chunks()
    groups = speakers.dictionary_encode().indices.to_numpy()
    # In the subsets' order, a small subset would favour the speakers that were cut.
    order = _shuffled(choice, seed, "speaker")
    order = order[groups[order].argsort(kind="stable")]
    ticks, starts = _ticks(choice, order), groups[order].searchsorted(groups[order])
    ends = np.zeros(len(groups), np.int64)
    ends[order] = ticks.cumsum() - (ticks.cumsum() - ticks)[starts]
    choice.drop(
        "max_speaker_hours",
        order[ends[order] > round(hours * _TICKS_AN_HOUR)],
        lambda numbers: [
            f"{hours:g} (it would bring speaker {name} to {end / _TICKS_AN_HOUR:.6g} hours)"
            for name, end in zip(speakers.take(numbers).tolist(), ends[numbers], strict=True)
        ],
    )


def subset(choice: Choice, split: str, unit: str, size: float, seed: int) -> None:
    """The start of one seeded order, so that any subset lies inside each larger one."""
    order = _shuffled(choice, seed, "subset")
    reach = np.zeros(len(choice.rows), np.int64)
    if unit == "hours":
        reach[order], scale = _ticks(choice, order).cumsum(), _TICKS_AN_HOUR
    else:
        reach[order], scale = np.arange(1, len(order) + 1), len(order) if unit == "share" else 1
    limit, total = max(round(size * scale), 1), reach.max(initial=0)
    if 0 < total < limit:
        left = round(total / scale, 3)
        logger.warning(f"Split {split} is to have {size:,.9g} {unit}, but {left:,.9g} are left.")

    def place(end: int) -> str:
        if unit == "hours":
            return f"it would bring the subset to {end / scale:.6g} hours"
        return f"it is number {end:,} of {len(order):,} in the seeded order"

    choice.drop(
        unit,
        order[reach[order] > limit],
        lambda numbers: [f"{size:.9g} ({place(end)})" for end in reach[numbers].tolist()],
    )


def _shuffled(choice: Choice, seed: int, purpose: str) -> np.ndarray:
    """A row's lot is drawn from its key alone."""
    left, salt = choice.left, stable_hash(seed, purpose)
    lots = np.fromiter(stable_hashes(salt, choice.rows.keys.take(left).tolist()), np.uint64)
    return left[lots.argsort(kind="stable")]


def _ticks(choice: Choice, numbers: np.ndarray) -> np.ndarray:
    return np.rint(choice.seconds[numbers] * (_TICKS_AN_HOUR / 3600)).astype(np.int64)


def _identities(choice: Choice, column: str) -> pa.Array:
    parts = (part.table([column])[column].to_pylist() for part in choice.rows.parts())
    return pa.concat_arrays([_digests([], column), *(_digests(it, column) for it in parts)])


def _digests(values: Iterable[str | None], column: str) -> pa.Array:
    """They stand in for text, which may not fit in memory."""
    fold = str.casefold if column == "text" else str
    digests = [None if it is None else xxhash.xxh3_128_digest(fold(it).encode()) for it in values]
    return pa.array(digests, pa.binary(16))
