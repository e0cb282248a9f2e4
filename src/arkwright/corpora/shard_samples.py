"""What a sample's members mean, for the `shards` format and for the loader alike."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from arkwright.corpora.names import AUDIO_SUFFIXES, RARER_SUFFIXES
from arkwright.corpora.records import ColumnRoles, usual_role, usual_roles
from arkwright.corpora.tars import IS_LINK
from arkwright.corpora.values import BadEntry, parse_speech_tokens
from arkwright.formats import tar
from arkwright.formats.jsonlines import parse_object
from arkwright.formats.tar_reader import Shard
from arkwright.formats.tar_samples import Group, Member
from arkwright.formats.textfile import MAX_LINE_LENGTH
from arkwright.manifest.fields import NAMED_FIELDS
from arkwright.reasons import Reason

OWN_SUFFIXES = frozenset({"txt", "duration", "extra", "speech_token", *NAMED_FIELDS})
"""The members that WeNet, OSUM and we write beside the audio."""
ARRAY_SUFFIXES = frozenset({"npy", "npz", "pt", "pth", "pkl", "pyd", "jpg", "png"})
_NO_ROLES = ("key", "audio", "start", "end", "channel")
# Beside audio of a kind that WeNet reads, an mp4 is the video that it came from.
_AUDIO_BY_RANK = (tar.AUDIO_SUFFIXES, AUDIO_SUFFIXES - RARER_SUFFIXES, RARER_SUFFIXES)


class ShardSample(NamedTuple):
    audio: Member
    values: dict[str, Any]
    """The members that hold text, parsed, by suffix in lower case; `NAME.txt` goes by `NAME`."""
    opaque: Group
    """The others."""
    assumed: str | None = None
    """A member such as `caption.txt`, if it is the transcript for want of any other."""

    def record(self) -> tuple[dict[str, Any], ColumnRoles]:
        """The named values, with those of a `json` member among them, and their roles."""
        record: dict[str, Any] = {}
        for suffix, value in self.values.items():
            if suffix == "json" or suffix.endswith(".json"):
                record |= value
            # OSUM's maker writes `none` for a label that it lacks.
            elif value is not None and not (value == "none" and suffix in NAMED_FIELDS):
                record[suffix] = value
        return record, usual_roles(tuple(record), _NO_ROLES)


def read_sample(
    shard: Shard, group: Group, encoding: str | None = None, wants_text: bool = True
) -> ShardSample:
    """Raises BadEntry."""
    if any(member.is_link for member in group.values()):
        raise BadEntry(IS_LINK)
    audio = [suffix for suffix in group if suffix.lower() in tar.AUDIO_SUFFIXES]
    if not (audio := audio or _other_audio(group)):
        raise BadEntry("no member of this name is audio", Reason.NO_AUDIO)
    if len(audio) > 1:
        raise BadEntry(f"more than one member of this name is audio: {', '.join(audio)}")
    sample = ShardSample(group[audio[0]], {}, {})
    unusual = []
    for written, member in group.items():
        if written == audio[0] or ((suffix := written.lower()) == "txt" and not wants_text):
            continue
        kind = suffix.rpartition(".")[2] if "." in suffix else suffix
        if kind in ARRAY_SUFFIXES or kind in AUDIO_SUFFIXES:
            sample.opaque[written] = member
            continue
        if suffix != kind:
            name = suffix.rpartition(".")[0]
            if name not in group and (kind == "txt" or name in ("extra", "speech_token")):
                suffix = name
        try:
            sample.values[suffix] = _parse(suffix, _text(shard, suffix, member, encoding))
        except BadEntry:
            if usual_role(suffix) not in (None, *_NO_ROLES):
                raise
            sample.opaque[written] = member
            continue
        if kind == "txt" != suffix and usual_role(suffix) in (None, "audio"):
            unusual.append(suffix)
    if wants_text and len(unusual) == 1 and "text" not in sample.record()[1].roles:
        sample.values["txt"] = sample.values.pop(unusual[0])
        return sample._replace(assumed=f"{unusual[0]}.txt")
    return sample


def _other_audio(group: Group) -> list[str]:
    for suffixes in _AUDIO_BY_RANK:
        if audio := [name for name in group if name.rpartition(".")[2].lower() in suffixes]:
            return audio
    return []


def _text(shard: Shard, suffix: str, member: Member, encoding: str | None) -> str:
    if member.size > MAX_LINE_LENGTH:
        detail = f"the {suffix} member is above the limit of {MAX_LINE_LENGTH:,} bytes"
        raise BadEntry(detail, Reason.OVER_LIMIT)
    try:
        return shard.content(member).decode(encoding or "utf-8").removeprefix("\ufeff").strip()
    except UnicodeError:
        raise BadEntry(
            f"the {suffix} member is not valid {encoding or 'UTF-8'}: it is cut short, or the "
            "source needs an `encoding`"
        ) from None


def _parse(suffix: str, text: str) -> Any:
    if suffix == "speech_token":
        with suppress(ValueError, RecursionError):
            return json.loads(text) if text.startswith("[") else list(map(int, text.split()))
        return parse_speech_tokens(text)
    if suffix == "extra" and text in ("", "none", "null"):
        return None
    try:
        is_object = suffix in ("json", "extra") or suffix.endswith(".json")
        return parse_object(text) if is_object else text
    except ValueError as error:
        raise BadEntry(f"the {suffix} member: {error}") from None
