"""`where`: one SQL condition, over the tables `manifest` and `field`."""

import json
import logging
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from arkwright.errors import ArkwrightError
from arkwright.manifest.schema import SCHEMA
from arkwright.manifest.sql import complaint, sealed_database
from arkwright.manifest.typed import stray_text
from arkwright.settings import suggestion
from arkwright.speech.select.verdict import Part, Verdict

logger = logging.getLogger(__name__)
_TABLES = ("manifest", "field")
_REFUSED = {
    "SUBQUERY": "a subquery; for a list of keys, use `include` or `exclude`",
    "WINDOW": "a window function",
    "STAR": "`*`",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column's number",
}
# DuckDB does not call these volatile, as they keep their value within one query.
_OF_THE_MOMENT = re.compile(r"now|today|ag[eo]|(get_)?current_.+|(txid|transaction|pg)_.+")
_database = cache(sealed_database)


class Names(NamedTuple):
    """Of columns."""

    manifest: list[str]
    field: list[str]

    def __str__(self) -> str:
        fields = f"\nThe source's fields are: {', '.join(self.field)}." if self.field else ""
        return f"The columns are: {', '.join(self.manifest)}.{fields}"


class BadCondition(ArkwrightError):
    pass


class Condition:
    def __init__(self, text: str) -> None:
        """Raises BadCondition for all that is wrong whatever the data."""
        self.text, self._tree = text, _parse(text)
        nodes = list(_nodes(self._tree))
        for node in nodes:
            name = node.get("function_name", "").lower()
            if what := _REFUSED.get(node["class"]):
                raise BadCondition(f"it is about one utterance, and cannot hold {what}")
            if name and (name in _volatile_functions() or _OF_THE_MOMENT.fullmatch(name)):
                raise BadCondition(
                    f"{name}() would give another result in each run. For a random subset, "
                    "use `share`, `utterances` or `hours`"
                )
        self._references = _references(nodes)
        heads = (_nodes(node["lhs"]) for node in nodes if node["class"] == "LAMBDA")
        self._parameters = {it[0].lower() for head in heads for it in _references(list(head))}

    def wants(self, known: Names) -> Names:
        """Those of the known columns that it reads."""
        wanted = Names([], [])
        for first, *rest in self._references:
            is_qualified = bool(rest) and first.lower() in _TABLES
            name = rest[0] if is_qualified else first
            found = [
                (columns, it)
                for table, own, columns in zip(_TABLES, known, wanted, strict=True)
                for it in own
                if it.lower() == name.lower() and (not is_qualified or table == first.lower())
            ]
            if len(found) > 1:
                raise BadCondition(
                    f"'{name}' is both a column of the manifest and a field of the source. "
                    f"Write manifest.{name} or field.{name}"
                )
            if not found and name.lower() not in self._parameters:
                hint = suggestion(name, [*known.manifest, *known.field])
                raise BadCondition(f"there is no column '{name}'{hint}. Text goes in single quotes")
            for columns, it in found:
                columns += [it] * (it not in columns)
        return wanted

    def judge(self, manifest: pa.Table, fields: pa.Table, count: int) -> Verdict:
        """The tables hold what it `wants`, of `count` rows."""
        strays = [
            f"'{name}' compares as text, because of the value {stray!r:.60}. "
            f'TRY_CAST("{name}" AS DOUBLE) gives its numbers.'
            for table in (manifest, fields)
            for name in table.column_names
            if (stray := stray_text(table[name])) and (table is fields or name not in SCHEMA.names)
        ]
        parts, known = self._parts(), Names(manifest.column_names, fields.column_names)
        cases = (f"WHEN {_wrapped(it.text)} IS NOT TRUE THEN {n}" for n, it in enumerate(parts))
        try:
            # An aggregate is refused only in WHERE.
            _run("1", manifest, fields, count, f"WHERE {_wrapped(self.text)} LIMIT 0")
            truth = _run(_wrapped(self.text), manifest, fields, count)
            failed = _run(f"CASE {' '.join(cases)} ELSE 0 END", manifest, fields, count)
        except duckdb.Error as error:
            raise BadCondition("\n".join([complaint(error), *strays])) from None
        if not pa.types.is_boolean(truth.type):
            raise BadCondition(f"it must be true or false, and gives values of type {truth.type}")
        for stray in strays if "try_cast" not in self.text.lower() else ():
            logger.warning(f"In `where`, {stray}")

        def columns_of(part: Condition) -> list[tuple[str, pa.Array]]:
            wanted = zip((manifest, fields), part.wants(known), strict=True)
            return [(it, table[it].combine_chunks()) for table, names in wanted for it in names]

        return Verdict(
            truth.fill_null(False).to_numpy(),
            truth.is_null().to_numpy(),
            [Part(" ".join(it.text.split()), columns_of(it)) for it in parts],
            failed.to_numpy(),
        )

    def _parts(self) -> list["Condition"]:
        """What AND joins, in the user's spelling. Only the wording of rejects rests on this."""
        if self._tree["type"] != "CONJUNCTION_AND":
            return [self]
        text, parts, start = self.text.encode(), [], 0
        for at, kind in duckdb.tokenize(self.text):
            if kind == duckdb.token_type.keyword and text[at : at + 3].lower() == b"and":
                try:
                    parts.append(Condition(text[start:at].decode()))
                    start = at + 3
                except BadCondition:  # it is inside brackets, BETWEEN or CASE
                    continue
        return [*parts, Condition(text[start:].decode())]


def _parse(text: str) -> dict[str, Any]:
    try:
        duckdb.SQLExpression(text)
        query = "SELECT json_serialize_sql(?, skip_null := true)"
        ((tree,),) = _database().execute(query, [f"SELECT {_wrapped(text)}"]).fetchall()
    except duckdb.Error as error:
        raise BadCondition(f"it is not one SQL expression ({complaint(error)})") from None
    if (tree := json.loads(tree))["error"]:
        raise BadCondition(f"it is not one SQL expression ({tree['error_message']})")
    return tree["statements"][0]["node"]["select_list"][0]


def _wrapped(text: str) -> str:
    """The line ends, or a comment would take the bracket."""
    return f"({text}\n)"


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    for inner in tree.values() if isinstance(tree, dict) else tree:
        if isinstance(inner, dict | list):
            yield from _nodes(inner)


def _references(nodes: list[dict[str, Any]]) -> list[list[str]]:
    columns = [node["column_names"] for node in nodes if node["class"] == "COLUMN_REF"]
    # DuckDB parses `text.lower()` as a function of the schema `text`.
    chains = ([it for it in (node.get("catalog"), node.get("schema")) if it] for node in nodes)
    paths = (node.get("qualified_name", {}).get("path", [])[:-1] for node in nodes)
    return columns + [it for it in (*chains, *paths) if it and it[0] not in ("main", "system")]


@cache
def _volatile_functions() -> set[str]:
    query = "SELECT function_name FROM duckdb_functions() WHERE stability = 'VOLATILE'"
    return {name for (name,) in _database().execute(query).fetchall()}


def _run(
    selected: str, manifest: pa.Table, fields: pa.Table, count: int, ending: str = ""
) -> pa.ChunkedArray:
    database = _database()
    for name, table in zip(_TABLES, (manifest, fields), strict=True):
        database.register(name, table if table.num_columns else pa.table({name: pa.nulls(count)}))
    query = f"SELECT {selected} FROM manifest POSITIONAL JOIN field {ending}"
    return database.sql(query).to_arrow_table()[0]
