"""Recognising a corpus, to write the `splits` of a first configuration."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix
from arkwright.corpora.options import ARCHIVE_SUFFIXES, FORMATS, SourceOptions
from arkwright.corpora.readers import jsonl, table
from arkwright.corpora.readers.lhotse import KINDS, manifest_kind
from arkwright.corpora.records import usual_role
from arkwright.corpora.registry import read_source
from arkwright.corpora.source import parent, walk
from arkwright.corpora.utterance import Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import parse_object, without_comments
from arkwright.formats.textfile import read_lines

_ENOUGH_SPEAKERS = 5
_DEV_SHARE = 0.05
_SPLIT_WORD = re.compile(
    r"(?<![a-z])(train(ing)?|dev|val(id(ation)?)?|test(ing)?|eval(uation)?)(?![a-z])", re.IGNORECASE
)
# Only ASCII is looked for, so any encoding will do; this one never fails.
_ANY_ENCODING = "latin-1"
# When a folder has lists of several formats, they describe the same audio; the first here is used.
_LIST_FORMATS = ("kaldi", "commonvoice", "ljspeech", "lhotse", "jsonl", "table", "shards")
_LISTS = (".scp", *jsonl.SUFFIXES, *table.SUFFIXES)

Tree = dict[str, list[str]]
"""The files of each folder."""
Found = dict[str, Any]
"""A source, as it is written in a configuration."""


def detect(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The `splits` mapping for a corpus's folder or list file. Its paths begin with `path`."""
    top = os.path.normpath(path)
    if not os.path.exists(top):
        raise ArkwrightError(f"{top}: no such file or folder")
    if os.path.isdir(top):
        sources = _sources_in(top, {folder: files for folder, _, files in walk(top)})
    elif top.endswith(".tar"):
        sources = [{"format": "shards", "path": top}]
    elif top.lower().endswith(ARCHIVE_SUFFIXES):
        raise ArkwrightError(f"{top}: is an archive; unpack it and give the folder")
    else:
        sources = [{"format": found, "path": top}] if (found := _list_format(top)) else []
    if not sources:
        raise ArkwrightError(
            f"{top}: found no audio files, and no list of them in a known format "
            f"({', '.join(FORMATS)}). A table needs a header with a column such as `path`"
        )
    if len(sources) == 1 and _has_enough_speakers(sources[0]):
        return {
            "train": {"sources": [{**sources[0], "carve": "rest"}]},
            "dev": {"sources": [{**sources[0], "carve": {"share": _DEV_SHARE}}]},
        }
    return {name: {"sources": found} for name, found in _name_splits(top, sources).items()}


def _sources_in(top: str, tree: Tree) -> list[Found]:
    audio = {
        folder: found
        for folder, files in tree.items()
        if (found := [name for name in files if split_suffix(name)[1] in AUDIO_SUFFIXES])
    }

    def parts(format: str, depth: int, matches: Callable[[str], Any], within: Tree) -> list[Found]:
        """The folders `depth` above those that match, but none above the top."""
        found = []
        for folder in filter(matches, within):
            for _ in range(depth):
                folder = folder if folder == top else os.path.dirname(folder)
            found.append(folder)
        return [{"format": format, "path": folder} for folder in dict.fromkeys(found)]

    return (
        _lists(tree)
        or parts("librispeech", 2, lambda f: any(n.endswith(".trans.txt") for n in tree[f]), tree)
        or parts("aishell", 1, lambda f: audio[f][0].startswith("BAC009S"), audio)
        or parts("voxceleb", 2, lambda f: re.search(r"(^|/)id\d{5}$", parent(f)), audio)
        or parts(
            "shards", 0, lambda f: not audio and any(n.endswith(".tar") for n in tree[f]), tree
        )
        or _audio_folders(top, list(audio))
    )


def _lists(tree: Tree) -> list[Found]:
    paths: dict[str | None, list[str]] = {}
    for folder, files in tree.items():
        for name in files:
            if name.lower().removesuffix(".gz").endswith(_LISTS) or name == "shards_list.txt":
                path = os.path.join(folder, name)
                paths.setdefault(_list_format(path), []).append(path)
    for format in _LIST_FORMATS:
        if chosen := list(_without_repeats(format, paths.get(format, []))):
            return [{"format": format, "path": os.path.normpath(path)} for path in chosen]
    return []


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
        yield from paths


def _list_format(path: str) -> str | None:
    """The format of a list file, from its name and its first lines."""
    folder, name = os.path.split(path)
    if name.endswith((".scp", ".scp.gz")):
        return "kaldi" if name.startswith("wav.scp") else None
    try:
        first = next(without_comments(read_lines(path, _ANY_ENCODING)), (0, ""))[1].strip()
        if first.startswith("{"):
            record = parse_object(first)
            if record.keys() & {"recording_id", "sources", "supervisions"} and "id" in record:
                return "lhotse"
            return "jsonl" if "audio" in map(usual_role, record) else None
        header = table.open_table(path, _ANY_ENCODING).names
    except (ArkwrightError, ValueError):
        return None
    if first.endswith(".tar"):
        return "shards"
    if {"client_id", "path", "sentence"} <= set(header):
        return "commonvoice"
    if "audio" in map(usual_role, header):
        return "table"
    return "ljspeech" if "|" in first and os.path.isdir(os.path.join(folder, "wavs")) else None


def _audio_folders(top: str, folders: list[str]) -> list[Found]:
    if not folders:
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
    if all(_SPLIT_WORD.search(name) for name in below(roots[0])):
        roots = [unwrapped(os.path.normpath(os.path.join(roots[0], n))) for n in below(roots[0])]
    # Where all the audio is in subfolders, those are most often speakers.
    return [
        {"format": "folder", "path": root} | ({} if "." in below(root) else {"speaker_from": "top"})
        for root in roots
    ]


def _name_splits(top: str, sources: list[Found]) -> dict[str, list[Found]]:
    """Name each part as the corpus does, and see that one is called train."""
    splits: dict[str, list[Found]] = {}
    unnamed: list[Found] = []
    for source in sources:
        if name := _split_name(os.path.relpath(source["path"], top)):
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
        if match := _SPLIT_WORD.search(part):
            name = part[match.start() :].partition(".")[0].lower()
            return re.sub(r"[^a-z0-9_-]+", "_", name)
    return None


def _has_enough_speakers(source: Found) -> bool:
    # Reading runs no command, so a source that has some can be counted too.
    extra = {"allow_pipes": True} if "allow_pipes" in FORMATS[source["format"]] else {}
    speakers = set()
    # The run will report an error. Its remedy is a setting, so the configuration is still needed.
    with suppress(ArkwrightError):
        for entry in read_source(SourceOptions.parse(source | extra), watch=lambda path: None):
            if isinstance(entry, Utterance) and entry.speaker:
                speakers.add(entry.speaker)
                if len(speakers) >= _ENOUGH_SPEAKERS:
                    return True
    return False
