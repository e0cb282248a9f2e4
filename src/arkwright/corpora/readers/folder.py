"""A folder tree of audio files, each with a transcript file of the same name, or none."""

import os
from collections.abc import Iterator

from arkwright.audio.source import AudioSource
from arkwright.corpora.media import MediaFinder
from arkwright.corpora.names import derive_key
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.source import Source
from arkwright.corpora.timed_labels import TimedTranscripts
from arkwright.corpora.transcript_files import DOCUMENT, TwinTrees, transcript_stem, transcripts_in
from arkwright.corpora.trees import check_no_speaker_was_sought, speaker_in_path, unwrap
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason


def read(source: Source) -> Iterator[Utterance | Reject]:
    options, top = source.options, unwrap(source)
    media, twins, timed = MediaFinder(source), TwinTrees(source), TimedTranscripts()
    # By absolute path, as a twin tree may be met again on the walk.
    unused: dict[str, Reject] = {}
    used_twins = set[str]()
    found = matched = False
    for folder, parts, names in source.walk(top):
        recordings = media.recordings(folder, names)
        transcripts = transcripts_in(folder, names) if source.wants_transcripts else {}
        twin: dict[str, str] = {}
        if source.wants_transcripts and any(stem not in transcripts for stem, _ in recordings):
            twin = twins.transcripts(folder, len(parts))
            transcripts = twin | transcripts
        used = set[str]()
        for stem, path in recordings:
            speaker = speaker_in_path(source, top, parts, path)
            found, matched = True, matched or speaker is not None
            key = derive_key((*parts, stem), speaker or options.speaker)
            utterance = Utterance(key, AudioSource(path), None, speaker, path)
            if transcripts and (stem := transcript_stem(stem, transcripts)) in transcripts:
                used.add(stem)
                try:
                    lines = dict(source.lines(transcripts[stem]))
                except ArkwrightError as error:
                    source.has_transcripts = True
                    yield Reject(key, Reason.BAD_ENTRY, str(error), transcripts[stem])
                    continue
                utterance.text = _text(lines, options.cuts_text)
                if timed.holds(utterance, [*lines.values()]):
                    continue
            yield utterance
        used_twins.update(os.path.abspath(twin[stem]) for stem in used & twin.keys())
        for stem, path in transcripts.items():
            if stem not in used and not DOCUMENT.match(stem):
                speaker = speaker_in_path(source, top, parts, path) or options.speaker
                key = derive_key((*parts, stem), speaker)
                reject = Reject(key, Reason.NO_AUDIO, "no audio file has this name", path)
                unused.setdefault(os.path.abspath(path), reject)
    yield from timed.settled(top)
    yield from (reject for path, reject in unused.items() if path not in used_twins)
    media.report()
    if not found:
        raise nothing_found(source, "audio or video files, such as .wav, .flac, .mp3 or .mp4")
    if not matched:
        check_no_speaker_was_sought(source, top)


def _text(lines: dict[int, str], keep_paragraphs: bool) -> str:
    """`lines` has those that are not blank, by number."""
    if not keep_paragraphs:
        return " ".join(lines.values())
    return "\n".join(it if number + 1 in lines else f"{it}\n" for number, it in lines.items())
