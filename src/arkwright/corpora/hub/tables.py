"""The rows of a dataset's Parquet and Arrow files as records, without reading their audio."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import pyarrow as pa

from arkwright.audio.errors import AudioError
from arkwright.audio.table_file import (
    Part,
    as_audio_error,
    audio_parts,
    fields_of,
    is_binary,
    open_table_file,
    values_of,
)
from arkwright.corpora.hub.columns import audio_column, file_name_columns
from arkwright.corpora.hub.features import (
    Features,
    features_in_schema,
    label_namer,
    type_of,
    with_names,
)
from arkwright.corpora.names import AUDIO_SUFFIXES
from arkwright.corpora.records import usual_role
from arkwright.errors import ArkwrightError
from arkwright.formats.parquet import as_json_values, from_binary

# No more than this, for each row, is a column of nulls; any audio is larger.
_NULL_BYTES = 40
_SMALL_BYTES = 4096


class HubTable:
    """`features` describes the columns, over what the file says of them."""

    def __init__(self, path: str, audio: str | None, features: Features) -> None:
        self.path = path
        with self._reading():
            self._file = open_table_file(path)
            schema, names = self._file.schema, self._file.schema.names
        if len(set(names)) < len(names):
            raise ArkwrightError(f"{path}: two columns have one name: {', '.join(names)}")
        self._features = features_in_schema(schema.metadata) | features
        self.audio = self._find_audio(audio)
        self.column = schema.names.index(self.audio)
        self._held = audio_parts(schema.field(self.column))
        self.holds_audio = bool(self._held)
        self.is_described = type_of(self._features.get(self.audio)) == "Audio"
        others = [it for it in schema if it.name != self.audio]
        # Older writers store text as binary.
        binary = (it.name for it in others if is_binary(it.type))
        self._spelt = [name for name in binary if usual_role(name) not in (None, "audio")]
        self.left_out = [
            it.name for it in others if _is_bulk(it.type) and it.name not in self._spelt
        ]
        self.names = [it.name for it in others if it.name not in self.left_out]
        self._label = self._find_label()

    def labels(self) -> Iterator[str | None]:
        """For each row, the path or the name of its audio."""
        if self._label is None:
            return iter([None] * self._file.bounds[-1])
        return self.values(self._label)

    def values(self, part: Part) -> Iterator[Any]:
        with self._reading():
            for group in self._groups():
                yield from self._in_group(group, part, pa.Array.to_pylist)

    def records(self) -> Iterator[tuple[dict[str, Any] | ValueError, str | None, bool]]:
        """Each row's other columns or its fault; its label; and whether it holds its audio."""
        namers = {name: it for name in self.names if (it := label_namer(self._features.get(name)))}
        with self._reading():
            for group in self._groups():
                count = self._file.bounds[group + 1] - self._file.bounds[group]
                labels: list[str | None] = [None] * count
                if self._label:
                    labels = [*self._in_group(group, self._label, pa.Array.to_pylist)]
                held = self._which_hold_audio(group, labels)
                for row, label, is_held in zip(self._rows(group, count), labels, held, strict=True):
                    try:
                        yield with_names(row, namers), label, is_held
                    except ValueError as error:
                        yield error, label, is_held

    def _groups(self) -> list[int]:
        bounds = self._file.bounds
        return [group for group in range(len(bounds) - 1) if bounds[group] < bounds[group + 1]]

    def _rows(self, group: int, count: int) -> Iterator[dict[str, Any]]:
        if not self.names:
            yield from ({} for _ in range(count))
            return
        for batch in self._file.batches(group, [(name,) for name in self.names]):
            rows = batch.select(self.names).to_pylist()
            for name, row in product(self._spelt, rows):
                row[name] = from_binary(row[name])
            yield from as_json_values(rows)

    def _in_group(self, group: int, part: Part, convert: Callable[[Any], Any]) -> Iterator[Any]:
        for batch in self._file.batches(group, [part]):
            yield from convert(values_of(batch, part))

    def _which_hold_audio(self, group: int, labels: list[str | None]) -> list[bool]:
        """The others name a file. The audio is read only if a row group has both kinds."""
        count, path = len(labels), (self.audio, "path")
        if not self._held or self._label != path or not any(labels):
            return [self.holds_audio] * count
        part = self._held[0]
        nulls = self._file.null_count(group, part) if len(self._held) == 1 else None
        if nulls is None and self._file.size(group, part) > _SMALL_BYTES + _NULL_BYTES * count:
            nulls = 0
        if nulls in (0, count):
            return [not nulls] * count
        if nulls == sum(it[self.audio].null_count for it in self._file.batches(group, [path])):
            return [True] * count
        return [*self._in_group(group, part, lambda values: values.is_valid().to_pylist())]

    def _find_audio(self, wanted: str | None) -> str:
        schema = self._file.schema
        kinds = {name: type_of(self._features.get(name)) for name in schema.names}
        held = [it.name for it in schema if audio_parts(it) and kinds[it.name] in (None, "Value")]
        usual = [name for name in schema.names if usual_role(name) == "audio"]
        likely = (
            [name for name in schema.names if kinds[name] == "Audio"],
            [name for name in held if name in usual],
            [name for name in held if fields_of(schema.field(name).type)],
            file_name_columns(schema.names),
            [name for name in held if name in AUDIO_SUFFIXES],
        )
        return audio_column(schema.names, next(filter(None, likely), []), wanted, self.path)

    def _find_label(self) -> Part | None:
        schema = self._file.schema
        kind = schema.field(self.column).type
        if _is_text(fields_of(kind).get("path")):
            return self.audio, "path"
        if _is_text(kind):
            return (self.audio,)
        if not self._held:
            raise ArkwrightError(
                f"{self.path}: the column '{self.audio}' has the type {kind}, which is neither "
                "audio nor a path. Choose another with `columns: {audio: NAME}`"
            )
        named = (it for it in schema if usual_role(it.name) == "audio" and _is_text(it.type))
        return next(((it.name,) for it in named), None)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with as_audio_error():
                yield
        except AudioError as error:
            raise ArkwrightError(f"{self.path}: {error}") from None
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise ArkwrightError(f"{self.path}: cannot be read: {error.strerror}") from None


def _is_text(kind: pa.DataType | None) -> bool:
    if kind is not None and pa.types.is_dictionary(kind):
        kind = kind.value_type
    return str(kind) in ("string", "large_string", "string_view")


def _is_bulk(kind: pa.DataType) -> bool:
    """More audio, pictures and matrices, which are no metadata."""
    inner = [kind.field(number).type for number in range(kind.num_fields)]
    is_matrix = isinstance(kind, pa.BaseExtensionType) and kind.storage_type.num_fields > 0
    if pa.types.is_list(kind) and pa.types.is_list(inner[0]):
        is_matrix = pa.types.is_floating(inner[0].value_type)
    has_samples = "array" in fields_of(kind)
    return is_binary(kind) or is_matrix or has_samples or any(map(_is_bulk, inner))
