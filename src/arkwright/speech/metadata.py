"""An utterance's metadata, in the layouts of a raw list and of OSUM's shards."""

import json
from typing import Any

from arkwright.manifest.fields import NAMED_FIELDS
from arkwright.speech.plan.files import Labels, perturbed


def travelling_fields(labels: Labels, mode: str, seconds: float, speed: float) -> dict[str, Any]:
    """The fields that go with an utterance under `metadata: MODE`.

    WeNet fails on a `speaker` that it has no table for, so by default plain transcribed speech
    gets none.
    """
    if mode == "never":
        return {}
    fields = dict(labels.fields or {})
    is_complete = mode == "always" or "task" in fields or labels.text is None
    if fields.keys() == {"speaker"} and not is_complete:
        return {}
    if labels.speaker is not None and (is_complete or "speaker" in fields):
        fields["speaker"] = perturbed(labels.speaker, speed)
    if fields or is_complete:
        fields["duration"] = round(seconds, 6)
    return fields


def extra_json(fields: dict[str, Any]) -> str | None:
    """All that has no member or column of its own, as one JSON object."""
    others = {name: value for name, value in fields.items() if name not in (*NAMED_FIELDS, "extra")}
    extra = {**others, **fields.get("extra", {})}
    extra.pop("duration", None)
    return json.dumps(extra, ensure_ascii=False) if extra else None


def shard_members(fields: dict[str, Any]) -> dict[str, str]:
    members = {name: str(fields[name]) for name in (*NAMED_FIELDS, "duration") if name in fields}
    if extra := extra_json(fields):
        members["extra"] = extra
    return members


def raw_list_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if "task" not in fields:
        return fields
    # OSUM looks for these inside `extra`.
    nested = {name: fields[name] for name in ("speech_token", "duration") if name in fields}
    return {**fields, "extra": {**fields.get("extra", {}), **nested}}
