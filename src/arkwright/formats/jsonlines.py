"""JSON lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import COMMENT_MARKS, StrPath, read_lines

MAX_DEPTH = 64

# pandas writes NaN for a missing value; passed on, it would make our output invalid JSON.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_DEPTH} levels"


def read_objects(
    path: StrPath, encoding: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The line number and object of each line. A line that holds anything else is an error."""
    for number, line in without_comments(read_lines(path, encoding)):
        try:
            value = parse_object(line)
        except ValueError as error:
            raise ArkwrightError(f"{path}:{number}: {error}") from None
        yield number, value


def without_comments(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    return (item for item in lines if not item[1].startswith(COMMENT_MARKS))


def parse_object(text: str) -> dict[str, Any]:
    """The object that `text` holds, or a ValueError that says what is wrong with it."""
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, ValueError, RecursionError):
        value = _parse_leniently(text.strip())
    if not isinstance(value, dict):
        raise ValueError("not a JSON object; each line must hold one, in braces")
    if text.count("[") + text.count("{") > MAX_DEPTH and _is_deeper(value, MAX_DEPTH):
        raise ValueError(_TOO_DEEP)
    return value


def _parse_leniently(text: str) -> Any:
    """People's lists have NaN, tabs inside text, and commas after lines."""
    try:
        value, end = _DECODER.raw_decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not a JSON object on one line ({error.msg}: column {error.colno})"
        ) from None
    if end < len(text) and text[end:] != ",":
        raise ValueError(f"not a JSON object on one line (more follows at column {end + 1})")
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("an escape such as \\ud800 stands for half a character") from None
    return value


def _is_deeper(value: Any, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(it, levels - 1) for it in inner if type(it) in (dict, list))
