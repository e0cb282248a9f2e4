"""A JSON file that holds many records in one value. It is never whole in memory."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, Literal

from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import MAX_DEPTH
from arkwright.formats.textfile import StrPath, read_blocks

Shape = Literal["list", "keyed", "objects"]
"""A list; an object of records, or of lists of them; or objects that follow each other."""

MAX_MEMBER_LENGTH = 4 << 20
"""In characters."""
# The parser would turn it into a question mark.
_HALF_CHARACTER = re.compile(r"\\(?<!\\\\)u[dD][89abAB][\da-fA-F]{2}(?=[^\\]|\\[^u]|\\u[^dD])")
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def read_members(
    path: StrPath,
    encoding: str | None,
    shape: Shape,
    only: str | None = None,
    max_length: int | None = None,
) -> Iterator[tuple[int, str | None, Any]]:
    """The number from 1, any name, and the value of each record.

    Of the keyed shape, `only` names the one list whose records are wanted.
    """
    import ijson

    number, waiting, limit = 1, 0, max_length or MAX_MEMBER_LENGTH

    def events() -> Iterator[list[tuple[str, Any]]]:
        # Not `ijson.items`, whose memory grows with the square of the depth.
        nonlocal waiting
        found, before = ijson.sendable_list(), ""
        parser = ijson.basic_parse_coro(found, use_float=True, multiple_values=True)
        try:
            for block in read_blocks(path, encoding):
                if waiting > limit:
                    raise ValueError(f"it is over the limit of {limit:,} characters")
                if half := _HALF_CHARACTER.search(before + block):
                    raise ArkwrightError(f"{path}: the escape {half[0]} is half a character")
                waiting, before = waiting + len(block), block[-9:]
                parser.send(block.encode() or b" ")
                yield found
                found.clear()
            parser.close()
        except (ijson.JSONError, UnicodeError):
            yield found
            raise
        yield found

    depth, name, outer_name, stream = 0, None, None, chain.from_iterable(events())
    try:
        for event, value in stream:
            step = _STEPS.get(event, 0)
            is_wrapping = shape != "objects" and depth == 0 and step > 0
            is_wrapping |= shape == "keyed" and depth == 1 and event == "start_array"
            if is_wrapping or step < 0 or event == "map_key":
                depth, name = depth + step, value
                outer_name = name if event == "map_key" else outer_name
                continue
            record = _build(event, stream, MAX_DEPTH - depth) if step else value
            if only is None or (only == outer_name and name is None):
                yield number, name, record
                number += 1
            waiting = 0
    except (ijson.JSONError, ValueError) as error:
        problem = " ".join(str(error).split()).removesuffix(" (right here) ------^")
        raise ArkwrightError(f"{path}#{number}: cannot read this entry: {problem}") from None


def _build(start: str, events: Iterator[tuple[str, Any]], levels: int) -> Any:
    """The object or list that has just begun. ijson's ObjectBuilder is slower."""
    if not levels:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
    values: list[Any] = []
    for event, value in events:
        if event in _STEPS:
            if _STEPS[event] < 0:
                break
            value = _build(event, events, levels - 1)
        values.append(value)
    # In an object, names and values take turns.
    return dict(zip(values[::2], values[1::2], strict=True)) if start == "start_map" else values
