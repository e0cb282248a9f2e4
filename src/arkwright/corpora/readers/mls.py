"""Multilingual LibriSpeech: `transcripts.txt` beside `audio/SPEAKER/BOOK/`."""

import os
import re
from collections.abc import Iterator

from arkwright.corpora.listed_clips import Clips, loose, rows_of
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.readers.librispeech import read_genders, with_reader
from arkwright.corpora.source import Source, folder_name, parent
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError

_LIST = "transcripts.txt"
_CELLS = ("id", "text")
_CLIP = re.compile(r"\d+_\d+_\d+\.(flac|opus)")
_LANGUAGES = {
    "dutch": "nl", "english": "en", "french": "fr", "german": "de", "italian": "it",
    "polish": "pl", "portuguese": "pt", "spanish": "es",
}  # fmt: skip


def read(source: Source) -> Iterator[Entry]:
    path = source.find(lambda name: name == _LIST, _LIST)
    part = os.path.dirname(path) or "."
    if not source.exists(audio := os.path.normpath(os.path.join(part, "audio"))):
        raise ArkwrightError(f"{path}: the folder `audio` must be beside it")
    genders = read_genders(source, part, "metainfo.txt")
    return (with_reader(entry, genders) for entry in _entries(source, path, audio))


def _entries(source: Source, path: str, top: str) -> Iterator[Entry]:
    """A book's files are listed when its first row comes: English has ten million."""
    media = MediaFinder(source)
    folders = {parts: folder for folder, parts, _ in source.walk(top)}
    books: dict[tuple[str, ...], Clips] = {}

    def book(parts: tuple[str, ...]) -> Clips:
        if parts not in books:
            folder = folders.get(parts) or os.path.join(top, *parts)
            names = source.listing(folder)[1] if parts in folders else []
            books[parts] = Clips(folder, loose(media.recordings(folder, names)))
        return books[parts]

    for place, cells in rows_of(source, path) if source.wants_transcripts else ():
        key = cells[0] if len(cells) > 1 else ""
        try:
            audio = book(tuple(key.split("_")[:2])).take(key, cells, _CELLS)
            yield Utterance(key, audio, cells[1], None, place)
        except BadEntry as fault:
            yield fault.reject(key, place)
    for parts in folders:
        yield from book(parts).unlisted()
        del books[parts]
    media.report()


def recognise(top: str, tree: Tree) -> list[Proposal]:
    books = (folder for folder, names in tree.items() if names and _CLIP.fullmatch(names[0]))
    with_audio = {parent(parent(folder)) for folder in books}
    listed = (os.path.dirname(it) or "." for it in files_in(tree, lambda name: name == _LIST))
    parts = [it for it in listed if os.path.normpath(os.path.join(it, "audio")) in with_audio]
    proposals = []
    for part in parts:
        corpus = parent(part)
        # The Opus release has the same keys as the FLAC one.
        twin = os.path.join(corpus.removesuffix("_opus"), folder_name(part))
        if corpus.endswith("_opus") and twin in parts:
            continue
        lang = _LANGUAGES.get(folder_name(corpus).removeprefix("mls_").removesuffix("_opus"))
        found = {"format": "mls", "path": part} | ({"lang": lang} if lang else {})
        proposals.append(Proposal(found))
    return proposals
