"""Checking that a split's outputs tell the same story. Run on files that are undamaged."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

from arkwright.formats.tables import read_keyed, split_offset
from arkwright.speech.gather.rows import read_rows
from arkwright.speech.plan.files import Plan, read_plans
from arkwright.store.facts import GlobalCmvn
from arkwright.store.inventory import Inventory
from arkwright.store.names import STORE, UNFINISHED, gathering_record_path, is_public
from arkwright.store.records import Record

_SPEECH_CHUNKS = tuple(f"{STORE}/{stage}/" for stage in ("shards", "features", "audio"))
_MADE_FROM_FEATURES = ("feature_lists", "global_cmvn", "split_cmvn")
_TABLES_OF_PLACES = ("feats.scp", "cmvn.scp", "cmvn_utt.scp")
_TABLES_OF_KEYS = ("wav.scp", "utt2uniq", "utt2dur", "feats.scp", "token_ids", "cmvn_utt.scp")
_TABLES_OF_COLUMNS = {"text": "text", "utt2spk": "speaker", "utt2num_frames": "num_frames"}


def find_disagreements(inventory: Inventory) -> Iterator[str]:
    root = inventory.root
    if (root / UNFINISHED).exists():
        yield "The last run did not finish."
    plans = read_plans(root)
    yield from _left_behind(inventory, plans)
    for name, plan in plans.items():
        if (root / name / "manifest.parquet").exists():
            yield from _check_split(root, root / name, plan.entries)
    if record := inventory.records.get(gathering_record_path(root, "global_cmvn")):
        yield from _check_global_cmvn(root, record.found(GlobalCmvn)["splits"])


def _left_behind(inventory: Inventory, plans: dict[str, Plan]) -> Iterator[str]:
    """Outputs that were made from other chunks, features or lists than there now are."""
    root, files = inventory.root, inventory.files
    planned = {part for plan in plans.values() for chunk in plan.chunks for part in chunk[:2]}
    shown = {}
    for record in inventory.records.values():
        name = min(filter(is_public, record.files), default="")
        is_of_a_split = (root / name.partition("/")[0] / "manifest.parquet").exists()
        # A split that was taken out of the configuration stays as it was.
        if name and (name.partition("/")[0] in plans or not is_of_a_split):
            shown[name] = record
    latest_features = next(filter(None, map(_feature_settings, reversed(shown.values()))), None)
    for name, record in shown.items():
        used = [Path(it) for it in record.uses if it.startswith(_SPEECH_CHUNKS)]
        parts = {part for chunk in used for part in chunk.stem.split("-")[:-1]}
        changed = [it for it, was in record.made_from.items() if files.get(it, (0, ""))[1] != was]
        if not parts <= planned:
            yield f"{root / name} is older than the sources."
        elif changed:
            newer = min(filter(is_public, changed), default=changed[0])
            yield f"{root / name} is older than {root / newer}."
        elif _feature_settings(record) not in (None, latest_features):
            yield f"{root / name} is older than the feature settings."


def _feature_settings(record: Record) -> str | None:
    """The part of its feature chunks' names that stands for the settings."""
    if record.step not in _MADE_FROM_FEATURES or not record.uses:
        return None
    return Path(record.uses[0]).stem.rpartition("-")[2]


def _check_split(root: Path, folder: Path, entries: int) -> Iterator[str]:
    manifest = folder / "manifest.parquet"

    def column(name: str) -> Iterator[str]:
        return ("" if value is None else str(value) for (value,) in read_rows(manifest, name))

    def table(name: str) -> Iterator[tuple[str, str]]:
        yield from ((key, value) for _, key, value in read_keyed(folder / name, "utf-8"))

    def compare(name: str, found: Iterable[object], expected: Iterable[object]) -> Iterator[str]:
        if (folder / name).exists():
            for line, (has, wants) in enumerate(zip_longest(found, expected), 1):
                if has != wants:
                    yield f"{folder / name}:{line} has {has!r:.80}; the manifest has {wants!r:.80}."
                    return

    for name in _TABLES_OF_KEYS:
        yield from compare(name, (key for key, _ in table(name)), column("key"))
    for name, values in _TABLES_OF_COLUMNS.items():
        pairs = zip(column("key"), column(values), strict=True)
        yield from compare(name, table(name), pairs)
    speakers, originals = sorted(set(column("speaker"))), sorted(set(column("original_key")))
    for name in ("spk2utt", "cmvn.scp"):
        yield from compare(name, (key for key, _ in table(name)), speakers)
    raw_keys = (json.loads(line)["key"] for line in _lines(folder / "data.list"))
    yield from compare("data.list", raw_keys, originals)
    for name, keys in (("format.data", originals), ("format.feats.data", column("key"))):
        found = (line.partition("\t")[0].removeprefix("utt:") for line in _lines(folder / name))
        yield from compare(name, found, keys)
    shards = set(column("shard")) - {""}
    yield from compare("shards.list", sorted(_lines(folder / "shards.list")), sorted(shards))
    firsts = (line for name in _TABLES_OF_PLACES for line in islice(_lines(folder / name), 1))
    places = shards | {split_offset(line.partition(" ")[2])[0] for line in firsts}
    if not all(_is_under(Path(place), root) for place in places):
        yield f"{folder} points into another folder: the results were moved or copied."
    rejected = sum(1 for _ in _lines(folder / "rejects.jsonl"))
    if len(originals) + rejected != entries:
        yield f"{folder} has {len(originals):,} accepted and {rejected:,} rejected, of {entries:,}."


def _is_under(path: Path, root: Path) -> bool:
    """Either may be spelt through a link, and a folder in the store may be a link to elsewhere."""
    return any(folder.exists() and folder.samefile(root) for folder in path.parents)


def _check_global_cmvn(root: Path, splits: list[str]) -> Iterator[str]:
    manifests = [root / name / "manifest.parquet" for name in splits]
    if all(path.exists() for path in manifests):
        expected = sum(frames for path in manifests for (frames,) in read_rows(path, "num_frames"))
        counted = json.loads((root / "cmvn/global_cmvn").read_bytes())["frame_num"]
        if counted != expected:
            yield f"{root / 'cmvn'} counts {counted:,} frames; the manifests have {expected:,}."


def _lines(path: Path) -> Iterator[str]:
    if path.exists():
        with path.open(encoding="utf-8", newline="\n") as file:
            yield from (line[:-1] for line in file)
