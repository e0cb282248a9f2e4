"""Recognising a corpus, to write the `splits` of a first configuration."""

import os
import re
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.corpora.advice import audio_only
from arkwright.corpora.layouts import proposals_for, proposals_in
from arkwright.corpora.names import TAR_SUFFIXES
from arkwright.corpora.options import FORMATS, SourceOptions
from arkwright.corpora.outline import are_samples, first_members, write_outline
from arkwright.corpora.passed_over import is_archive, passed_over
from arkwright.corpora.proposal import SPLIT_WORD, Found, Proposal, Tree, audio_in, files_in
from arkwright.corpora.registry import read_entries
from arkwright.corpora.source import Source, parent, walk
from arkwright.corpora.utterance import Utterance
from arkwright.errors import ArkwrightError

_ENOUGH_SPEAKERS = 5
_DEV_SHARE = 0.05
_MAX_ARCHIVES = 20
_ENTRIES_TO_TRY = 100_000
# Their first entry may come only after gigabytes of other subsets.
_SURELY_TRANSCRIBED = ("gigaspeech", "wenetspeech")


class Survey(NamedTuple):
    splits: dict[str, Any]
    is_packed: bool
    """Whether some source's audio lies inside tars, Parquet files or long recordings."""
    notes: list[str]
    passed_over: list[str]


def survey(path: str | os.PathLike[str]) -> Survey:
    """What a corpus's folder or list file holds. The paths of its sources begin with `path`."""
    top = os.path.normpath(path)
    if not os.path.exists(top):
        raise ArkwrightError(f"{top}: no such file or folder")
    tree = _tree(top) if os.path.isdir(top) else {}
    proposals = proposals_in(top, tree) if tree else proposals_for(top)
    archives = list(files_in(tree, is_archive)) if tree else [top] * is_archive(top)
    is_shard = [it.source["format"] for it in proposals] == ["shards"]
    is_doubtful = is_shard and len(archives) == 1 and _may_be_a_corpus(archives[0])
    may_look = 0 < len(archives) <= _MAX_ARCHIVES and (is_doubtful or not proposals)
    if may_look and (found := _survey_archives(archives, is_shard)):
        return found
    if not proposals:
        tree = tree or {os.path.dirname(top) or ".": [os.path.basename(top)]}
        home = top if os.path.isdir(top) else next(iter(tree))
        raise ArkwrightError(
            f"{top}: found no audio files, and no list of them in a known format "
            f"({', '.join(FORMATS)}). A table needs a header with a column such as `path`"
            + ". If it holds a corpus, unpack it and give the folder" * (archives == [top])
            + "".join(f"\nPassed over: {line}" for line in passed_over(home, tree, []))
        )
    return _summed_up(top, proposals, list(passed_over(top, tree, proposals)))


def _may_be_a_corpus(tar: str) -> bool:
    """It can be read as a shard, but may have lists or splits of its own."""
    names = first_members(tar)
    return not are_samples(names) or any(SPLIT_WORD.search(os.path.dirname(it)) for it in names)


def _summed_up(top: str, proposals: list[Proposal], passed: list[str]) -> Survey:
    notes = list(dict.fromkeys(note for it in proposals for note in it.notes))
    splits = _splits(top, proposals, notes)
    return Survey(splits, any(it.is_packed for it in proposals), notes, passed)


def _tree(top: str) -> Tree:
    return {folder: files for folder, _, files in walk(top)}


def _survey_archives(archives: list[str], is_shard: bool) -> Survey | None:
    """Survey their outlines, then point the sources into the archives themselves."""
    home = os.path.commonpath([os.path.dirname(os.path.abspath(it)) for it in archives])
    proposals: list[Proposal] = []
    passed: list[str] = []
    with tempfile.TemporaryDirectory(prefix="arkwright-") as scratch:
        # Each is named as its archive, which may tell the split.
        outlines = {os.path.join(scratch, os.path.relpath(it, home)): it for it in archives}
        for outline, archive in outlines.items():
            try:
                found, left = _look_inside(archive, outline)
            except ArkwrightError:
                if is_shard:  # The run will say what is wrong.
                    return None
                raise
            proposals += found
            passed += (f"{line}, inside {archive}" for line in left if found)
            passed += [f"{archive} (no corpus that can be read without unpacking it)"] * (not found)
        # A flat folder of audio is read as well in place.
        is_flat = [(it.source["format"], len(it.source)) for it in proposals] == [("folder", 2)]
        if not proposals or (is_shard and is_flat):
            return None
        summed = _summed_up(scratch, proposals, passed)
    for source in (it for split in summed.splits.values() for it in split["sources"]):
        outline = next(it for it in outlines if Path(source["path"]).is_relative_to(it))
        inner = os.path.relpath(source.pop("path"), outline)
        source |= {"archive": outlines[outline]} | ({} if inner == "." else {"path": inner})
    return summed._replace(notes=[note.replace(scratch, home) for note in summed.notes])


def _look_inside(archive: str, outline: str) -> tuple[list[Proposal], list[str]]:
    os.makedirs(outline)
    write_outline(archive, Path(outline))
    tree = _tree(outline)
    # AISHELL-1 has an archive for each speaker inside, and is unpacked with them.
    for path in files_in(tree, lambda name: name.startswith("aishell_transcript")):
        if os.path.isdir(wav := os.path.join(parent(parent(path)), "wav")) and not audio_in(tree):
            parts = (os.path.join(wav, part) for part in ("train", "dev", "test"))
            return [Proposal({"format": "aishell", "path": part}) for part in parts], []
    found = proposals_in(outline, tree)
    # Compressed tars are not read inside an archive, and no `audio_root` leads into one.
    has_compressed = any(files_in(tree, lambda name: name.endswith(TAR_SUFFIXES[1:])))
    if any("audio_root" in it.source or (has_compressed and it.is_packed) for it in found):
        return [], []
    return found, list(passed_over(outline, tree, found))


def detect(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The `splits` mapping for a corpus's folder or list file."""
    return survey(path).splits


def _splits(top: str, proposals: list[Proposal], notes: list[str]) -> dict[str, Any]:
    sources = [it.source for it in proposals]
    if len(sources) == 1 and _has_enough_speakers(sources[0]):
        return {
            "train": {"sources": [{**sources[0], "carve": "rest"}]},
            "dev": {"sources": [{**sources[0], "carve": {"share": _DEV_SHARE}}]},
        }
    return {name: {"sources": it} for name, it in name_splits(top, proposals, notes).items()}


def reading_notes(splits: dict[str, Any]) -> list[str]:
    """What a run would say of each source of `splits` that fails at once, or has no transcripts."""
    notes = []
    listed = (it for split in splits.values() for it in split["sources"] if "archive" not in it)
    sources = {it["path"]: it for it in listed if it["format"] not in _SURELY_TRANSCRIBED}
    for found in sources.values():
        source, sample = _open(found), None
        try:
            for entry in read_entries(source):
                if isinstance(entry, Utterance):
                    sample = entry
                    if entry.text and entry.text.strip():
                        break
            else:
                if sample and not source.has_transcripts:
                    notes.append(audio_only(source, sample))
        except _Compressed:
            continue
        except ArkwrightError as error:
            notes.append(f"As it stands, a source cannot be read. {error}")
    return notes


def name_splits(top: str, proposals: list[Proposal], notes: list[str]) -> dict[str, list[Found]]:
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
        if not unnamed and len(splits) > 1:
            notes.append(f"No part is named for training, so `train` is the part {min(splits)}.")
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
    return Source(SourceOptions.parse(found | extra), lambda path: None, _plain_tar)


class _Compressed(ArkwrightError):
    """Only a run decompresses a tar."""


def _plain_tar(path: str) -> str:
    if path.endswith(TAR_SUFFIXES[1:]):
        raise _Compressed(path)
    return path


def _has_enough_speakers(found: Found) -> bool:
    speakers = set()
    # The run will report an error. Its remedy is a setting, so the configuration is still needed.
    with suppress(ArkwrightError):
        for entry in islice(read_entries(_open(found)), _ENTRIES_TO_TRY):
            if isinstance(entry, Utterance) and entry.speaker:
                speakers.add(entry.speaker)
                if len(speakers) >= _ENOUGH_SPEAKERS:
                    return True
    return False
