"""AISHELL-1: `wav/PART/SPEAKER/*.wav`, with one transcript file for all the parts."""

import os
import re
from collections.abc import Iterator

from arkwright.audio.source import AudioSource
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.pairing import nothing_found, without_audio
from arkwright.corpora.source import Source, folder_name
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError

_TRANSCRIPT = os.path.join("transcript", "aishell_transcript_v0.8.txt")
_SPEAKER = re.compile(r"S\d{4}")


def read(source: Source) -> Iterator[Utterance | Reject]:
    transcript, texts = None, dict[str, str]()
    speakers = set[str]()
    is_whole_corpus = False
    for folder, _, recordings in MediaFinder(source).walk(source.path):
        is_whole_corpus |= folder_name(folder) == "wav"
        if _SPEAKER.fullmatch(speaker := folder_name(folder)):
            speakers.add(speaker)
        for key, path in recordings:
            speakers.add(speaker)
            if transcript is None and source.wants_transcripts:
                transcript = _find_transcript(source, folder)
                texts = source.table(transcript)
                source.has_transcripts = True
            yield Utterance(key, AudioSource(path), texts.pop(key, None), speaker, path)
    if not speakers:
        raise nothing_found(
            source, "wav/PART/SPEAKER folders (unpack the speakers' archives in `wav` to get them)"
        )
    if transcript:
        # The other parts' transcripts are not this source's entries.
        ours = {key for key in texts if is_whole_corpus or speakers & {*_SPEAKER.findall(key)}}
        yield from without_audio(
            source, transcript, ours, f"{source.path} has no audio of this name"
        )


def _find_transcript(source: Source, folder: str) -> str:
    if path := source.look_above(folder, _TRANSCRIPT, levels=3):
        return path
    raise ArkwrightError(
        f"{folder}: found no {_TRANSCRIPT} in the folders above. To read the audio alone, "
        "set `transcripts: false`"
    )
