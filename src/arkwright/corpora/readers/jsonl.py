"""JSON lines as WeNet, OSUM, NeMo and FunASR write them; a JSON list; SpeechBrain's JSON."""

import re
from collections.abc import Iterator
from typing import Any

from arkwright.corpora.objects import read_objects
from arkwright.corpora.records import usual_role
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry
from arkwright.formats.jsonfile import Shape, read_members
from arkwright.formats.jsonlines import parse_object, without_comments
from arkwright.formats.textfile import COMMENT_MARKS, read_blocks

SUFFIXES = (".jsonl", ".json", ".ndjson", ".list")
_BEGINS_WITH_RECORDS = re.compile(r'\{\s*"([^"]*)"\s*:\s*(?:\[\s*)?\{')


def read(source: Source) -> Iterator[Entry]:
    path = source.find(lambda name: name.removesuffix(".gz").endswith(SUFFIXES), "JSON-lines file")
    source.watch(path)
    head = next(read_blocks(path, source.options.encoding), "").strip()
    # Notes may come before JSON lines. Before one value, they are left for its parser to name.
    shape = _shape(
        "\n".join(it for it in head.split("\n") if not it.startswith(COMMENT_MARKS)).lstrip()
    )
    found = _members(source, path, shape) if shape else line_records(source, path)
    return read_objects(source, path, found)


def _shape(head: str) -> Shape | None:
    """How the records lie in a file that begins so; None for one on each line."""
    if head.startswith("["):
        return "list"
    line, _, rest = head.partition("\n")
    begins = _BEGINS_WITH_RECORDS.match(head)
    is_keyed = begins is not None and not usual_role(begins[1])
    try:
        values = parse_object(line).values()
    except ValueError:
        return "keyed" if is_keyed else "objects" if line.strip() == "{" else None
    is_keyed = is_keyed and not rest and all(type(value) in (dict, list) for value in values)
    return "keyed" if is_keyed else None


def line_records(source: Source, path: str) -> Iterator[tuple[str, Any]]:
    for number, line in without_comments(source.lines(path)):
        try:
            yield f"{path}:{number}", parse_object(line)
        except ValueError as error:
            yield f"{path}:{number}", error


def _members(source: Source, path: str, shape: Shape) -> Iterator[tuple[str, Any]]:
    for number, name, value in read_members(path, source.options.encoding, shape):
        is_keyed = name is not None and type(value) is dict
        yield f"{path}#{number}", {"key": name} | value if is_keyed else value
