"""The base of every typed configuration, and errors that name the key at fault."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from arkwright.errors import ConfigError

# The share of two words' letters that must match for one to be suggested for the other.
LEAST_LIKENESS = 0.66


class Settings(BaseModel):
    """A frozen model that refuses unknown keys. Each field has a `description` for the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        # Jobs import many models and use few; building them all would slow every start.
        defer_build=True,
    )

    @classmethod
    def parse(cls, value: Any, where: str = "configuration") -> Self:
        """Validate `value`, or raise a ConfigError with a line for each fault."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            faults = dict.fromkeys(map(_describe, _without_misspelt(error.errors())))
            raise ConfigError("\n  ".join([f"Invalid {where}:", *faults])) from None

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, value: Any) -> Any:
        """Pydantic refuses them. To raise here would hide the faults of the sections below."""
        if not isinstance(value, Mapping):
            return value
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        return {
            str(key): item if key in valid else _UnknownKey(nearest(str(key), valid))
            for key, item in value.items()
        }


class _UnknownKey(NamedTuple):
    nearest: str


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that `word` may be a slip for, or "" if none is close."""
    folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), folded, n=1, cutoff=LEAST_LIKENESS)
    return folded[close[0]] if close else ""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message that refuses `word`."""
    return f"; the nearest is '{close}'" if (close := nearest(word, choices)) else ""


def _without_misspelt(faults: list[ErrorDetails]) -> list[ErrorDetails]:
    """A key that is misspelt is not also called missing."""
    meant = {
        (*fault["loc"][:-1], fault["input"].nearest)
        for fault in faults
        if isinstance(fault["input"], _UnknownKey)
    }
    return [fault for fault in faults if fault["type"] != "missing" or fault["loc"] not in meant]


def _describe(fault: ErrorDetails) -> str:
    # Pydantic puts the names of union members and validators in the path; users never wrote those.
    path = [str(part) for part in fault["loc"] if "[" not in str(part)]
    context, given = fault.get("ctx", {}), fault["input"]
    message = fault["msg"].removeprefix("Value error, ")
    # A URL may carry a password or a signature.
    quoted = re.sub(r"://\S*[^\s'\"\]},]", "://...", repr(given))[:60]
    if isinstance(given, _UnknownKey):
        path += [key for key in map(str, fault["loc"][-1:]) if "[" in key]
        hint = f"; the nearest valid one is '{given.nearest}'" if given.nearest else ""
        message = f"unknown key{hint}"
    elif fault["type"] in ("literal_error", "union_tag_invalid"):
        listed = context.get("expected") or context["expected_tags"]
        choices = [choice.strip(" '") for choice in listed.replace(" or ", ",").split(",")]
        word = str(context.get("tag", given))
        message = f"'{word:.60}' is not one of {', '.join(choices)}{suggestion(word, choices)}"
    elif given is None and fault["type"].endswith("_type"):
        message = "has no value; give it one, or leave the key out"
    elif fault["type"] == "string_type" and isinstance(given, bool | int | float):
        message = f"must be text, but YAML read it as {given!r}; put it in quotes"
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"must be a mapping of keys to values, not {quoted}"
    elif fault["type"] != "value_error" and not isinstance(given, Mapping):
        message = f"{message.partition(', unable to')[0]}, not {quoted}"
    return f"{'.'.join(path)}: {message}" if path else message
