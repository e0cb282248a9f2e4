"""JSON lines, with one object on each line; and JSON files that are one long list or object."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Literal

from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import (
    COMMENT_MARKS,
    MAX_LINE_LENGTH,
    StrPath,
    read_blocks,
    read_lines,
)

Shape = Literal["list", "keyed", "objects"]
"""One list; one object; or objects that follow each other, on any number of lines."""

MAX_DEPTH = 64
_MAX_MEMBER_LENGTH = MAX_LINE_LENGTH // 4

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


def read_members(
    path: StrPath, encoding: str | None, shape: Shape
) -> Iterator[tuple[str | None, Any]]:
    """The name, if it has one, and value of each member. The file is never whole in memory."""
    import ijson

    found, count, waiting = ijson.sendable_list(), 0, 0
    parse = ijson.kvitems_coro if shape == "keyed" else ijson.items_coro
    parser = parse(found, "item" if shape == "list" else "", use_float=True, multiple_values=True)
    try:
        for block in chain(read_blocks(path, encoding), [None]):
            parser.close() if block is None else parser.send(block.encode() or b" ")
            waiting = 0 if found else waiting + len(block or "")
            if waiting > _MAX_MEMBER_LENGTH:
                raise ValueError(
                    f"it is longer than the limit of {_MAX_MEMBER_LENGTH:,} characters"
                )
            for member in found:
                name, value = member if shape == "keyed" else (None, member)
                if type(value) in (dict, list) and _is_deeper(value, MAX_DEPTH):
                    raise ValueError(_TOO_DEEP)
                count += 1
                yield name, value
            found.clear()
    except (ijson.JSONError, ValueError) as error:
        problem = " ".join(str(error).split()).removesuffix(" (right here) ------^")
        place = f"{path}#{count + 1 if type(error) is ValueError else count + len(found) + 1}"
        raise ArkwrightError(f"{place}: cannot read this entry of the JSON: {problem}") from None


def without_comments(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    return (item for item in lines if not item[1].startswith(COMMENT_MARKS))


def parse_object(text: str) -> dict[str, Any]:
    """The object that `text` holds, or a ValueError that says what is wrong with it."""
    text = text.strip()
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
    if not isinstance(value, dict):
        raise ValueError("not a JSON object; each line must hold one, in braces")
    if text.count("[") + text.count("{") > MAX_DEPTH and _is_deeper(value, MAX_DEPTH):
        raise ValueError(_TOO_DEEP)
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("an escape such as \\ud800 stands for half a character") from None
    return value


def _is_deeper(value: Any, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(it, levels - 1) for it in inner if type(it) in (dict, list))
