"""LibriTTS and LibriTTS-R: `SPEAKER/CHAPTER/` folders of audio, each with a `.trans.tsv`."""

import os
from collections.abc import Iterator
from functools import cache

from arkwright.corpora.listed_clips import Clips, loose, rows_of, takes_original
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.readers.librispeech import read_genders, with_reader
from arkwright.corpora.source import Source, parent
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.corpora.values import BadEntry

_LIST = ".trans.tsv"
_CELLS = ("id", "original text", "normalised text")


def read(source: Source) -> Iterator[Entry]:
    genders_near = cache(lambda part: read_genders(source, part, "SPEAKERS.txt"))
    media, found = MediaFinder(source), False
    for folder, _, names in source.walk(source.path):
        others = [name for name in names if not name.endswith((_LIST, ".book.tsv"))]
        clips = Clips(folder, loose(media.recordings(folder, others)))
        lists = [os.path.join(folder, name) for name in names if name.endswith(_LIST)]
        for entry in _chapter(source, lists, clips):
            found = True
            yield with_reader(entry, genders_near(parent(parent(folder))))
    media.report()
    if not found:
        raise nothing_found(source, f"SPEAKER/CHAPTER folders of WAV files and a {_LIST}")


def _chapter(source: Source, lists: list[str], clips: Clips) -> Iterator[Entry]:
    text_cell = 1 if takes_original(source) else 2
    for path in lists if source.wants_transcripts else ():
        for place, cells in rows_of(source, path):
            try:
                audio = clips.take(cells[0], cells, _CELLS)
                yield Utterance(cells[0], audio, cells[text_cell], None, place)
            except BadEntry as fault:
                yield fault.reject(cells[0] if len(cells) > 1 else "", place)
    yield from clips.unlisted()


def recognise(top: str, tree: Tree) -> list[Proposal]:
    lists = files_in(tree, lambda name: name.endswith(_LIST))
    chapters = (os.path.dirname(path) or "." for path in lists)
    parts = (max(parent(parent(it)), top, key=_depth) for it in chapters)
    return [Proposal({"format": "libritts", "path": part}) for part in dict.fromkeys(parts)]


def _depth(folder: str) -> int:
    return len(os.path.abspath(folder))
