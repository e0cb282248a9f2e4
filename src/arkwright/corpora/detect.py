"""Recognising a corpus, to write the `splits` of a first configuration."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from arkwright.corpora.advice import audio_only
from arkwright.corpora.layouts import proposals_for, proposals_in
from arkwright.corpora.options import ARCHIVE_SUFFIXES, FORMATS, SourceOptions
from arkwright.corpora.passed_over import passed_over
from arkwright.corpora.proposal import SPLIT_WORD, Found, Proposal
from arkwright.corpora.registry import read_entries
from arkwright.corpora.source import Source, walk
from arkwright.corpora.utterance import Utterance
from arkwright.errors import ArkwrightError

_ENOUGH_SPEAKERS = 5
_DEV_SHARE = 0.05


class Survey(NamedTuple):
    splits: dict[str, Any]
    is_packed: bool
    """Whether some source's audio lies inside tars or Parquet files."""
    notes: list[str]
    passed_over: list[str]


def survey(path: str | os.PathLike[str]) -> Survey:
    """What a corpus's folder or list file holds. The paths of its sources begin with `path`."""
    top = os.path.normpath(path)
    if not os.path.exists(top):
        raise ArkwrightError(f"{top}: no such file or folder")
    tree = {folder: files for folder, _, files in walk(top)} if os.path.isdir(top) else {}
    if not (proposals := proposals_in(top, tree) if tree else proposals_for(top)):
        if top.lower().endswith(ARCHIVE_SUFFIXES):
            raise ArkwrightError(f"{top}: is an archive; unpack it and give the folder")
        raise ArkwrightError(
            f"{top}: found no audio files, and no list of them in a known format "
            f"({', '.join(FORMATS)}). A table needs a header with a column such as `path`"
            + "".join(f"\nPassed over: {line}" for line in passed_over(top, tree, []))
        )
    return Survey(
        _splits(top, proposals),
        any(it.is_packed for it in proposals),
        list(dict.fromkeys(note for it in proposals for note in it.notes)),
        list(passed_over(top, tree, proposals)),
    )


def detect(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The `splits` mapping for a corpus's folder or list file."""
    return survey(path).splits


def _splits(top: str, proposals: list[Proposal]) -> dict[str, Any]:
    sources = [it.source for it in proposals]
    if len(sources) == 1 and _has_enough_speakers(sources[0]):
        return {
            "train": {"sources": [{**sources[0], "carve": "rest"}]},
            "dev": {"sources": [{**sources[0], "carve": {"share": _DEV_SHARE}}]},
        }
    return {name: {"sources": found} for name, found in _name_splits(top, proposals).items()}


def audio_only_notes(splits: dict[str, Any]) -> list[str]:
    """What a run would say of each source of `splits` that has no transcripts."""
    notes = []
    sources = {it["path"]: it for split in splits.values() for it in split["sources"]}
    for found in sources.values():
        source, sample = _open(found), None
        with suppress(ArkwrightError):
            for entry in read_entries(source):
                if isinstance(entry, Utterance):
                    sample = entry
                    if entry.text and entry.text.strip():
                        break
            else:
                if sample and not source.has_transcripts:
                    notes.append(audio_only(source, sample))
    return notes


def _name_splits(top: str, proposals: list[Proposal]) -> dict[str, list[Found]]:
    """Name each part as the corpus does, and see that one is called train."""
    splits: dict[str, list[Found]] = {}
    unnamed: list[Found] = []
    for source, given, *_ in proposals:
        if name := _plain(given) if given else _split_name(os.path.relpath(source["path"], top)):
            # VoxCeleb calls its training part dev.
            name = "train" if source["format"] == "voxceleb" and name == "dev" else name
            splits.setdefault(name, []).append(source)
        else:
            unnamed.append(source)
    if not any(name.startswith("train") for name in splits):
        splits["train"] = unnamed or splits.pop(min(splits))
    elif unnamed:
        splits["other"] = unnamed
    return dict(sorted(splits.items(), key=lambda item: (not item[0].startswith("train"), item[0])))


def _split_name(path: str) -> str | None:
    for part in reversed(path.split("/")):
        if match := SPLIT_WORD.search(part):
            return _plain(part[match.start() :].partition(".")[0])
    return None


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "_", name.lower())


def _open(found: Found) -> Source:
    # Reading runs no command, so a source that has some can be looked at too.
    extra = {"allow_pipes": True} if "allow_pipes" in FORMATS[found["format"]] else {}
    return Source(SourceOptions.parse(found | extra), watch=lambda path: None)


def _has_enough_speakers(found: Found) -> bool:
    speakers = set()
    # The run will report an error. Its remedy is a setting, so the configuration is still needed.
    with suppress(ArkwrightError):
        for entry in read_entries(_open(found)):
            if isinstance(entry, Utterance) and entry.speaker:
                speakers.add(entry.speaker)
                if len(speakers) >= _ENOUGH_SPEAKERS:
                    return True
    return False
