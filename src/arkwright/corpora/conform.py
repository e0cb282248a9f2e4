"""The rules that hold for every reader's entries: keys, speakers, constants and transcripts."""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cache

from arkwright.corpora.names import is_usable_name, usable_name
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.shared_audio import time_advice
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry, Reject, Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import duplicate_key
from arkwright.manifest.fields import CATEGORIES
from arkwright.reasons import DELIBERATE, Reason

MAX_EXCESS_FAULTS = 100_000
"""By how many a source's malformed entries may outnumber the others. Each is kept in memory."""
_UNPAIRED = (Reason.NO_AUDIO, Reason.NO_TRANSCRIPT)


def settle_names(read: Callable[[], Iterable[Entry]], options: SourceOptions) -> Iterator[Entry]:
    """Apply constants and prefixes, and check that each key is usable and used once."""
    keys: set[str] = set()
    for entry, is_named in _named(read(), options, keys):
        if is_named:
            if entry.key in keys:
                # Reading again costs less than keeping millions of places.
                again = (it for it, is_named in _named(read(), options, keys) if is_named)
                first = next((it.source for it in again if it.key == entry.key), "?")
                error = duplicate_key(entry.key, first, entry.source)
                raise ArkwrightError(f"{error}{time_advice(entry)}")
            keys.add(entry.key)
        yield entry


def _named(
    entries: Iterable[Entry], options: SourceOptions, keys_so_far: Sized
) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether its key is its own and no stand-in."""
    constants = {name: value for name in CATEGORIES if (value := getattr(options, name))}
    constants |= options.fields
    prefix, default_speaker = options.prefix, options.speaker
    speaker_prefix = options.speaker_prefix
    speaker_name = cache(usable_name)  # Also makes a speaker's utterances share one string.
    faults = _Faults()
    for entry in entries:
        key = entry.key
        if not is_usable_name(key):
            yield faults.count(_reject_for_key(entry, prefix), len(keys_so_far)), False
            continue
        key = prefix + key
        if isinstance(entry, Reject):
            if entry.reason not in _UNPAIRED and entry.reason not in DELIBERATE:
                faults.count(entry, len(keys_so_far), is_named=True)
            entry = entry._replace(key=key)
        else:
            if constants:
                entry.fields = constants | entry.fields if entry.fields else constants.copy()
            speaker = entry.speaker
            if default_speaker and not speaker:
                speaker = default_speaker
                entry.fields = {**(entry.fields or {}), "speaker": speaker}
            if speaker:
                speaker = speaker_name(speaker)
                if speaker_prefix and speaker and not key.startswith(speaker + "-"):
                    key = f"{speaker}-{key}"
            entry.key, entry.speaker = key, speaker or None
        yield entry, True


class _Faults:
    def __init__(self) -> None:
        self._first: Reject | None = None
        self._all = self._named = 0

    def count(self, reject: Reject, keys_so_far: int, is_named: bool = False) -> Reject:
        first = self._first = self._first or reject
        self._all += 1
        if self._all - (keys_so_far - self._named) > MAX_EXCESS_FAULTS:
            raise ArkwrightError(
                f"{reject.source}: stopped reading, as faulty entries outnumber the others by more "
                f"than the limit of {MAX_EXCESS_FAULTS:,}. Is `format` right? The first is at "
                f"{first.source}: {first.detail}"
            )
        self._named += is_named
        return reject


def _reject_for_key(entry: Entry, prefix: str) -> Reject:
    """The reject of an entry whose key is unusable. Its place stands in for a missing one."""
    key = prefix + usable_name(entry.key.strip() or entry.source)
    if isinstance(entry, Reject) and not entry.key:
        return entry._replace(key=key)
    detail = f"the key {entry.key!r:.200} must be UTF-8 without white space or control characters"
    return Reject(key, Reason.BAD_ENTRY, detail, entry.source)


def settle_transcripts(entries: Iterable[Entry], source: Source) -> Iterator[Entry]:
    """Reject utterances without a transcript, unless none in the source has one."""
    undecided: list[Entry] = []
    entry = None
    for entry in entries:
        if isinstance(entry, Utterance):
            if source.wants_transcripts and entry.text and not entry.text.isspace():
                source.has_transcripts = True
            else:
                entry.text = None
        if not source.wants_transcripts:
            yield entry
        elif source.has_transcripts:
            if undecided:
                yield from map(_require_transcript, undecided)
                undecided.clear()
            yield _require_transcript(entry)
        else:
            undecided.append(entry)
    if entry is None:
        raise ArkwrightError(f"{source.path}: this source has no entries")
    yield from map(_require_transcript, undecided) if source.has_transcripts else undecided


def _require_transcript(entry: Entry) -> Entry:
    if isinstance(entry, Utterance) and entry.text is None:
        detail = "the transcript is missing or empty"
        return Reject(entry.key, Reason.NO_TRANSCRIPT, detail, entry.source)
    return entry
