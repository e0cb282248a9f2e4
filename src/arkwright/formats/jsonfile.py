"""A JSON file that holds many records in one value. It is never whole in memory."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from arkwright.errors import ArkwrightError
from arkwright.formats.jsonlines import MAX_DEPTH
from arkwright.formats.textfile import StrPath, read_blocks

Shape = Literal["list", "keyed", "objects"]
"""A list; an object of records, or of lists of them; or objects that follow each other."""

MAX_MEMBER_LENGTH = 4 << 20
"""In characters."""
# The parser would turn it into a question mark.
_HALF_CHARACTER = re.compile(r"(?<!\\)\\u[dD][89abAB][\da-fA-F]{2}(?=[^\\]|\\[^u]|\\u[^dD])")
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def read_members(
    path: StrPath,
    encoding: str | None,
    shape: Shape,
    only: str | None = None,
    max_length: int = MAX_MEMBER_LENGTH,
) -> Iterator[tuple[int, str | None, Any]]:
    """The number from 1, any name, and the value of each record.

    Of the keyed shape, `only` names the one list whose records are wanted.
    """
    import ijson

    number, waiting = 1, 0

    def events() -> Iterator[tuple[str, Any]]:
        # Not `ijson.items`, whose memory grows with the square of the depth.
        nonlocal waiting
        found, before = ijson.sendable_list(), ""
        parser = ijson.basic_parse_coro(found, use_float=True, multiple_values=True)
        try:
            for block in read_blocks(path, encoding):
                if waiting > max_length:
                    raise ValueError(f"it is over the limit of {max_length:,} characters")
                if half := _HALF_CHARACTER.search(before + block):
                    raise ArkwrightError(f"{path}: the escape {half[0]} is half a character")
                waiting, before = waiting + len(block), block[-9:]
                parser.send(block.encode() or b" ")
                yield from found
                found.clear()
            parser.close()
        except (ijson.JSONError, UnicodeError):
            yield from found
            raise
        yield from found

    depth, name, builder, level, outer_name = 0, None, None, 0, None
    try:
        for event, value in events():
            step = _STEPS.get(event, 0)
            is_wrapping = shape != "objects" and depth == 0 and step > 0
            is_wrapping |= shape == "keyed" and depth == 1 and event == "start_array"
            if builder is None:
                if is_wrapping or step < 0 or event == "map_key":
                    depth, name = depth + step, value
                    outer_name = name if event == "map_key" else outer_name
                    continue
                builder, level = ijson.ObjectBuilder(), depth
            builder.event(event, value)
            if (depth := depth + step) > MAX_DEPTH:
                raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
            if depth == level:
                if only is None or (only == outer_name and name is None):
                    yield number, name, builder.value
                    number += 1
                waiting, builder = 0, None
    except (ijson.JSONError, ValueError) as error:
        problem = " ".join(str(error).split()).removesuffix(" (right here) ------^")
        raise ArkwrightError(f"{path}#{number}: cannot read this entry: {problem}") from None
