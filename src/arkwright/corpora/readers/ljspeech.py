"""LJSpeech and its imitators, such as Piper's: `metadata.csv` with `ID|TEXT`, and `wavs/ID.wav`."""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from arkwright.audio.source import AudioSource
from arkwright.corpora.locate import AudioLocator
from arkwright.corpora.names import AUDIO_SUFFIXES, derive_key, split_suffix
from arkwright.corpora.pairing import audio_files, nothing_found
from arkwright.corpora.readers.ljspeech_columns import NORMALIZED, ORIGINAL, guess_columns
from arkwright.corpora.records import ColumnRoles, usual_role
from arkwright.corpora.source import Source
from arkwright.corpora.spelling import Spellings
from arkwright.corpora.utterance import Entry, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.delimited import split_quoted
from arkwright.reasons import Reason

_AUDIO_FOLDERS = ("wavs", "wav", "audio", "clips")
_SAMPLE_LINES = 2000


def read(source: Source) -> Iterator[Entry]:
    path = source.find(lambda name: name == "metadata.csv", "metadata.csv")
    lines = list(islice((it for it in source.lines(path) if "|" in it[1]), _SAMPLE_LINES))
    if not lines:
        raise ArkwrightError(
            f"{path}: no line is ID|TEXT. For other separators, use the table format with "
            "`columns: [key, audio, text]` or a header"
        )
    sample = [_cells(line) for _, line in lines]
    clips = _Clips(source, path, any("/" in row[0] or "\\" in row[0] for row in sample))
    is_header = usual_role(sample[0][0]) in ("key", "audio") and "text" in map(
        usual_role, sample[0]
    )
    header = sample.pop(0) if is_header else None
    names = _columns(source, path, header, sample)
    layout = ColumnRoles([name for name in names[1:] if name], {"key": None, "audio": None}, path)
    if "text" not in layout.roles:
        raise ArkwrightError(f"{path}: `columns` must name the text, as in [key, speaker, text]")
    text_at = names.index(layout.roles["text"])
    for number, line in source.lines(path):
        place, cells = f"{path}:{number}", _cells(line)
        if cells == [""] or cells == header:
            continue
        key, fields = cells[0], None
        try:
            key, location = clips.find(key, place)
            if len(cells) > len(names) or ("|" not in line and not location):
                raise BadEntry("a line is ID|TEXT or ID|TEXT|NORMALIZED, or as `columns` says")
            if not location:
                source.has_transcripts |= len(cells) > 1
                raise BadEntry(f"{clips.folder} has no audio of this name", Reason.NO_AUDIO)
            # Many lists give a normalised text only where it differs.
            at = 1 if len(cells) == 2 and names == NORMALIZED else text_at
            cells += [""] * (len(names) - len(cells))
            if layout.has_fields:
                fields = layout.fields(dict(zip(names, cells, strict=True)))
        except BadEntry as fault:
            yield fault.reject(key, place)
            continue
        speaker = (fields and fields.get("speaker")) or _speaker(source, key)
        yield Utterance(key, AudioSource(location), cells[at], speaker, place, fields=fields)
    # Recipes cut metadata.csv into parts; the audio of the other parts is not this one's.
    if os.path.basename(path) == "metadata.csv":
        for key, location in clips.unlisted():
            yield Utterance(key, AudioSource(location), None, _speaker(source, key), location)


def _speaker(source: Source, key: str) -> str | None:
    # Other one-speaker corpora copy the layout, but not the ids.
    return "LJ" if key.startswith("LJ0") and not source.options.speaker else None


def _columns(
    source: Source, path: str, header: list[str] | None, sample: list[list[str]]
) -> list[str]:
    columns = source.options.columns
    if isinstance(columns, list):
        return columns
    if columns in ({"text": "normalized"}, {"text": "original"}):
        return ORIGINAL if columns == {"text": "original"} else NORMALIZED
    if columns is not None:
        raise ArkwrightError(
            f"{path}: `columns` can be {{text: normalized}}, {{text: original}} or a list such as "
            "[key, speaker, text] for ljspeech"
        )
    if header and "normal" not in header[-1].lower():
        return header
    return guess_columns(path, sample) if source.wants_transcripts else NORMALIZED


class _Clips:
    """The audio files of ids, which may be written as file names or paths."""

    def __init__(self, source: Source, path: str, has_paths: bool) -> None:
        self._source, self._path, top = source, path, os.path.dirname(path)
        folders = (os.path.join(top, name) for name in _AUDIO_FOLDERS)
        self.folder = next(filter(source.exists, folders), top or ".")
        self._files = list(audio_files(self.folder, source.listing(self.folder)[1]))
        if not (self._files or has_paths or self.folder != (top or ".")):
            raise nothing_found(source, "a folder `wavs` beside metadata.csv")
        self._by_id, self._listed = dict(self._files), set[str]()
        self._locator, self._spellings = AudioLocator(source, path), Spellings(source.watch)

    def find(self, written: str, place: str) -> tuple[str, str | None]:
        """The key, and the file if there is one."""
        key = written if written in self._by_id else _without_suffix(written)
        if not (location := self._by_id.get(key)) and key:
            key, location = self._find_path(written, place)
        if location:
            self._listed.add(location)
        return key, location

    def unlisted(self) -> Iterator[tuple[str, str]]:
        return (file for file in self._files if file[1] not in self._listed)

    @cached_property
    def _ids(self) -> set[str]:
        cells = (_cells(line)[0].replace("\\", "/") for _, line in self._source.lines(self._path))
        return {_without_suffix(os.path.basename(cell)) for cell in cells}

    def _find_path(self, written: str, place: str) -> tuple[str, str | None]:
        parts = _without_suffix(written).replace("\\", "/").split("/")
        paths = [os.path.join(self.folder, written)]
        if len(parts) > 1:
            paths.append(located := self._locator.path(written, place))
            self._source.watch(located)
        fits = (path if os.path.isfile(path) else self._spellings.only_fit(path) for path in paths)
        location = next(filter(None, fits), None)
        name = _without_suffix(os.path.basename(location)) if location else parts[-1]
        if own := self._by_id.get(name):
            # Tacotron's lists have DUMMY/ for the folder; others have the path on another machine.
            is_moved = len(parts) > 1 and parts[-2] in (*_AUDIO_FOLDERS, "DUMMY", "DUMMY1")
            if name != parts[-1] and name in self._ids:  # `a` is lost, and `A` is another clip
                return parts[-1], None
            if os.path.samefile(location, own) if location else is_moved:
                return parts[-1], own
        if len(parts) == 1:
            return parts[0], location
        below = max((at + 1 for at, it in enumerate(parts[:-1]) if it in _AUDIO_FOLDERS), default=0)
        return derive_key(parts[below:], None), location


def _without_suffix(name: str) -> str:
    stem, suffix = split_suffix(name)
    return stem if suffix in AUDIO_SUFFIXES else name


def _cells(line: str) -> list[str]:
    line = line.rstrip("| \t")
    if '"' in line:
        cells = split_quoted(line, "|")
        # Quotes are text, unless a CSV writer has left its mark: a quoted id, or doubled quotes.
        if cells[0][1] or any(is_quoted and '"' in cell for cell, is_quoted in cells):
            return [cell.strip(" \t") for cell, _ in cells]
    return [cell.strip(" \t") for cell in line.split("|")]
