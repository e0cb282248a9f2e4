"""Corpora whose lists are plain cells between tabs, with a row for each clip."""

import re
from collections.abc import Iterable, Iterator

from arkwright.audio.source import AudioSource
from arkwright.corpora.source import Source
from arkwright.corpora.tars import Clip
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import duplicate_key
from arkwright.reasons import Reason

_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def rows_of(source: Source, path: str) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each."""
    source.has_transcripts |= source.wants_transcripts
    widest = 0
    for number, line in source.lines(path):
        cells = line.split("\t")
        if '"' in line:
            cells = [_unquoted(cell, is_sure=line[0] == '"') for cell in cells]
        widest = max(widest, len(cells))
        yield f"{path}:{number}", [cell.strip(" ") for cell in cells]
    if widest == 1:
        raise ArkwrightError(f"{path}: no line has a tab; save it with tabs between its cells")


def _unquoted(cell: str, is_sure: bool) -> str:
    """Quotes are text, unless a quoted id or doubled ones inside show a CSV writer's hand."""
    if _QUOTED.fullmatch(cell) and (is_sure or '""' in cell[1:-1]):
        return cell[1:-1].replace('""', '"')
    return cell


def _check_width(cells: list[str], names: tuple[str, ...]) -> None:
    """Spreadsheets add empty cells at the end."""
    if len(cells) < len(names) or any(cells[len(names) :]):
        raise BadEntry(
            f"expected {len(names)} cells between tabs ({', '.join(names)}), and found {len(cells)}"
        )


def takes_original(source: Source) -> bool:
    """Whether `columns` asks for the text as it was written, in place of the normalised one."""
    columns = source.options.named_columns
    if columns not in ({}, {"text": "original"}, {"text": "normalized"}):
        raise ArkwrightError(
            f"{source.path}: in the {source.options.format} format, `columns` can only be "
            "{text: original} or {text: normalized}"
        )
    return columns.get("text") == "original"


def loose(recordings: Iterable[tuple[str, str]]) -> Iterator[Clip]:
    return (Clip(stem, path, AudioSource(path)) for stem, path in recordings)


class Clips:
    """The clips of one folder or tar, by key. Rows take them, and the rest have no row."""

    def __init__(self, home: str, clips: Iterable[Clip]) -> None:
        self._home = home
        self._left: dict[str, Clip] = {}
        for clip in clips:
            if (first := self._left.setdefault(clip.name, clip)) is not clip:
                raise duplicate_key(clip.name, first.place, clip.place)

    def take(self, key: str, cells: list[str], names: tuple[str, ...]) -> AudioSource:
        """A faulty row takes its clip too, so that the two make one reject."""
        clip = self._left.pop(key, None)
        _check_width(cells, names)
        if clip is None:
            raise BadEntry(f"{self._home} has no audio of this name", Reason.NO_AUDIO)
        return clip.audio()

    def unlisted(self) -> Iterator[Entry]:
        for key, clip in self._left.items():
            try:
                yield Utterance(key, clip.audio(), None, None, clip.place)
            except BadEntry as fault:
                yield fault.reject(key, clip.place)
