"""FLEURS: for each language, `SPLIT.tsv` and `audio/SPLIT.tar.gz`."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from arkwright.corpora.listed_clips import Clips, loose, rows_of, takes_original
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.names import TAR_SUFFIXES, split_suffix
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.source import Source, folder_name
from arkwright.corpora.tars import clips_in
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import read_lines

_CELLS = ("sentence id", "file", "original text", "normalised text", "letters", "samples", "gender")
_SPLITS = ("train", "dev", "test")
_ROW = re.compile(r"\d+\t\d+\.wav(\t[^\t]*){3}\t\d+\t[A-Z]*\s*")
_LOCALE = re.compile(r"([a-z]{2,3})(_[a-z]{4})?_([a-z]{2}|419)")


def read(source: Source) -> Iterator[Entry]:
    path, text_cell = _find_list(source), 2 if takes_original(source) else 3
    clips = _clips(source, _find_audio(source, path))
    for place, cells in rows_of(source, path):
        # The sentence id is shared by those who read the sentence, in every language.
        key = split_suffix(cells[1])[0] if len(cells) > 1 else ""
        try:
            audio = clips.take(key, cells, _CELLS)
        except BadEntry as fault:
            yield fault.reject(key, place)
            continue
        given = {"sentence_id": cells[0], "gender": cells[6].lower()}
        fields = {name: value for name, value in given.items() if value} or None
        yield Utterance(key, audio, cells[text_cell], None, place, fields=fields)
    yield from clips.unlisted()


def tars(source: Source) -> list[str]:
    audio = _find_audio(source, _find_list(source))
    return [] if os.path.isdir(audio) else [audio]


def files_needed(
    options: SourceOptions, names: list[str], read: Callable[[str], bytes]
) -> list[str]:
    wanted = _splits_asked(options)
    lists = [it for it in names if os.path.basename(it).removesuffix(".tsv") in wanted]
    if len(lists) > 1:  # The plan will ask for one, so no audio is fetched.
        return lists
    audio = tuple(_audio_of(path) + end for path in lists for end in (".t", "/"))
    return lists + [name for name in names if name.startswith(audio)]


def _splits_asked(options: SourceOptions) -> tuple[str, ...]:
    return (options.split.replace("validation", "dev"),) if options.split else _SPLITS


def _find_list(source: Source) -> str:
    names = [f"{split}.tsv" for split in _splits_asked(source.options)]
    path = source.find(lambda name: name in names, " or ".join(names))
    if source.options.split and os.path.basename(path) not in names:
        raise ArkwrightError(f"{path}: is not the list of `split: {source.options.split}`")
    return path


def _audio_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, "audio", name.partition(".")[0])


def _find_audio(source: Source, path: str) -> str:
    stem = _audio_of(path)
    for audio in (stem, *(stem + suffix for suffix in TAR_SUFFIXES)):
        if source.exists(audio):
            return audio
    raise ArkwrightError(f"{path}: its audio must be in {stem}.tar.gz, or unpacked in {stem}")


def _clips(source: Source, audio: str) -> Clips:
    if os.path.isdir(audio):
        found = (it for _, _, recordings in MediaFinder(source).walk(audio) for it in recordings)
        return Clips(audio, loose(found))
    members = clips_in(source, audio)
    return Clips(
        audio, (it._replace(name=split_suffix(os.path.basename(it.name))[0]) for it in members)
    )


def recognise(top: str, tree: Tree) -> list[Proposal]:
    proposals, without_audio = [], []
    for path in filter(
        _has_rows, files_in(tree, lambda name: name.removesuffix(".tsv") in _SPLITS)
    ):
        stem = _audio_of(path)
        if audio := [stem + end for end in ("", *TAR_SUFFIXES) if os.path.exists(stem + end)]:
            locale = _LOCALE.fullmatch(folder_name(os.path.dirname(path)))
            found = {"format": "fleurs", "path": path} | ({"lang": locale[1]} if locale else {})
            proposals.append(Proposal(found, is_packed=audio[0] != stem, reads=audio))
        else:
            without_audio.append(path)
    notes = [
        f"Passed over {len(without_audio):,} list(s) whose audio is not here, such as {path}."
        for path in without_audio[:1]
    ]
    return [it._replace(reads=[*it.reads, *without_audio], notes=notes) for it in proposals]


def _has_rows(path: str) -> bool:
    with suppress(ArkwrightError):
        return _ROW.fullmatch(next(read_lines(path, "latin-1"), (0, ""))[1]) is not None
    return False
