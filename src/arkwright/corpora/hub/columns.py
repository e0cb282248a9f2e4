"""Which columns of a dataset play which roles, where that differs from other lists."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

from arkwright.corpora.objects import read_objects
from arkwright.corpora.records import ColumnRoles, fold
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry
from arkwright.errors import ArkwrightError

_TIMES = ("start", "end", "duration")


class SeveralAudioColumns(ArkwrightError):
    """A dataset of audio all the same, which needs a setting."""


def file_name_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if f"_{name}".endswith("_file_name")]


def audio_column(names: Sequence[str], likely: list[str], wanted: str | None, place: str) -> str:
    if wanted or not likely:
        candidates = [name for name in names if not wanted or fold(name) == fold(wanted)]
        roles = ColumnRoles(candidates, {"audio": wanted} if wanted else {}, place).roles
        likely = [roles["audio"]] if "audio" in roles else []
    if len(likely) == 1:
        return likely[0]
    problem = "several audio columns" if likely else f"no column '{wanted or 'audio'}'"
    raise (SeveralAudioColumns if likely else ArkwrightError)(
        f"{place}: has {problem}. Say which of {', '.join(map(repr, likely or names))} is the "
        "audio, with `columns: {audio: NAME}`"
    )


def with_roles(source: Source, roles: Mapping[str, str | None], **options: Any) -> Source:
    """A row is one whole clip, and its times say where that once was, unless `columns` has them."""
    named = source.options.named_columns
    unused = ("channel", *(() if any(map(named.get, _TIMES)) else _TIMES))
    own = copy(source)
    columns = {**dict.fromkeys(unused), **named, **roles}
    own.options = source.options.model_copy(update={"columns": columns, **options})
    return own


def entries_of(
    source: Source, own: Source, path: str, records: Iterable[tuple[str, Any]]
) -> Iterator[Entry]:
    """`own` is what `with_roles` made of `source`."""
    yield from read_objects(own, path, records)
    source.has_transcripts |= own.has_transcripts
