"""Finding a source's recordings and annotation files."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from arkwright.corpora.media import MediaFinder
from arkwright.corpora.source import Source, parent
from arkwright.corpora.timed.files import KINDS, is_annotation, split_name
from arkwright.corpora.timed.recordings import Parts, Recording
from arkwright.corpora.transcript_files import spellings
from arkwright.corpora.trees import unwrap
from arkwright.errors import ArkwrightError

# Looked for by name: the folder above a source may be the project's, which changes with every run.
_AUDIO_FOLDERS = spellings("audio", "wav", "sph", "flac", "mp3", "video", "media", "recording")
_ANNOTATION_FOLDERS = [
    "TextGrid",
    "TextGrids",
    *spellings(*KINDS, "sub", "subtitle", "caption", "annotation", "transcript", "label", "elan"),
]
_Folder = tuple[str, Parts, list[str]]


class Annotation(NamedTuple):
    path: str
    parts: Parts
    stem: str
    kind: str


class Holdings(NamedTuple):
    top: str
    recordings: list[Recording]
    annotations: list[Annotation]
    owns_recordings: bool
    """Not where `path` is one annotation file: the audio around it may be for others."""
    owns_annotations: bool


def search(source: Source, kinds: Sequence[str] = KINDS, is_quiet: bool = False) -> Holdings:
    """What is in `path`; and where that lacks either half, what is in a folder beside it."""
    root, media = source.options.audio_root, MediaFinder(source)
    is_folder = os.path.isdir(source.path)
    top = unwrap(source) if is_folder else os.path.dirname(source.path) or "."
    if root and not (source.exists(root) and os.path.isdir(root)):
        raise ArkwrightError(f"{root}: `audio_root` must be a folder")

    def annotations_in(folders: list[_Folder]) -> list[Annotation]:
        return [
            Annotation(path, parts, *split_name(name))
            for folder, parts, names in folders
            for name in names
            if split_name(name)[1] in kinds
            and is_annotation(source, path := os.path.normpath(os.path.join(folder, name)))
        ]

    def recordings_in(folders: list[_Folder]) -> list[Recording]:
        return [
            Recording(os.path.normpath(path), parts, stem)
            for folder, parts, names in folders
            for stem, path in media.recordings(
                folder, [name for name in names if split_name(name)[1] not in KINDS]
            )
        ]

    def tree(folder: str, *first: str) -> list[_Folder]:
        return [(it, (*first, *parts), names) for it, parts, names in source.walk(folder)]

    def around(names: list[str]) -> list[_Folder]:
        found = _named_folders(source, [parent(top)] if is_folder else [top, parent(top)], names)
        return [folder for it in found for folder in tree(it, "beside " + it)]

    # The first part of each folder says where it was found, as if all those places were in one.
    own: list[_Folder]
    own = tree(top, "path") if is_folder else [(top, ("path",), source.listing(top)[1])]
    given: list[_Folder] = [(top, ("path",), [os.path.basename(source.path)])]
    names_annotation = not is_folder and split_name(os.path.basename(source.path))[1] in kinds
    names_recording = not is_folder and not names_annotation
    annotations = annotations_in(given if names_annotation else own)
    recordings = recordings_in(tree(root, "root") if root else given if names_recording else own)
    if recordings and not annotations:
        annotations = annotations_in(around(_ANNOTATION_FOLDERS))
    elif annotations and not recordings and not root:
        recordings = recordings_in(around(_AUDIO_FOLDERS))
    if is_folder and not is_quiet:
        media.report()
    return Holdings(top, recordings, annotations, not names_annotation, not names_recording)


def _named_folders(source: Source, places: list[str], names: list[str]) -> list[str]:
    # By identity, as a file system may ignore case.
    found = {}
    for path in (os.path.normpath(os.path.join(it, name)) for it in places for name in names):
        if source.exists(path) and os.path.isdir(path):
            found[os.stat(path).st_ino] = path
    return list(found.values())
