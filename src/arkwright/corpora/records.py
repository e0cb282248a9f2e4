"""From a record with named values (a JSON line, a table's row) to an utterance."""

import os
import re
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.locate import AudioLocator, portable_path
from arkwright.corpora.names import RESERVED_FIELDS, ROLES, derive_key, split_suffix, times_in_key
from arkwright.corpora.source import Source
from arkwright.corpora.time_names import other_time_roles, unit_in
from arkwright.corpora.timing import NO_UNITS, Timing, Units
from arkwright.corpora.utterance import WHOLE_RECORDING, Entry, Utterance
from arkwright.corpora.values import BadEntry, as_text, parse_speech_tokens
from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import parse_object

EMBEDS_AUDIO = (
    "holds the audio itself; write each clip to a file, and list the files' paths, or store "
    "them as Parquet for `format: huggingface`"
)
_TIMING = ("start", "end", "duration", "channel")
_NOT_FIELDS = frozenset({"key", "audio", "text", *_TIMING})


class Embedded(NamedTuple):
    """A record's value for audio that lies in the list's own file."""

    audio: AudioSource
    name: str
    """A file name, from which a missing key is derived."""


def fold(name: str) -> str:
    """A column's name without case, spaces, punctuation or a unit of seconds."""
    return re.sub(r"[\W_]+", "", re.sub(r"[ _(\[]+(s|secs?|seconds)[)\]]?$", "", name.casefold()))


_USUAL_NAMES = {
    fold(name): (role, rank)
    for role, tiers in ROLES.items()
    for rank, names in enumerate([*tiers[0].split(), tiers[1]])
    for name in names.split()
}


def usual_role(name: str) -> str | None:
    return _USUAL_NAMES.get(fold(name), (None, 0))[0]


class ColumnRoles:
    """Which of a record's names plays which role, and which others travel as fields."""

    def __init__(self, names: Sequence[str], columns: Mapping[str, str | None], place: str) -> None:
        self.roles: dict[str, str] = {}
        for role, wanted in columns.items():
            if wanted and wanted in names:
                self.roles[role] = wanted
            elif wanted and (same := [name for name in names if fold(name) == fold(wanted)]):
                self.roles[role] = same[0]
        ranked: dict[str, list[tuple[int, str]]] = {}
        for name in names:
            if name not in self.roles.values() and (usual := _USUAL_NAMES.get(fold(name))):
                ranked.setdefault(usual[0], []).append((usual[1], name))
        for role, candidates in ranked.items():
            if role not in columns:
                (rank, name), *others = sorted(candidates)
                if others and others[0][0] == rank:
                    raise ArkwrightError(
                        f"{place}: both '{name}' and '{others[0][1]}' could be the {role}; choose "
                        f"one with `columns: {{{role}: {name}}}`"
                    )
                self.roles[role] = name
        spare = [name for name in names if name not in self.roles.values()]
        is_funasr = "source" in spare and ("target" in spare or "source_len" in spare)
        if is_funasr and "audio" not in {*self.roles, *columns}:
            self.roles["audio"] = "source"
            if "target" in spare and "text" not in columns:
                self.roles.setdefault("text", "target")
        self.other_times = other_time_roles(spare, self.roles, columns)
        self.roles |= self.other_times
        self.unknown = [name for name in names if name not in self.roles.values()]
        self.main_names = tuple(map(self.roles.get, ("key", "audio", "text")))
        is_timed = self.roles.keys() & {"start", "end", "channel"}
        self.timing_names = tuple(map(self.roles.get, _TIMING)) if is_timed else ()
        units = tuple(unit_in(self.roles.get(role)) for role in _TIMING[:3])
        self.units: Units = units if any(units) else NO_UNITS
        # NeMo cuts at a duration. To other toolkits it is a note, unless there are starts.
        is_nemo = self.roles.get("audio") == "audio_filepath"
        cuts = "end" not in self.roles and (is_nemo or "start" in self.roles)
        self.cutting_duration = self.roles.get("duration") if cuts else None
        self._carried = [
            (role, name) for role, name in self.roles.items() if role not in _NOT_FIELDS
        ]
        self.has_fields = bool(self._carried or self.unknown)

    def fields(self, record: Mapping[str, Any]) -> dict[str, Any] | None:
        """Checked metadata. Empty values are left out."""
        fields: dict[str, Any] = {}
        for role, name in self._carried:
            if (value := record[name]) is None or value == "":
                continue
            if role == "extra":
                fields[role] = _parse_extra(value)
            elif role == "speech_token":
                fields[role] = parse_speech_tokens(value)
            elif label := (value if type(value) is str else as_text(value, role) or "").strip():
                fields[role] = sys.intern(label)
        for name in self.unknown:
            if (value := record[name]) is not None and value != "":
                # Under a reserved name it would pass for something else in the outputs.
                home = fields.setdefault("extra", {}) if name in RESERVED_FIELDS else fields
                home[name] = value
        if "extra" in fields or "speech_token" in fields:
            _tidy_extra(fields)
        return fields or None


@lru_cache(maxsize=1024)
def usual_roles(names: tuple[str, ...], without: tuple[str, ...]) -> ColumnRoles:
    """The layout of metadata that the `columns` option does not reach, `without` some roles."""
    try:
        return ColumnRoles(names, dict.fromkeys(without), "its metadata")
    except ArkwrightError as error:
        raise BadEntry(str(error).partition(";")[0]) from None


def _tidy_extra(fields: dict[str, Any]) -> None:
    """OSUM keeps the duration and speech tokens inside `extra`. The first is measured afresh."""
    extra, tokens = fields.pop("extra", {}), fields.pop("speech_token", None)
    extra.pop("duration", None)
    if (nested := extra.pop("speech_token", None)) is not None and not tokens:
        tokens = parse_speech_tokens(nested)
    if extra:
        fields["extra"] = extra
    if tokens:
        fields["speech_token"] = tokens


def _parse_extra(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return dict(value)
    try:
        return parse_object(str(value))
    except ValueError:
        raise BadEntry(f"`extra` must be a JSON object, not {value!r:.60}") from None


class RecordReader:
    """Turns the records of one list file into entries."""

    def __init__(self, source: Source, manifest: str, audio_root: str | None = None) -> None:
        self._source = source
        self._locator = AudioLocator(source, manifest, audio_root)
        self._timing = Timing(source)
        self._folder = os.path.join(os.path.abspath(os.path.dirname(manifest)), "")

    def locate(self, written: str, place: str) -> AudioSource:
        return self._locator.audio(written, place)

    def entry(self, record: Mapping[Any, Any], layout: ColumnRoles, place: str) -> Entry:
        # This runs a million times, so the usual case of plain text takes no call.
        value, (key_name, audio_name, text_name) = record.get, layout.main_names
        key, written, text = None, value(audio_name), None
        try:
            if type(given := value(key_name)) is not str and given is not None:
                given = as_text(given, "key")
            key = given
            if self._source.wants_transcripts and type(text := value(text_name)) is not str:
                text = as_text(text, "transcript")
            inner = None
            if type(written) is Embedded:
                audio, written = written
            else:
                if type(written) is not str:
                    written, inner = _unwrap_audio(written)
                audio = self.locate(written := written.strip(), place)
            span = WHOLE_RECORDING
            fields = layout.fields(record) if layout.has_fields else None
            if layout.timing_names:
                times = map(value, layout.timing_names)
                span = self._timing.span(audio, place, times, layout.units)
                if "start" in layout.other_times and self._timing.is_cut_already(audio, span):
                    span = Span(channel=span.channel)
                    fields = (fields or {}) | {it: value(it) for it in layout.other_times.values()}
            if inner and span is WHOLE_RECORDING:
                span = self._inner_span(audio, inner, place)
            if (name := layout.cutting_duration) and span.end is None and not span.start:
                end = self._timing.early_end(audio, place, value(name), layout.units[2])
                span = span if end is None else span._replace(end=end)
            speaker = fields.get("speaker") if fields else None
            if not key:
                key = self._derive_key(written, span, speaker or self._source.options.speaker)
        except BadEntry as fault:
            if text:
                self._source.has_transcripts = True
            return fault.reject(key or "", place)
        return Utterance(key, audio, text, speaker, place, span, fields)

    def _inner_span(self, audio: AudioSource, inner: dict[str, Any], place: str) -> Span:
        layout = usual_roles(tuple(inner), ())
        if not layout.timing_names:
            return WHOLE_RECORDING
        times, units = [inner.get(name or "") for name in layout.timing_names], layout.units
        if "file" in inner and inner.keys() <= {"file", "start", "stop"}:  # SpeechBrain's
            units = (self._source.options.time_unit or "samples",) * 3
            times[1] = None if times[1] == times[0] else times[1]
        return self._timing.span(audio, place, times, units)

    def _derive_key(self, written: str, span: Span, speaker: str | None) -> str:
        path = portable_path(written).replace("\\", "/").removeprefix(self._folder)
        stem = path if path[-1:].isdigit() and ":" in path else split_suffix(path)[0]
        if span.start or span.end is not None:
            stem += times_in_key(span.start, span.end)
        if span.channel is not None:
            stem += f"-c{span.channel}"
        return derive_key(stem.split("/"), speaker)


def _unwrap_audio(value: Any) -> tuple[str, dict[str, Any] | None]:
    """The path in an audio value that is not plain text, and the object that it was in."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        return as_text(value, "audio path") or "", None
    # Beside the samples themselves, a path is only a label.
    if value.get("bytes") or value.get("array"):
        raise BadEntry(f"the entry {EMBEDS_AUDIO}")
    if (name := usual_roles(tuple(value), ()).roles.get("audio")) is None:
        raise BadEntry(f"found no path in {value!r:.60}; name it with `columns: {{audio: A.B}}`")
    return as_text(value[name], "audio path") or "", value


def check_roles(
    source: Source, place: str, names: Iterable[str], filled: Container[str], text_like: list[str]
) -> None:
    """Stop if a list's `names` leave a role unfilled, where only `columns` can settle that."""
    columns, listed = source.options.named_columns, ", ".join(map(repr, names))
    for role, wanted in columns.items():
        if wanted and role not in filled:
            raise ArkwrightError(
                f"{place}: `columns` gives '{wanted}' as the {role}, but there are only {listed}"
            )
    if "audio" not in filled:
        raise ArkwrightError(
            f"{place}: found no audio column or field. Say which of {listed} is the audio, "
            "with `columns: {audio: NAME}`"
        )
    if text_like and source.wants_transcripts and "text" not in filled and "text" not in columns:
        raise ArkwrightError(
            f"{place}: found no transcripts under a usual name. If they are in one of "
            f"{', '.join(map(repr, text_like))}, say which with `columns: {{text: NAME}}`; if "
            "there are none, set `transcripts: false`"
        )
