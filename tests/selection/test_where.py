"""What a condition may say, and how users' values compare in it."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from arkwright.manifest.measures import MEASURES
from arkwright.manifest.schema import SCHEMA
from arkwright.manifest.sql import sealed_database
from arkwright.manifest.typed import field_table
from arkwright.report.survey.checks import CHECKS
from arkwright.speech.select.condition import BadCondition, Condition, Names

MANIFEST = pa.table(
    {"key": ["a", "b", "c"], "text": ["x and y", "Zoë's", None], "peak": [0.1, 0.5, 0.9]}
)
FIELDS = field_table(
    [
        {"votes": "10", "my score": "1.5", "peak": "7", "mixed": "1"},
        {"votes": "9", "my score": "NA", "mixed": "2"},
        {"my score": "-2e1", "extra": {"ok": True}, "mixed": "many"},
    ]
)


def judge(text):
    condition = Condition(text)
    wanted = condition.wants(Names(MANIFEST.column_names, FIELDS.column_names))
    return condition.judge(MANIFEST.select(wanted.manifest), FIELDS.select(wanted.field), 3)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("votes > 9", "a"),
        ("NOT votes > 9", "b"),
        ("votes > 9 OR votes IS NULL", "ac"),
        ('"my score" < 0 -- a note', "c"),
        ("VOTES BETWEEN 9 AND 10 AND text LIKE '% and %'", "a"),
        ("manifest.peak > 0.3 AND field.peak IS NULL", "bc"),
        ("text.lower() = 'zoë''s' AND true", "b"),
        ("len([w FOR w IN string_split(text, ' ') IF len(w) = 1]) = 2", "a"),
        ("TRY_CAST(mixed AS DOUBLE) > 1", "b"),
        ("ok", "c"),
        ("true", "abc"),
    ],
)
def test_conditions(text, kept):
    assert "".join(np.array(["a", "b", "c"])[judge(text).holds]) == kept


@pytest.mark.parametrize("check", CHECKS, ids=lambda it: it.title)
def test_the_conditions_that_the_report_offers_can_be_joined_by_and(check):
    condition = Condition(f"false AND {check.where}")
    names = condition.wants(Names([*SCHEMA.names, *MEASURES, "asr_cer"], [])).manifest
    rows = pa.table({name: [None, 0.0, 1e6] for name in names})
    assert not condition.judge(rows, pa.table({}), 3).holds.any()


def test_many_rows_keep_their_order_and_their_reasons():
    a, b = np.random.default_rng(0).normal(size=(2, 30_000))
    fields = pa.Table.from_batches(pa.table({"b": b}).to_batches(777))
    verdict = Condition("a > -1 AND b >= 0.5").judge(pa.table({"a": a}), fields, len(a))
    assert np.array_equal(verdict.holds, (a > -1) & (b >= 0.5))
    assert np.array_equal(verdict.failed[~verdict.holds], (a > -1)[~verdict.holds])


def test_a_drop_names_the_first_part_that_failed_and_its_values():
    verdict = judge("text <> 'ë and'\n and votes BETWEEN 10 AND 11 AND (key = 'z' AND ok OR ok)")
    assert verdict.explain(np.arange(3)) == [
        "(key = 'z' AND ok OR ok) (key = 'a', ok is missing)",
        "votes BETWEEN 10 AND 11 (votes = 9)",
        "text <> 'ë and' (text is missing)",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vote > 1", "no column 'vote'; the nearest is 'votes'"),
        ('key = "z"', "Text goes in single quotes"),
        ("peak > 1", "manifest.peak or field.peak"),
        ("mixed > 1", "compares as text, because of the value 'many'"),
        ("votes", "must be true or false"),
        ("votes >", "not one SQL expression"),
        ("", "not one SQL expression"),
        ("true, false", "not one SQL expression"),
        ("true) FROM manifest; SELECT (true", "not one SQL expression"),
        ("true; SELECT 1", "not one SQL expression"),
        ("key IN (SELECT * FROM read_csv('keys.csv'))", "a subquery"),
        ("votes > avg(votes)", "aggregate"),
        ("row_number() OVER () < 2", "window"),
        ("random() < 0.5", "another result in each run"),
        ("year(now()) > 2000", "another result in each run"),
        ("year(current_date) > 2000", "current_date"),
        ("nonesuch(key)", "nonesuch"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(BadCondition, match=message):
        judge(text)


@pytest.mark.parametrize(
    "statement",
    [
        "FROM read_text('{}/there.csv')",
        "FROM '{}/there.csv'",
        "COPY (SELECT 1) TO '{}/new.csv'",
        "ATTACH '{}/new.db'",
        "SET enable_external_access = true",
    ],
)
def test_the_database_reaches_no_file(tmp_path, statement):
    (tmp_path / "there.csv").write_text("a\n1\n")
    duckdb.connect().execute("FROM read_text(?)", [f"{tmp_path}/there.csv"])
    with pytest.raises(duckdb.Error):
        sealed_database().execute(statement.format(tmp_path)).fetchall()
    assert [path.name for path in tmp_path.iterdir()] == ["there.csv"]


@pytest.mark.parametrize(
    ("given", "typed"),
    [
        (["10", " +9 ", "", None], [10, 9, None, None]),
        (["1", "2.5", "1E-2", "n/a", 3], [1.0, 2.5, 0.01, None, 3.0]),
        (["0,5", "12"], [0.5, 12.0]),
        (["TRUE", False], [True, False]),
        (["1,234", "12"], ["1,234", "12"]),
        (["007", "8"], ["007", "8"]),
        (["1" * 20, "8"], ["1" * 20, "8"]),
        (["na", "en"], ["na", "en"]),
    ],
)
def test_a_column_of_numerals_holds_numbers(given, typed):
    assert repr(field_table({"x": it} for it in given)["x"].to_pylist()) == repr(typed)
