"""Recognising the format of a folder tree or a list file."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from typing import Any

from arkwright.corpora.hub.layout import is_table
from arkwright.corpora.names import ARCHIVE_SUFFIXES, AUDIO_SUFFIXES, TAR_SUFFIXES, split_suffix
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.outline import are_samples, first_members
from arkwright.corpora.proposal import (
    SPLIT_WORD,
    Found,
    Proposal,
    Recogniser,
    Tree,
    audio_in,
    files_in,
)
from arkwright.corpora.readers import jsonl, table
from arkwright.corpora.readers.lhotse import KINDS, manifest_kind
from arkwright.corpora.records import usual_role
from arkwright.corpora.source import Source, parent
from arkwright.corpora.utterance import Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import parse_object, without_comments
from arkwright.formats.textfile import read_lines

# Only ASCII is looked for, so any encoding will do; this one never fails.
_ANY_ENCODING = "latin-1"
# When a folder has lists of several formats, they describe the same audio; the first here is used.
_LIST_FORMATS = ("kaldi", "commonvoice", "ljspeech", "lhotse", "jsonl", "table", "shards")
_WORKBOOKS = (".xlsx", ".xlsm")
_BINARY_TABLES = (*_WORKBOOKS, ".parquet")
_LISTS = (".scp", *jsonl.SUFFIXES, *table.SUFFIXES, *_BINARY_TABLES)
_TEXT_METADATA = ("metadata.csv", "metadata.jsonl")
_CLIP_FOLDERS = ("wavs", "wav", "audio", "clips")
_ENTRIES_TO_TRY = 20
_AS_SHIPPED = ("gigaspeech", "wenetspeech", "fleurs", "emilia", "shar", "nemo")


def _recognisers() -> Iterator[Recogniser]:
    """The first that proposes anything wins, so the more particular ones come first."""
    yield from map(_of_reader, _AS_SHIPPED)
    yield _dataset
    yield _lists
    yield from map(_of_reader, ("mls", "libritts"))
    yield _known_trees
    yield from map(_of_reader, ("tedlium", "timed"))
    yield _tars
    yield _audio_folders


def _of_reader(format: str) -> Recogniser:
    """`recognise`, in the module of a format's reader."""
    recognise: Recogniser = import_module(f"arkwright.corpora.readers.{format}").recognise
    return recognise


def proposals_in(top: str, tree: Tree) -> list[Proposal]:
    return next(filter(None, (recognise(top, tree) for recognise in _recognisers())), [])


def proposals_for(path: str) -> list[Proposal]:
    """The sources that a file is."""
    folder, name = os.path.split(path)
    tree = {folder or ".": [name]}
    for recognise in _recognisers():
        is_general = recognise in (_lists, _known_trees, _tars, _audio_folders)
        if not is_general and (found := recognise(folder or ".", tree)):
            return found
    if path.lower().endswith(ARCHIVE_SUFFIXES):
        return [_listed("shards", path)] if _is_shard(path) else []
    format = _list_format(path)
    return [_listed(format, path)] if format else []


def list_sources(path: str) -> list[Found]:
    return [it.source for it in proposals_for(path)]


def sources_in(top: str, tree: Tree) -> list[Found]:
    return [it.source for it in proposals_in(top, tree)]


def _dataset(top: str, tree: Tree) -> list[Proposal]:
    """An audiofolder gives way to lists of the splits, and its only list is a plain table."""
    found = _of_reader("huggingface")(top, tree)
    if found and not any(it.is_packed for it in found):
        names = [os.path.basename(it.source["path"]) for it in _lists(top, tree)]
        has_splits = any(map(SPLIT_WORD.search, names)) and not any(files_in(tree, is_table))
        if has_splits or (len(found) == len(names) == 1 and names[0] in _TEXT_METADATA):
            return []
    return found


def _known_trees(top: str, tree: Tree) -> list[Proposal]:
    audio = audio_in(tree)

    def parts(
        format: str, depth: int, matches: Callable[[str], Any], within: Tree
    ) -> list[Proposal]:
        """The folders `depth` above those that match, but none above the top."""
        found = []
        for folder in filter(matches, within):
            for _ in range(depth):
                folder = folder if folder == top else os.path.dirname(folder)
            found.append(folder)
        return [Proposal({"format": format, "path": folder}) for folder in dict.fromkeys(found)]

    return (
        parts("librispeech", 2, lambda f: any(n.endswith(".trans.txt") for n in tree[f]), tree)
        or parts("aishell", 1, lambda f: audio[f][0].startswith("BAC009S"), audio)
        or parts("voxceleb", 2, lambda f: re.search(r"(^|/)id\d{5}$", parent(f)), audio)
    )


def _is_shard(path: str) -> bool:
    return path.endswith(".tar") or (
        path.endswith(TAR_SUFFIXES) and are_samples(first_members(path))
    )


def _tars(top: str, tree: Tree) -> list[Proposal]:
    if audio_in(tree):
        return []
    tars = {f: [n for n in names if n.endswith(TAR_SUFFIXES)] for f, names in tree.items()}
    folders = [f for f, names in tars.items() if names and _is_shard(os.path.join(f, names[0]))]
    proposals: list[Proposal] = []
    whole: tuple[str, ...] = ()
    for folder in folders:
        # The reader takes the tars of subfolders too.
        if folder.startswith(whole):
            continue
        below = {f: names for f, names in tars.items() if f"{f}/".startswith(f"{folder}/")}
        words = {_split_word(os.path.relpath(path, folder)) for path in files_in(below, bool)}
        parts: list[tuple[str, str | None]] = [(folder, None)]
        # As one source, `test-0000.tar` or `test/0.tar` would be trained on.
        if len(words) > 1:
            parts = [(os.path.join(folder, name), _split_word(name)) for name in tars[folder]]
        else:
            whole += (f"{folder}/",)
        proposals += (Proposal({"format": "shards", "path": it}, word, True) for it, word in parts)
    return proposals


def _split_word(path: str) -> str | None:
    return match[0].lower() if (match := SPLIT_WORD.search(path)) else None


def lists_in(tree: Tree) -> dict[str, list[str]]:
    """The list files, by format."""
    paths: dict[str, list[str]] = {}
    for folder, files in tree.items():
        recordings = {stem for stem, suffix in map(split_suffix, files) if suffix in AUDIO_SUFFIXES}
        for name in files:
            # Notes on one recording, and the lock file of an open spreadsheet, are no lists.
            if name.startswith("~$") or (name.endswith(".json") and name[:-5] in recordings):
                continue
            if name.lower().removesuffix(".gz").endswith(_LISTS) or name == "shards_list.txt":
                path = os.path.join(folder, name)
                if format := _list_format(path):
                    paths.setdefault(format, []).append(path)
    return paths


def _lists(top: str, tree: Tree) -> list[Proposal]:
    paths = lists_in(tree)
    for format in _LIST_FORMATS:
        if chosen := list(_without_repeats(format, paths.get(format, []))):
            return [_listed(format, os.path.normpath(path), tree) for path in chosen]
    return []


def _listed(format: str, path: str, tree: Tree | None = None) -> Proposal:
    reads: list[str] = []
    if format == "shards":
        reads += files_in(tree or {}, lambda name: name.endswith(".tar"))
    elif format == "lhotse" and manifest_kind(os.path.basename(path)) == "supervisions":
        reads += files_in(tree or {}, lambda name: manifest_kind(name) == "recordings")
    return Proposal({"format": format, "path": path}, is_packed=format == "shards", reads=reads)


def _without_repeats(format: str, paths: list[str]) -> Iterator[str]:
    """Leave out the lists that only repeat, or go with, what others hold."""
    names = [os.path.basename(path) for path in paths]
    if format == "kaldi":
        # Kaldi keeps copies for its jobs in subfolders, and drafts in `local`.
        folders = [os.path.dirname(path) for path in paths]
        kept = [f for f in folders if not f.startswith(tuple(other + "/" for other in folders))]
        yield from [f for f in kept if "local" not in f.split("/")[-3:-1]] or kept
    elif format == "commonvoice":
        choices = ({"train.tsv", "dev.tsv", "test.tsv"}, {"validated.tsv"}, set(names))
        wanted = next((choice for choice in choices if choice.intersection(names)), set())
        yield from (path for path, name in zip(paths, names, strict=True) if name in wanted)
    elif format == "lhotse":
        kinds = [manifest_kind(name) for name in names]
        best = next((kind for kind in KINDS if kind in kinds), None)
        yield from (path for path, kind in zip(paths, kinds, strict=True) if kind == best)
    else:
        saved = {split_suffix(path)[0] for path in paths if not path.endswith(_BINARY_TABLES)}
        for path in paths:
            if not (path.endswith(_BINARY_TABLES) and split_suffix(path)[0] in saved):
                yield path


def first_audio(found: Found) -> str | None:
    """The first audio that a source's reader comes to, if it does so soon."""
    with suppress(ArkwrightError):
        source = Source(SourceOptions.parse(found), watch=lambda path: None)
        entries = import_module(f"arkwright.corpora.readers.{found['format']}").read(source)
        for entry in islice(entries, _ENTRIES_TO_TRY):
            if isinstance(entry, Utterance):
                return entry.audio.location
    return None


def _list_format(path: str) -> str | None:
    """The format of a list file, from its name and its first lines."""
    name = os.path.basename(path).lower().removesuffix(".gz")
    if name.endswith(".scp"):
        return "kaldi" if name.startswith("wav.scp") else None
    with suppress(ArkwrightError, ValueError):
        if name.endswith(_WORKBOOKS):
            return _table_format(path)
        if not name.endswith(".parquet") and (format := _text_format(path)):
            return format
    # JSON comes in many shapes, and only the reader knows them all.
    if name.endswith((*jsonl.SUFFIXES, ".parquet")):
        format = "table" if name.endswith(".parquet") else "jsonl"
        audio = first_audio({"format": format, "path": path, "transcripts": False})
        if audio and split_suffix(audio)[1] in AUDIO_SUFFIXES:
            return format
    return None


def _text_format(path: str) -> str | None:
    first = next(without_comments(read_lines(path, _ANY_ENCODING)), (0, ""))[1].strip()
    if first.startswith("{"):
        record = parse_object(first)
        if record.keys() & {"recording_id", "sources", "supervisions"} and "id" in record:
            return "lhotse"
        return "jsonl" if "audio" in map(usual_role, record) else None
    if first.startswith("[") and path.removesuffix(".gz").endswith(jsonl.SUFFIXES):
        return None
    if first.endswith(".tar"):
        return "shards"
    if (format := _table_format(path)) or "|" not in first:
        return format
    folder, name = os.path.split(path)
    has_clips = any(os.path.isdir(os.path.join(folder, clips)) for clips in _CLIP_FOLDERS)
    return "ljspeech" if has_clips or name == "metadata.csv" else None


def _table_format(path: str) -> str | None:
    header = table.open_table(path, _ANY_ENCODING).names
    if {"client_id", "path", "sentence"} <= set(header):
        return "commonvoice"
    return "table" if "audio" in map(usual_role, header) else None


def _audio_folders(top: str, tree: Tree) -> list[Proposal]:
    if not (folders := list(audio_in(tree))):
        return []

    def below(root: str) -> list[str]:
        """The first folder on the way from `root` to each folder of audio; "." for itself."""
        ways = (os.path.relpath(folder, root).split("/")[0] for folder in folders)
        return sorted(set(ways) - {".."})

    def unwrapped(root: str) -> str:
        while len(names := below(root)) == 1 and names != ["."]:
            root = os.path.normpath(os.path.join(root, names[0]))
        return root

    roots = [unwrapped(top)]
    if all(SPLIT_WORD.search(name) for name in below(roots[0])):
        roots = [unwrapped(os.path.normpath(os.path.join(roots[0], n))) for n in below(roots[0])]
    # Where all the audio is in subfolders, those are most often speakers.
    by_top = {"speaker_from": "top"}
    return [
        Proposal({"format": "folder", "path": root} | ({} if "." in below(root) else by_top))
        for root in roots
    ]
