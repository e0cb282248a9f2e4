"""Finding a recording's transcript file: beside it, or in a twin tree such as VCTK's `txt`."""

import os
import re

from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix
from arkwright.corpora.source import Source, folder_name, parent

DOCUMENT = re.compile(r"read_?me|licen[cs]e|copying|changelog|notes?\b", re.IGNORECASE)
# The first is preferred. LibriTTS has both of those with two dots.
_SUFFIXES = (".normalized.txt", ".original.txt", ".txt", ".lab")
_AUDIO_FOLDER = re.compile(
    r"(wave?|audio|flac|mp3|clip|recording|speech|video)s?([_-]?\d\d\w*)?", re.IGNORECASE
)
_MICROPHONE = re.compile(r"_mic\d$")
_LEVELS_ABOVE = 1
"""How far above a source's path the folder that has a twin may be."""


def spellings(*names: str) -> list[str]:
    """How a folder of each name may be spelt."""
    cases = (str.lower, str.title, str.upper)
    return [spell(name + plural) for name in names for plural in ("", "s") for spell in cases]


_TEXT_FOLDERS = spellings("txt", "text", "transcript", "transcription")


def transcripts_in(folder: str, names: list[str]) -> dict[str, str]:
    """The transcript's path for each audio stem."""
    ranked: dict[str, tuple[int, str]] = {}
    for name in names:
        lowered = name.lower()
        if lowered.endswith(_SUFFIXES):
            rank = next(i for i, end in enumerate(_SUFFIXES) if lowered.endswith(end))
            stem = name[: -len(_SUFFIXES[rank])]
            if split_suffix(stem)[1] in AUDIO_SUFFIXES:
                stem = split_suffix(stem)[0]
            ranked[stem] = min((rank, name), ranked.get(stem, (rank, name)))
    return {stem: os.path.join(folder, name) for stem, (_, name) in ranked.items()}


def transcript_stem(stem: str, transcripts: dict[str, str]) -> str:
    """VCTK has `NAME_mic1.flac` and `NAME_mic2.flac` for `NAME.txt`."""
    return stem if stem in transcripts else _MICROPHONE.sub("", stem)


class TwinTrees:
    """For `wav48/p225`, the transcripts in `txt/p225`."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._twins: dict[str, list[str]] = {}

    def transcripts(self, folder: str, depth: int) -> dict[str, str]:
        """`depth` is that of `folder` below the source's path."""
        below: list[str] = []
        for _ in range(depth + _LEVELS_ABOVE + 1):
            name, folder = folder_name(folder), parent(folder)
            for tree in self._text_folders(folder) if _AUDIO_FOLDER.fullmatch(name) else ():
                twin = os.path.join(tree, *below)
                if self._is_folder(twin):
                    return transcripts_in(twin, self._source.listing(twin)[1])
            below.insert(0, name)
        return {}

    def _text_folders(self, folder: str) -> list[str]:
        # Not from a listing: this may be the project's folder, which changes with every run.
        if folder not in self._twins:
            paths = (os.path.normpath(os.path.join(folder, name)) for name in _TEXT_FOLDERS)
            self._twins[folder] = list(filter(self._is_folder, paths))
        return self._twins[folder]

    def _is_folder(self, path: str) -> bool:
        return self._source.exists(path) and os.path.isdir(path)
