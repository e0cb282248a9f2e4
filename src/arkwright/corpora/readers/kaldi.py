"""A Kaldi data directory: `wav.scp`, and any of `text`, `segments`, `utt2spk` and their kin."""

import os
from collections.abc import Iterator

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.locate import AudioLocator
from arkwright.corpora.pairing import without_audio
from arkwright.corpora.source import Source
from arkwright.corpora.timing import Timing
from arkwright.corpora.utterance import WHOLE_RECORDING, Reject, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.formats.tables import duplicate_key, speakers_by_utterance
from arkwright.reasons import Reason

# A key, its place, and its audio or why it has none.
_Located = tuple[str, str, tuple[AudioSource, Span] | BadEntry]


def read(source: Source) -> Iterator[Utterance | Reject]:
    scp = source.find(lambda name: name in ("wav.scp", "wav.scp.gz"), "wav.scp")
    folder = os.path.dirname(scp)
    text_names = ("text", "text.txt") if source.wants_transcripts else ()
    text_path = _find_table(source, folder, *text_names)
    texts = source.table_in_step(text_path)
    if texts.has_values():
        source.has_transcripts = True
    utt2spk = _find_table(source, folder, "utt2spk")
    speakers = source.table_in_step(utt2spk)
    by_spk2utt = {} if utt2spk else _speakers_from_spk2utt(source, folder)
    spk2gender = _find_table(source, folder, "spk2gender")
    genders = source.table(spk2gender) if spk2gender else {}
    languages = source.table_in_step(_find_table(source, folder, "utt2lang"))
    segments = _find_table(source, folder, "segments")
    if source.options.speaker_prefix:  # under which a repeated key may pass for two
        for table in (texts, speakers, languages):
            table.refuse_repeats()

    located = _segments(source, scp, segments) if segments else _recordings(source, scp)
    for key, place, found in located:
        text, lang = texts.pop(key), languages.pop(key)
        speaker = speakers.pop(key) if utt2spk else by_spk2utt.pop(key, None)
        if isinstance(found, BadEntry):
            yield found.reject(key, place)
            continue
        fields = {}
        if lang:
            fields["lang"] = lang
        if speaker and (gender := genders.get(speaker)):
            fields["gender"] = gender
        yield Utterance(key, found[0], text, speaker, place, found[1], fields or None)

    detail = f"the key is not in {segments or scp}"
    unused_texts, unused_speakers, _ = texts.rest(), speakers.rest(), languages.rest()
    if text_path:
        yield from without_audio(source, text_path, unused_texts, detail)
    if utt2spk:
        yield from without_audio(source, utt2spk, unused_speakers - unused_texts, detail)


def _find_table(source: Source, folder: str, *names: str) -> str | None:
    paths = (os.path.join(folder, name + suffix) for name in names for suffix in ("", ".gz"))
    # A broken link counts, so that it is an error rather than a table that is silently absent.
    return next((path for path in paths if source.exists(path) or os.path.islink(path)), None)


def _speakers_from_spk2utt(source: Source, folder: str) -> dict[str, str]:
    if not (path := _find_table(source, folder, "spk2utt")):
        return {}
    pairs = ((n, key, speaker) for n, speaker, keys in source.keyed(path) for key in keys.split())
    return speakers_by_utterance(path, pairs)


def _recordings(source: Source, scp: str) -> Iterator[_Located]:
    locator = AudioLocator(source, scp)
    for number, key, value in source.keyed(scp):
        place = f"{scp}:{number}"
        try:
            if value.endswith("|"):
                yield key, place, (locator.command(value[:-1].strip(), place), WHOLE_RECORDING)
            else:
                yield key, place, (locator.audio(value, place), WHOLE_RECORDING)
        except BadEntry as fault:
            yield key, place, fault


def _segments(source: Source, scp: str, segments: str) -> Iterator[_Located]:
    recordings: dict[str, _Located] = {}
    for recording in _recordings(source, scp):
        if (first := recordings.setdefault(recording[0], recording)) is not recording:
            raise duplicate_key(recording[0], first[1], recording[1])
    unused = dict(recordings)
    timing = Timing(source)
    for number, key, rest in source.keyed(segments):
        place, cells = f"{segments}:{number}", rest.split()
        try:
            if cells:
                unused.pop(cells[0], None)
            if len(cells) not in (3, 4):
                raise BadEntry(
                    "a line of segments is KEY RECORDING START END, and perhaps CHANNEL",
                    Reason.BAD_SEGMENT,
                )
            if cells[0] not in recordings:
                raise BadEntry(f"the recording {cells[0]!r} is not in {scp}", Reason.NO_AUDIO)
            found = recordings[cells[0]][2]
            if isinstance(found, tuple):
                times = (cells[1], cells[2], None, cells[3] if len(cells) == 4 else None)
                found = (found[0], timing.span(found[0], place, times))
        except BadEntry as fault:
            found = fault
        yield key, place, found
    for key, place, _ in unused.values():
        idle = BadEntry(f"no line of {segments} uses this recording", Reason.NO_TRANSCRIPT)
        yield key, place, idle
