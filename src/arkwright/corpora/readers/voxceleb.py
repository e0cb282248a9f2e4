"""VoxCeleb 1 and 2: `SPEAKER/VIDEO/NUMBER.wav` or `.m4a`, without transcripts."""

import re
from collections.abc import Iterator
from functools import cache

from arkwright.audio.source import AudioSource
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.names import derive_key
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.source import Source, folder_name, parent
from arkwright.corpora.utterance import Reject, Utterance

_GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}


def read(source: Source) -> Iterator[Utterance | Reject]:
    genders_near = cache(lambda folder: _genders(source, folder))
    found = False
    for folder, _, recordings in MediaFinder(source).walk(source.path):
        video, speaker = folder_name(folder), folder_name(parent(folder))
        for stem, path in recordings:
            found = True
            gender = genders_near(parent(parent(folder))).get(speaker)
            fields = {"gender": gender} if gender else None
            key = derive_key((video, stem), speaker)
            yield Utterance(key, AudioSource(path), None, speaker, path, fields=fields)
    if not found:
        raise nothing_found(source, "SPEAKER/VIDEO folders of audio files")


def _genders(source: Source, folder: str) -> dict[str, str]:
    genders = {}
    for name in ("vox1_meta.csv", "vox2_meta.csv"):
        if path := source.look_above(folder, name, levels=2):
            for _, line in source.lines(path):
                # Whatever the suffix says, one has tabs and the other padded commas.
                cells = [
                    cell.strip(' "') for cell in re.split("\t" if "\t" in line else "[,;]", line)
                ]
                if len(cells) > 2 and cells[2].lower() in _GENDERS:
                    genders[cells[0]] = _GENDERS[cells[2].lower()]
    return genders
