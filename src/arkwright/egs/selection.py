"""Which utterances give examples, and which of them are held out."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from arkwright.config.egs import EgsOptions
from arkwright.hashing import stable_hash

_HELDOUT_SHARE = 0.1


class Candidate(NamedTuple):
    key: str
    speaker: str
    label: int
    frames: int
    """After voice detection."""
    location: str
    original: str
    """The key that its copies at other speeds share."""


class Skip(NamedTuple):
    kind: str
    """`utterance` or `speaker`."""
    key: str
    reason: str
    detail: str


class Selection(NamedTuple):
    training: list[Candidate]
    heldout: list[Candidate]
    diagnostic: list[Candidate]
    """As many training utterances as are held out."""
    skipped: list[Skip]


def select(candidates: Iterable[Candidate], options: EgsOptions, seed: int) -> Selection:
    by_speaker = defaultdict(list)
    for candidate in candidates:
        by_speaker[candidate.speaker].append(candidate)
    usable: list[Candidate] = []
    skipped: list[Skip] = []
    # A speaker's longest utterance always trains, so that holding out never loses a speaker.
    needed = set()
    for _, spoken in sorted(by_speaker.items()):
        if kept := _usable(spoken, options, seed, skipped):
            usable += kept
            needed.add(max(kept, key=attrgetter("frames")).original)
    wanted = min(options.heldout_utterances, int(len(usable) * _HELDOUT_SHARE))
    originals = _hold_out([each for each in usable if each.original not in needed], wanted, seed)
    training = [each for each in usable if each.original not in originals]
    heldout = [each for each in usable if each.original in originals]
    diagnostic = _shuffled(training, seed, "diagnostic")[: len(heldout)]
    return Selection(training, heldout, diagnostic, skipped)


def _usable(
    spoken: list[Candidate], options: EgsOptions, seed: int, skipped: list[Skip]
) -> list[Candidate]:
    least = options.min_utterance_frames or options.min_frames
    unit = "voiced frames" if options.vad else "frames"
    skipped += [
        Skip("utterance", each.key, "too_short", f"{each.frames} {unit}; {least} are needed")
        for each in spoken
        if each.frames < least
    ]
    kept = [each for each in spoken if each.frames >= least]
    if not kept:
        detail = f"at most {max(each.frames for each in spoken)} {unit}; {least} are needed"
        skipped.append(Skip("speaker", spoken[0].speaker, "too_short", detail))
    elif len(kept) < options.min_speaker_utterances:
        detail = f"{len(kept)} usable utterances; {options.min_speaker_utterances} are needed"
        skipped.append(Skip("speaker", spoken[0].speaker, "too_few_utterances", detail))
        return []
    most = options.max_speaker_utterances
    if most is None:
        return kept
    kept = _shuffled(kept, seed, "limit")
    detail = f"its speaker has over {most} utterances"
    skipped += [Skip("utterance", each.key, "over_limit", detail) for each in sorted(kept[most:])]
    return sorted(kept[:most])


def _hold_out(candidates: list[Candidate], wanted: int, seed: int) -> set[str]:
    """The originals to hold out; their copies at other speeds go with them."""
    copies: dict[str, int] = defaultdict(int)
    for each in candidates:
        copies[each.original] += 1
    chosen = set()
    for original in sorted(copies, key=lambda key: stable_hash(seed, "heldout", key)):
        if copies[original] <= wanted:
            chosen.add(original)
            wanted -= copies[original]
    return chosen


def _shuffled(candidates: list[Candidate], seed: int, purpose: str) -> list[Candidate]:
    return sorted(candidates, key=lambda each: stable_hash(seed, purpose, each.key))
