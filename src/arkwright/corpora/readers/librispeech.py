"""LibriSpeech: `SPEAKER/CHAPTER/` folders of audio, each with a `.trans.txt`."""

import os
from collections.abc import Iterator
from functools import cache

from arkwright.audio.source import AudioSource
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.pairing import nothing_found, without_audio
from arkwright.corpora.source import Source, parent
from arkwright.corpora.utterance import Entry, Reject, Utterance


def read(source: Source) -> Iterator[Utterance | Reject]:
    genders_near = cache(lambda part: read_genders(source, part, "SPEAKERS.TXT"))
    found = False
    for folder, names, recordings in MediaFinder(source).walk(source.path):
        paths = [os.path.join(folder, name) for name in names if name.endswith(".trans.txt")]
        tables = {path: source.table(path) for path in paths if source.wants_transcripts}
        if any(tables.values()):
            source.has_transcripts = True
        for key, path in recordings:
            found = True
            text = next((table.pop(key) for table in tables.values() if key in table), None)
            speaker = key.partition("-")[0]
            gender = genders_near(parent(parent(folder))).get(speaker)
            fields = {"gender": gender} if gender else None
            yield Utterance(key, AudioSource(path), text, speaker, path, fields=fields)
        for path, table in tables.items():
            found = True
            yield from without_audio(source, path, table, f"{folder} has no audio of this name")
    if not found:
        raise nothing_found(source, "SPEAKER/CHAPTER folders of FLAC files")


def read_genders(source: Source, part: str, name: str) -> dict[str, str]:
    """From the list of readers that the corpora made from LibriVox have."""
    genders = {}
    if path := source.look_above(part, name, levels=1):
        for _, line in source.lines(path):
            cells = [cell.strip() for cell in line.split("|")]
            if len(cells) > 1 and cells[1].upper() in ("M", "F"):
                genders[cells[0]] = cells[1].lower()
    return genders


def with_reader(entry: Entry, genders: dict[str, str]) -> Entry:
    """For those whose keys begin `READER_`."""
    if isinstance(entry, Utterance):
        entry.speaker = entry.key.partition("_")[0]
        if gender := genders.get(entry.speaker):
            entry.fields = {"gender": gender}
    return entry
