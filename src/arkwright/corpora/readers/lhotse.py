"""Lhotse manifests: recordings with their supervisions, or cuts that hold both."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.lhotse_repeats import Supervisions
from arkwright.corpora.locate import AudioLocator
from arkwright.corpora.records import usual_roles
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.corpora.values import BadEntry, SpanParser, as_text
from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import parse_object, without_comments
from arkwright.formats.tables import duplicate_key
from arkwright.reasons import Reason

KINDS = ("supervisions", "cuts", "recordings")
_NO_ROLES = ("key", "audio", "text", "start", "end", "channel")
"""A supervision has these itself, so anything in `custom` that looks like one is just a field."""
_TOLERANCE = 0.001
"""Seconds by which a supervision may differ from its recording and still be all of it."""

_Item = dict[str, Any]


class Recording(NamedTuple):
    sources: list[tuple[AudioSource, list[int]]]
    """Each with the recording's channels that it holds."""
    duration: float


def manifest_kind(name: str) -> str | None:
    if not name.removesuffix(".gz").endswith(".jsonl"):
        return None
    return next((kind for kind in KINDS if kind in name), None)


def read(source: Source) -> Iterator[Utterance | Reject]:
    path = _find_manifest(source)
    reader = Manifests(source, path)
    first = next((item for _, item in reader.items(path) if isinstance(item, dict)), {})
    if "recording_id" in first:
        recordings = _sibling(source, path, "supervisions", "recordings")
        if recordings is None:
            raise ArkwrightError(
                f"{path}: its recordings must be beside it, under the same name with "
                "'recordings' in place of 'supervisions'"
            )
        return reader.pair(recordings, path)
    if "sources" in first:
        return reader.pair(path, _sibling(source, path, "recordings", "supervisions"))
    if "supervisions" in first or "tracks" in first:
        return reader.cuts(path)
    raise ArkwrightError(f"{path}: holds no Lhotse recordings, supervisions or cuts as JSON lines")


def _find_manifest(source: Source) -> str:
    path = source.path
    if not os.path.isdir(path):
        return path
    present = {manifest_kind(name) for _, _, names in source.walk(path) for name in names}
    kind = next((kind for kind in KINDS if kind in present), KINDS[0])
    return source.find(lambda name: manifest_kind(name) == kind, f"manifest of {kind}")


def _sibling(source: Source, path: str, kind: str, other: str) -> str | None:
    folder, name = os.path.split(path)
    path = os.path.join(folder, name.replace(kind, other).removesuffix(".gz"))
    return next(filter(source.exists, (path + ".gz", path)), None) if kind in name else None


class Manifests:
    def __init__(self, source: Source, manifest: str) -> None:
        self._source = source
        self._locator = AudioLocator(source, manifest)
        self._spans = SpanParser()

    def items(self, path: str) -> Iterator[tuple[str, _Item | Reject]]:
        for number, line in without_comments(self._source.lines(path)):
            place = f"{path}:{number}"
            try:
                yield place, parse_object(line)
            except ValueError as error:
                yield place, Reject("", Reason.BAD_ENTRY, str(error), place)

    def pair(self, recordings_path: str, supervisions: str | None) -> Iterator[Utterance | Reject]:
        recordings: dict[str, Recording | BadEntry] = {}
        unused: dict[str, str] = {}
        for place, item in self.items(recordings_path):
            if isinstance(item, Reject):
                yield item
            elif not (key := name_in(item, "id")):
                yield Reject("", Reason.BAD_ENTRY, "the recording has no id", place)
            elif key in recordings:
                raise duplicate_key(key, unused[key], place)
            else:
                recordings[key], unused[key] = self._recording(item, place), place
        for place, item in self.items(supervisions) if supervisions else ():
            if isinstance(item, Reject):
                yield item
                continue
            unused.pop(key := name_in(item, "recording_id"), None)
            recording = recordings.get(key) or BadEntry(
                f"the recording {key!r} is not in {recordings_path}", Reason.NO_AUDIO
            )
            yield self.entry(name_in(item, "id"), item, recording, place)
        for key, place in unused.items():
            if supervisions:
                yield Reject(key, Reason.NO_TRANSCRIPT, "no supervision uses this recording", place)
            else:
                yield self.entry(key, {}, recordings[key], place)

    def cuts(self, path: str) -> Iterator[Utterance | Reject]:
        held = Supervisions()
        for place, cut in self.items(path):
            if isinstance(cut, Reject):
                yield cut
                continue
            key, supervisions = name_in(cut, "id"), cut.get("supervisions") or []
            if not isinstance(cut.get("recording"), dict) or not is_list_of(dict, supervisions):
                detail = "only a cut of one recording can be read, not a mixed or padding cut"
                yield Reject(key, Reason.BAD_ENTRY, detail, place)
                continue
            recording = self._recording(cut["recording"], place)
            for item in supervisions:
                entry = self.in_cut(name_in(item, "id"), item, recording, place, cut)
                if not held.add(entry, item, cut):
                    yield entry
            if not supervisions:
                stretch = {it: cut[it] for it in cut.keys() & {"duration", "channel"}}
                yield self.entry(key, stretch, recording, place, cut)
        yield from held.each_once(path)

    def in_cut(
        self, key: str, item: _Item, recording: Recording | BadEntry, place: str, cut: _Item
    ) -> Utterance | Reject:
        if item.get("channel") != cut.get("channel"):
            item["channel"] = _channel_in_cut(cut.get("channel"), item.get("channel"))
        return self.entry(key, item, recording, place, cut)

    def _recording(self, item: _Item, place: str) -> Recording | BadEntry:
        sources, transforms = item.get("sources"), item.get("transforms") or []
        if not (sources and is_list_of(dict, sources) and is_list_of(dict, transforms)):
            return BadEntry(f"the recording at {place} has no list of sources")
        # Resampling moves no times, and the workflow resamples anyway.
        if names := [step.get("name") for step in transforms if step.get("name") != "Resample"]:
            return BadEntry(
                f"the recording at {place} is defined by the transform {names[0]}, which is not "
                "applied; use the manifest from before augmentation"
            )
        try:
            found = [self._audio(entry, place) for entry in sources]
        except BadEntry as fault:
            return fault
        duration = item.get("duration")
        return Recording(found, duration if isinstance(duration, int | float) else 0.0)

    def _audio(self, entry: _Item, place: str) -> tuple[AudioSource, list[int]]:
        kind, location, channels = (
            entry.get("type"),
            name_in(entry, "source"),
            entry.get("channels"),
        )
        if not channels or not is_list_of(int, channels):
            raise BadEntry(f"a source at {place} has no list of channels", Reason.BAD_CHANNEL)
        if kind == "command":
            return self._locator.command(location.strip(), place), channels
        if kind in ("file", "url"):
            return self._locator.audio(location, place), channels
        raise BadEntry(f"a source at {place} is of type {kind!r}, not a file or a command")

    def entry(
        self,
        key: str,
        item: _Item,
        recording: Recording | BadEntry,
        place: str,
        cut: _Item | None = None,
    ) -> Utterance | Reject:
        if item.get("text"):
            self._source.has_transcripts = True
        if isinstance(recording, BadEntry):
            return recording.reject(key, place)
        try:
            audio, channel = _choose_channel(recording, item.get("channel"))
            start, duration = item.get("start", 0), item.get("duration")
            offset = cut.get("start", 0) if cut else 0
            if not is_list_of((int, float), [start, offset]):
                raise BadEntry("the start is not a number", Reason.BAD_SEGMENT)
            # A cut starts on a sample, so the sum may fall just before the recording.
            start = 0 if cut and -_TOLERANCE < offset + start < 0 else round(offset + start, 9)
            span = self._spans.parse(place, start, None, duration, channel)
            if not span.start and span.end and abs(span.end - recording.duration) <= _TOLERANCE:
                span = Span(channel=channel)
            text, fields = as_text(item.get("text"), "transcript"), _fields(item)
            if cut and cut.get("custom") and (shared := _fields({"custom": cut["custom"]})):
                own = fields or {}
                fields = shared | own
                if "extra" in shared:
                    fields["extra"] = shared["extra"] | own.get("extra", {})
        except BadEntry as fault:
            return fault.reject(key, place)
        return Utterance(key, audio, text, (fields or {}).get("speaker"), place, span, fields)


def _channel_in_cut(of_cut: Any, own: Any) -> Any:
    """Lhotse loads the cut's channels. A supervision can only choose among several."""
    if isinstance(of_cut, list):
        chosen = own if isinstance(own, list) else [own]
        return own if all(channel in of_cut for channel in chosen) else of_cut
    return own if of_cut is None else of_cut


def _choose_channel(recording: Recording, wanted: Any) -> tuple[AudioSource, int | None]:
    """The file that holds the wanted channels, and the one to take from it; None for all."""
    if wanted is None:
        wanted = [channel for _, channels in recording.sources for channel in channels]
    wanted = wanted if isinstance(wanted, list) else [wanted]
    for audio, channels in recording.sources:
        if wanted == channels:
            return audio, None
        if len(wanted) == 1 and wanted[0] in channels:
            return audio, channels.index(wanted[0])
    raise BadEntry(
        f"the channels {wanted!r:.60} are neither one channel nor all those of one file",
        Reason.BAD_CHANNEL,
    )


def _fields(item: _Item) -> dict[str, Any] | None:
    custom = item.get("custom") or {}
    if not isinstance(custom, dict):
        raise BadEntry("`custom` must be a JSON object")
    record = {name: item[name] for name in ("speaker", "gender", "language") if item.get(name)}
    record = custom | record
    return usual_roles(tuple(record), _NO_ROLES).fields(record)


def name_in(item: _Item, field: str) -> str:
    value = item.get(field)
    return str(value) if isinstance(value, str | int) else ""


def is_list_of(kind: type | tuple[type, ...], value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(member, kind) for member in value)
