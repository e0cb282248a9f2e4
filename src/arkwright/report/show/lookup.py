"""Finding one key in a results folder, or the keys most like it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz, process

from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import Row, read_batches, read_matching
from arkwright.manifest.rejects import Place, Reject, read_placed_rejects, read_rejects
from arkwright.report.planned import Planned, chunks_before_select, planned_at
from arkwright.settings import LEAST_LIKENESS
from arkwright.speech.plan.files import perturbed, read_keys, read_plans
from arkwright.store.inventory import require_results
from arkwright.store.names import UNFINISHED

_SUGGESTIONS = 5


class Outcome(NamedTuple):
    """What one split made of a key."""

    split: str
    copies: list[Row]
    """A manifest row for each speed, starting with the one asked for; none if it was rejected."""
    rejects: list[Reject]
    planned: Planned | None = None
    place: Place | None = None
    """Where it lay in a recording that was cut."""


class Lookup:
    def __init__(self, root: Path) -> None:
        require_results(root)
        self._root = root
        self.splits = read_plans(root)
        if not self.splits and (root / UNFINISHED).exists():
            raise ArkwrightError(f"The run in {root} has not finished, and has no speech planned.")
        if not self.splits:
            raise ArkwrightError(
                f"{root} holds no speech. Rejected sentence pairs are listed in "
                f"{root}/parallel/CORPUS/SPLIT/rejects.jsonl."
            )

    def outcome(self, split: str, key: str) -> Outcome | None:
        speeds = self.splits[split].speeds
        originals = {key.removeprefix(perturbed("", speed)) for speed in speeds} | {key}
        rejects = [one for one in self._rejects(split) if one.key in originals]
        # A key may itself look like a copy's, so only the row can say what its original is.
        asked = self._rows(split, "key", key)
        original = asked[0]["original_key"] if asked else key
        if copies := self._rows(split, "original_key", original):
            copies.sort(key=lambda row: (row["key"] != key, abs(row["speed"] - 1)))
            return Outcome(split, copies, [one for one in rejects if one.key == original])
        if not rejects:
            return None
        placed = read_placed_rejects(self._root / split / "rejects.jsonl")
        place = next((place for one, place in placed if one.key == rejects[0].key), None)
        return Outcome(split, [], rejects, self.planned(split, rejects[0].key), place)

    def planned(self, split: str, key: str) -> Planned | None:
        """The entry as it went to be selected or decoded, if it got so far."""
        chunks = [*self.splits[split].chunks, *chunks_before_select(self._root, split)]
        for chunk in dict.fromkeys(chunks):
            if key in (keys := read_keys(self._root, chunk.audio)):
                return planned_at(self._root, chunk, keys.index(key))
        return None

    def nearest(self, key: str, splits: list[str]) -> list[str]:
        known = list(dict.fromkeys(self._keys(splits)))
        found = process.extract(
            key, known, scorer=fuzz.ratio, processor=str.casefold, limit=_SUGGESTIONS
        )
        return [name for name, score, _ in found if score >= 100 * LEAST_LIKENESS]

    def _keys(self, splits: list[str]) -> Iterator[str]:
        for split in splits:
            yield from (reject.key for reject in self._rejects(split))
            if (path := self._root / split / "manifest.parquet").exists():
                for batch in read_batches(path, ["key"]):
                    yield from batch["key"].to_pylist()

    # A run that failed may have written neither file, or only the rejects.
    def _rows(self, split: str, column: str, value: str) -> list[Row]:
        path = self._root / split / "manifest.parquet"
        return read_matching(path, column, value) if path.exists() else []

    def _rejects(self, split: str) -> Iterator[Reject]:
        path = self._root / split / "rejects.jsonl"
        return read_rejects(path) if path.exists() else iter(())
