"""Long recordings, with subtitles or annotations beside them or in a parallel folder."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from arkwright.corpora.names import derive_key
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.source import Source
from arkwright.corpora.timed.cues import Cue
from arkwright.corpora.timed.entries import Entries
from arkwright.corpora.timed.files import KINDS, AnnotationFiles
from arkwright.corpora.timed.pairs import Pair, Pairing
from arkwright.corpora.timed.proposals import recognise
from arkwright.corpora.timed.recordings import Recording, Recordings
from arkwright.corpora.timed.search import Annotation, search
from arkwright.corpora.timed.tiers import TierChoice, listed, tiers_of
from arkwright.corpora.trees import check_no_speaker_was_sought
from arkwright.corpora.utterance import Entry, Reject
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

__all__ = ["TimedCorpus", "read", "recognise"]
logger = logging.getLogger(__name__)


def read(source: Source) -> Iterator[Entry]:
    return TimedCorpus(source).entries()


class TimedCorpus:
    def __init__(
        self,
        source: Source,
        kinds: Sequence[str] = KINDS,
        tidy: Callable[[Cue], None] | None = None,
        keys_have_folders: bool = True,
    ) -> None:
        self._source, self._tidy = source, tidy
        self._held = search(source, kinds)
        if not self._held.annotations:
            suffixes = ", ".join(f".{kind}" for kind in kinds)
            raise nothing_found(source, f"recordings with annotation files ({suffixes})")
        self._files = AnnotationFiles(source)
        self._tiers = TierChoice(_as_list(source.options.tier))
        self._entries = Entries(source, self._held.top, keys_have_folders)
        self._lost: list[Reject] = []

    def entries(self) -> Iterator[Entry]:
        source, held, options = self._source, self._held, self._source.options
        recordings = Recordings(held.recordings)
        recordings.report()
        suffixes = _as_list(options.suffix)
        pairing = Pairing(source, self._files, recordings, suffixes, held.owns_annotations)
        pairs = pairing.pairs(held.annotations)
        if not any(it.recording for it in pairs):
            raise _nothing_paired(source, pairs[0], recordings.all)
        if not held.owns_annotations:
            pairs = [it for it in pairs if it.recording]
        if options.join_seconds is None and any(it.annotation.kind == "ctm" for it in pairs):
            logger.warning(
                f"{source.path}: each word of a CTM file is an utterance. To join them, set "
                "`join_seconds` on the source."
            )
        for annotation, own in groupby(pairs, key=lambda it: it.annotation):
            yield from self._of_file(annotation, list(own))
        described = {it.recording for it in pairs}
        for recording in recordings.all if held.owns_recordings else ():
            if recording not in described:
                which = " that `suffix` allows" if options.suffix else ""
                detail = f"no annotation file{which} fits this recording"
                yield self._lose(recording, Reason.NO_TRANSCRIPT, detail, recording.path)
        self._conclude()

    def _of_file(self, annotation: Annotation, pairs: list[Pair]) -> Iterator[Entry]:
        path = annotation.path
        try:
            written = self._files.cues(path)
        except ArkwrightError as error:
            if len(pairs) > 1 or len(self._held.annotations) == 1:
                raise
            yield self._lose(pairs[0].recording or annotation, Reason.BAD_ENTRY, str(error), path)
            return
        by_name: dict[str | None, list[Cue]] = {}
        for cue in self._tiers.chosen(path, written, must_choose=any(it.recording for it in pairs)):
            if self._tidy and not cue.dropped:
                self._tidy(cue)
            by_name.setdefault(cue.recording, []).append(cue)
        # A file may spell one recording's name in several ways.
        by_recording: dict[Recording, list[Cue]] = {}
        for pair in pairs:
            cues = by_name.get(pair.name, [])
            if pair.recording:
                by_recording.setdefault(pair.recording, []).extend(cues)
            else:
                self._source.has_transcripts |= any(cue.text for cue in cues)
                yield from self._entries.without_audio(pair, cues)
        for recording, cues in by_recording.items():
            if cues:
                yield from self._entries.of(pairs[0], recording, cues)
                continue
            detail = "its annotation file has no cues"
            if written:
                detail = f"`tier` fits none of the tiers with text: {listed(tiers_of(written))}"
            yield self._lose(recording, Reason.NO_TRANSCRIPT, detail, path)

    def _lose(self, file: Recording | Annotation, reason: Reason, why: str, place: str) -> Reject:
        if isinstance(file, Recording):
            key = self._entries.key_of(file)
        else:
            key = derive_key((*file.parts[1:], f"{file.stem}.{file.kind}"), None)
        self._lost.append(self._entries.reject(key, reason, why, place))
        return self._lost[-1]

    def _conclude(self) -> None:
        source = self._source
        # A tier may be in a file that could not be read.
        if not any(it.reason == Reason.BAD_ENTRY for it in self._lost):
            self._tiers.check_all_were_found(source.path)
        if not self._entries.path_gave_a_speaker:
            check_no_speaker_was_sought(source, self._held.top)
        # Among thousands of cues, a reject for a whole recording is easily missed.
        if self._lost:
            first = self._lost[0]
            place = "" if first.detail.startswith(first.source) else f"{first.source}: "
            logger.warning(
                f"{source.path}: whole recordings or annotation files were rejected "
                f"({len(self._lost):,}). The first is {place}{first.detail}."
            )


def _nothing_paired(source: Source, first: Pair, recordings: list[Recording]) -> ArkwrightError:
    named = f" (which names {first.name!r:.80})" if first.name else ""
    there = f"such as {recordings[0].path}" if recordings else "and none was found"
    return ArkwrightError(
        f"{source.path}: no annotation file, such as {first.annotation.path}{named}, has the name "
        f"of a recording, {there}. If the audio is elsewhere, name its folder in the source's "
        "`audio_root`. If the files' names only end differently, say how, as in `suffix: _en.srt`"
    )


def _as_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
