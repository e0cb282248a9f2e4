"""Finding the chunk files that no list points to."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from arkwright.errors import ArkwrightError
from arkwright.store.facts import Planned
from arkwright.store.inventory import take_inventory
from arkwright.store.names import RECORD_SUFFIX, STORE, UNFINISHED
from arkwright.store.records import chunk_record_paths

# Not `sources`: an archive is no chunk, and may not be there to fetch again. Nor `heard`,
# which is small, and took a model far longer than all the rest.
_CHUNK_FOLDERS = (
    "survey",
    "segments",
    "shards",
    "features",
    "audio",
    "measures",
    "egs",
    "export",
    "parallel",
    "plan/parts",
    "tables",
)
# Any of those may be a link to a folder that also holds files of the user's.
_OURS = re.compile(r"(?:\.|clean-|fit-|encode-)?[0-9a-f]{16}\b.*|plan|lines")


def unused_chunk_files(root: Path) -> list[Path]:
    inventory = take_inventory(root)
    for path in inventory.unreadable:
        if path.suffix != RECORD_SUFFIX:
            raise ArkwrightError(f"{path} is lost, so what is in use is unknown; run snakemake")
    # A chunk's files share its record's stem. Its parts and kept audio bear the first part of it.
    unlisted = {path.stem for path in (*inventory.unreadable, *_made_by_an_unfinished_run(root))}
    plans = (it.found(Planned) for it in inventory.records.values() if it.step == "plan_source")
    unlisted |= {name.partition(".")[0] for plan in plans for name in plan["points_into"]}
    stems = unlisted | {path.stem for path in inventory.records if path.suffix == RECORD_SUFFIX}
    # Without raw lists, a chunk is in use and its kept audio is not.
    audio_stems = stems | {stem.partition("-")[0] for stem in unlisted}
    stems |= {stem.partition("-")[0] for stem in stems}
    listed = {root / name for name in inventory.files}
    holds_listed = listed | {folder for path in listed for folder in path.parents}
    return [
        path
        for folder in _CHUNK_FOLDERS
        for path in sorted((root / STORE / folder).glob("*"))
        if _OURS.fullmatch(path.name)
        and path.name.partition(".")[0] not in (audio_stems if folder == "audio" else stems)
        and path not in holds_listed
    ]


def names_in_store(root: Path, paths: Iterable[str]) -> list[str]:
    """Of those paths that lead into a folder of chunks: the entry of that folder."""
    folders = {(root / STORE / name).resolve() for name in _CHUNK_FOLDERS}
    found = (it for path in map(Path.resolve, map(Path, paths)) for it in (path, path.parent))
    return sorted({it.name for it in found if it.parent in folders})


def _made_by_an_unfinished_run(root: Path) -> list[Path]:
    """No list points to these yet, but the next run will want them."""
    marker = root / UNFINISHED
    since = marker.stat().st_mtime if marker.exists() else math.inf
    return [path for path in chunk_record_paths(root) if path.stat().st_mtime >= since]
