"""Recognising recordings with annotation files, and the options that they need."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from arkwright.corpora.options import SourceOptions
from arkwright.corpora.proposal import SPLIT_WORD, Found, Proposal, Tree, audio_in, files_in
from arkwright.corpora.source import Source
from arkwright.corpora.timed.files import KINDS, NAMING_RECORDINGS, AnnotationFiles, split_name
from arkwright.corpora.timed.pairs import Pair, Pairing, ending
from arkwright.corpora.timed.recordings import Recording, Recordings
from arkwright.corpora.timed.search import search
from arkwright.corpora.timed.tiers import listed, tiers_of
from arkwright.corpora.transcript_files import transcripts_in
from arkwright.errors import ArkwrightError

# Of files that differ only in kind. RTTM has no text, and a CTM no sentences.
_BEST_FIRST = ("eaf", "stm", "json", "vtt", "srt", "textgrid", "ctm", "rttm")
_ALIGNMENTS = ("textgrid", "ctm", "rttm")
_ALIGNERS_TIER = re.compile(r"(?:.* - )?(words|phones)")
_JOIN_SECONDS = 15
_FILES_TO_TRY = 20


def recognise(top: str, tree: Tree) -> list[Proposal]:
    files = set(files_in(tree, bool))
    is_one_recording = len(files) == 1 and audio_in(tree)
    if not (is_one_recording or any(split_name(it)[1] in KINDS for it in files)):
        return []
    path = min(files) if len(files) == 1 else top
    source = Source(SourceOptions.parse({"format": "timed", "path": path}), lambda path: None)
    held = search(source, is_quiet=True)
    opened, recordings = AnnotationFiles(source, is_quiet=True), Recordings(held.recordings)
    pairing = Pairing(source, opened, recordings, [], held.owns_annotations)
    pairs, problems = list[Pair](), []
    for annotation in held.annotations:
        if annotation.path in files or len(files) == 1:
            try:
                pairs += (it for it in pairing.pairs_of(annotation) if it.recording)
            except ArkwrightError as error:
                problems.append(f"{error}.")
    described = {it.recording for it in pairs}
    if not (pairs or problems) or _are_clips_with_text(tree, pairs):
        return []
    notes = problems[:1]
    if held.owns_recordings and (count := len(set(recordings.all) - described)):
        notes.append(f"Recordings without an annotation file, which will be rejected: {count:,}.")
    parts = _by_split(top, pairs) if len(files) > 1 else {}
    return [
        _proposal({"format": "timed", **dict(places)}, own, opened, notes)
        for places, own in (parts or {(("path", path),): pairs}).items()
    ]


def _are_clips_with_text(tree: Tree, pairs: list[Pair]) -> bool:
    """Where an aligner left its files beside transcripts, the transcripts are the corpus."""
    plain = {stem for folder, names in tree.items() for stem in transcripts_in(folder, names)}
    stems = ({split_name(name)[0] for name in names} for names in audio_in(tree).values())
    with_text = sum(len(own & plain) for own in stems)
    with_cues = len({it.recording for it in pairs if it.annotation.kind not in _ALIGNMENTS})
    described = len({it.recording for it in pairs})
    return with_text > with_cues and 2 * with_text >= described


def _by_split(top: str, pairs: list[Pair]) -> dict[tuple[tuple[str, str], ...], list[Pair]]:
    """By `path` and `audio_root`; empty unless each pair lies in a part such as `train`."""

    def part(path: str, may_be_file: bool) -> str | None:
        names = os.path.relpath(path, top).split("/")
        for depth, name in enumerate(names if may_be_file else names[:-1], 1):
            if SPLIT_WORD.search(name):
                return os.path.normpath(os.path.join(top, *names[:depth]))
        return None

    parts: dict[tuple[tuple[str, str], ...], list[Pair]] = {}
    for pair in pairs:
        assert pair.recording
        names_others = pair.annotation.kind in NAMING_RECORDINGS and (
            pair.annotation.stem != pair.recording.stem
        )
        path, audio = part(pair.annotation.path, names_others), part(pair.recording.path, False)
        if path == pair.annotation.path:
            audio = audio or top
        if not (path and audio):
            return {}
        places = {"path": path} | ({} if audio == path else {"audio_root": audio})
        parts.setdefault(tuple(places.items()), []).append(pair)
    return parts if len(parts) == len({places[0] for places in parts}) else {}


def _proposal(
    found: Found, pairs: list[Pair], opened: AnnotationFiles, notes: list[str]
) -> Proposal:
    reads = [it.path for pair in pairs for it in (pair.annotation, pair.recording) if it]
    notes = [*notes, *_add_options(found, pairs, opened)]
    return Proposal(found, is_packed=True, reads=reads, notes=notes)


def _add_options(found: Found, pairs: list[Pair], opened: AnnotationFiles) -> Iterator[str]:
    """Settle what has a plain answer, and say what the user must choose."""
    endings: dict[Recording, dict[str, Pair]] = {}
    for pair in pairs:
        assert pair.recording
        endings.setdefault(pair.recording, {})[ending(pair.annotation, pair.recording)] = pair
    if rivals := [own for own in endings.values() if len(own) > 1]:
        named = ", ".join(sorted({name for own in rivals for name in own})[:_FILES_TO_TRY])
        if any(len({name.rpartition(".")[0] for name in own}) > 1 for own in rivals):
            yield f"Recordings have several annotation files ({named}). Choose with `suffix`."
            return
        kinds = {it.annotation.kind for it in pairs}
        found["suffix"] = [it for it in _BEST_FIRST if it in kinds]
        yield f"Recordings have several annotation files ({named}); the first in `suffix` wins."
        pairs = [
            min(own.values(), key=lambda it: _BEST_FIRST.index(it.annotation.kind))
            for own in endings.values()
        ]
    has_words = any(it.annotation.kind == "ctm" for it in pairs)
    tiered = [it.annotation.path for it in pairs if it.annotation.kind in ("textgrid", "eaf")]
    for path in tiered[:_FILES_TO_TRY]:
        tiers = []
        with suppress(ArkwrightError):  # the run will reject it
            tiers = tiers_of(opened.cues(path))
        if len(tiers) > 1:
            if all(_ALIGNERS_TIER.fullmatch(it.name) for it in tiers):
                found["tier"], has_words = "*words", True
            else:
                yield f"{path} has several tiers: {listed(tiers)}. Choose with `tier`."
            break
    if has_words:
        found["join_seconds"] = _JOIN_SECONDS
        yield "The cues are single words, so `join_seconds` joins them into utterances."
