"""Where things are in the store, and the versions that go into their names."""

import json
import re
from pathlib import Path

STORE = "store"
RECORDS = f"{STORE}/records"
ERRORS = f"{STORE}/errors"
# There from the start of a run until its success. It holds the name of the latest run.
UNFINISHED = f"{STORE}/unfinished"
SOURCE_PLANS = f"{STORE}/plan/sources"
FIRST_PLAN = f"{SOURCE_PLANS}/{{source}}.json"
# Only of a source with `check`, `segment` or `transcribe`.
BATCHES = f"{SOURCE_PLANS}/{{source}}.batches.json"
SCHEDULE = f"{SOURCE_PLANS}/{{source}}.schedule.json"
SECOND_PLAN = f"{SOURCE_PLANS}/{{source}}.heard.json"
SPLIT_PLANS = f"{STORE}/plan/splits"
SHORTLISTS = f"{STORE}/plan/shortlists"
CANDIDATES = f"{STORE}/plan/candidates"
# Format version 1 also allows one plan for all splits.
JOINT_PLAN = f"{STORE}/plan/index.json"
PARTS = f"{STORE}/plan/parts"
HEARD = f"{STORE}/heard"
TABLES = f"{STORE}/tables"
EXPORT = "export"
EXPORT_PLANS = f"{STORE}/export_plan"
RECORD_SUFFIX = ".record"
JOURNAL_SUFFIX = ".journal"
DOWNLOAD_SUFFIX, PLAIN_SUFFIX, UNPACKED_SUFFIX = ".download", ".tar", ".unpacked"
WHOLE_RUN = "all"
_COPIED_AUDIO = re.compile(rf"(?:{STORE}/{EXPORT}|{EXPORT}/[^/]+)/.+\.(?:wav|flac|tar|parquet)")

# Raise one when a release changes what that stage writes: that stage, and what is built from it,
# is then redone.
STAGE_VERSIONS = {
    "sources": 1,
    "plan": 2,
    "survey": 1,
    "heard": 1,
    "segments": 1,
    "measures": 1,
    "audio": 1,
    "shards": 1,
    "features": 1,
    "lists": 1,
    "cmvn": 1,
    "vocab": 2,
    "tokens": 3,
    "egs": 1,
    "parallel": 1,
    "export": 1,
    "report": 1,
    "provenance": 1,
    "publish": 1,
}


def beside(record: Path, suffix: str) -> Path:
    """A chunk job's file: the name of its record, with `suffix` (from a dot on)."""
    return record.with_name(record.name.removesuffix(RECORD_SUFFIX) + suffix)


def gathering_record_path(root: Path, step: str, scope: str = WHOLE_RUN) -> Path:
    return root / RECORDS / step / f"{scope}.json"


def candidates_path(root: Path, split: str) -> Path:
    return root / CANDIDATES / f"{split}.parquet"


def links_path(mirror: str) -> str:
    return f"{STORE}/sources/{mirror}.links.json"


def recorded_name(root: Path, path: Path) -> str:
    """From the results folder. A file of the user's outside it has its whole path."""
    try:
        return str(path.relative_to(root))
    except ValueError:
        return str(path.absolute())


def is_public(name: str) -> bool:
    return not name.startswith(f"{STORE}/")


def is_copied_audio(name: str) -> bool:
    """An exporter's file of audio, under its name in the store or its public one."""
    return _COPIED_AUDIO.fullmatch(name) is not None


def is_shared(name: str) -> bool:
    """Named by content, so that several jobs may list it. Only `arkwright clean` removes these."""
    return name.startswith((f"{PARTS}/", f"{TABLES}/"))


def planned_splits(root: Path) -> list[str]:
    joint = json.loads((root / JOINT_PLAN).read_bytes()) if (root / JOINT_PLAN).exists() else {}
    return sorted({*joint, *(path.stem for path in (root / SPLIT_PLANS).glob("*.json"))})
