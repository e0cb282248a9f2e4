"""The clauses, run through the library on a split that was measured."""

import json
import random
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pytest
from select_support import check_choice, random_mix
from workflow_support import read_jsonl, read_manifest

from arkwright.errors import ArkwrightError
from arkwright.speech.plan.columns import joint_schema, read_columns
from arkwright.speech.plan.files import Plan, read_keys, read_plan, read_rejected
from arkwright.speech.plan.split import read_portions
from arkwright.speech.select.given import KeyFinder, listed_at
from arkwright.speech.select.jobs import select, write_shortlist
from arkwright.speech.select.settings import SplitSettings
from arkwright.store.job import Order
from arkwright.store.records import read_record
from arkwright.store.script import make_job

ROOT = Path("results")


@pytest.fixture(scope="module")
def project(measured, tmp_path_factory):
    """One copy serves all, as no choice depends on an earlier one."""
    folder = tmp_path_factory.mktemp("clauses")
    shutil.copytree(measured.folder, folder, symlinks=True, dirs_exist_ok=True)
    with chdir(folder):
        yield


class Chosen(NamedTuple):
    plan: Plan
    planned: list
    rejects: list
    steps: list
    measured_chunks: int

    @property
    def details(self):
        return {it.key: it.detail for it in self.rejects if it.reason == "not_selected"}

    def column(self, name):
        schema = joint_schema(ROOT, self.plan.chunks)
        parts = (read_columns(ROOT, chunk, schema)[name].to_pylist() for chunk in self.plan.chunks)
        return dict(zip(self.planned, (it for part in parts for it in part), strict=True))


def choose(unshared=(), seed=0, **options):
    earlier = read_record(ROOT / "store/records/plan_split/train.json")
    changes = {"options": options, "unshared": unshared, "seed": seed}
    settings = {"select": earlier.settings["select"] | changes}
    order = Order("plan_split", "plan", "results", "results/trial.json", settings, {}, {}, {}, {})
    job, shortlist = make_job(order, SplitSettings), ROOT / "shortlist.json"
    portions = read_portions("train", [ROOT / it for it in earlier.made_from if "sources" in it])
    given = job, job.settings.select, "train", portions
    write_shortlist(*given, shortlist)
    plan = select(*given, [shortlist], [ROOT / "dev/manifest.parquet"])
    keys = [key for chunk in plan.chunks for key in read_keys(ROOT, chunk.audio)]
    rejects, steps = list(read_rejected(ROOT, plan.rejects)), job.record.facts["steps"]
    return Chosen(plan, keys, rejects, steps, len(read_plan(shortlist).chunks))


def test_any_mix_of_clauses_accounts_for_every_entry_and_ignores_earlier_mixes(project):
    whole, dev = (read_manifest(ROOT / split) for split in ("train", "dev"))
    faulty = {it["key"] for it in read_jsonl(ROOT / "train/rejects.jsonl")}
    keys = sorted({row["original_key"] for row in whole.values()} | faulty)
    assert faulty == {"u07", "u21", "u33"}
    met, first = set(), None
    for seed in (*range(25), 0):
        options, unshared = random_mix(random.Random(seed), keys, Path())
        chosen = choose(unshared, **options)
        assert sorted(chosen.planned + [it.key for it in chosen.rejects]) == keys
        check_choice(whole, dev, options, unshared, set(chosen.planned) - faulty, chosen.details)
        left = len(keys) - 1
        for step in chosen.steps:
            lost = sum(it.startswith(f"{step['step']}: ") for it in chosen.details.values())
            assert step["utterances_in"] == left
            assert step["step"] == "decoding" or step["utterances_out"] == left - lost
            left = step["utterances_out"]
        met |= {detail.partition(":")[0] for detail in chosen.details.values()}
        first = first or chosen
    assert chosen == first and len(met) == 9


def test_subsets_are_nested_whatever_their_unit_and_follow_the_seed(project):
    sizes = [{"utterances": 5}, {"hours": 6 / 3600}, {"share": 0.5}, {"hours": 30 / 3600}]
    subsets = [set(choose(measure=True, **size).planned) for size in sizes]
    assert subsets[0] < subsets[1] < subsets[2] < subsets[3]
    assert [len(subsets[0]), len(subsets[2])] == [5, 32]
    assert set(choose(seed=1, measure=True, share=0.5).planned) != subsets[2]


def test_only_clauses_that_need_audio_have_it_measured(project):
    Path("one").write_text("u10\n")
    unopened = choose(["keys", "sentences"], where="votes > 1", unique=["text"], share=0.5)
    assert unopened.measured_chunks == 0 and unopened.steps[0]["hours_in"] is None
    assert choose(where="peak > 0", include="one").measured_chunks == 1


def test_an_unknown_column_is_refused_with_those_that_there_are(project):
    with pytest.raises(ArkwrightError, match=r"(?s)nearest is 'duration'.*bandwidth.*votes"):
        choose(where="durration > 1")


def test_a_new_threshold_renames_only_the_chunk_whose_members_change(project):
    Path("s.csv").write_text("key,mos\nu01,1\nu02,2\nu40,1\n")
    plans = (choose(scores="s.csv", where=f"(mos < {it}) IS NOT TRUE").plan for it in (1.5, 2.5))
    loose, strict = ({chunk.audio for chunk in plan.chunks} for plan in plans)
    assert len(strict - loose) == 1 and len(strict) > 2


def test_a_small_subset_joins_its_chunks(project):
    assert len(choose(utterances=4).plan.chunks) <= 2


def test_details_give_the_value_that_decided(project):
    Path("bad").write_text("# heard by ear\nsp0.9-u01 too loud\n")
    details = choose(
        ["audio"], exclude="bad", where="duration < 0.89 AND votes >= 0", unique=["audio", "text"]
    ).details
    assert {key: details[key] for key in ("u01", "u02", "u03", "u12", "u45", "u50")} == {
        "u01": "exclude: listed at bad:2",
        "u02": "leakage: the same audio as d3 in dev",
        "u03": "where: votes >= 0 (votes is missing)",
        "u12": "where: duration < 0.89 (duration = 0.9)",
        "u45": "unique: the same text as u00",
        "u50": "unique: the same audio as u00",
    }


@pytest.mark.parametrize(
    "content",
    [
        "key,detail\nu01,too loud\nu02,\n",
        ',split,Key\n0,train,"u01"\n1,train,sp0.9-u02\n',
        'Heard by ear\n"u01";hum\nsp0.9-u02,,\n',
        '{"key": "u01"}\n{"key": "u02"}\n',
        "u01\tid\nu02\ten\n",
    ],
)
def test_a_list_of_keys_may_be_a_table(project, content):
    Path("bad").write_text(content)
    assert choose(exclude="bad").details.keys() == {"u01", "u02"}


def test_a_key_is_respelt_only_if_the_split_lacks_it(tmp_path):
    keys = pa.array(["a", "a,b", "caf\xe9", "ne\u0301", "n\xe9"])
    finder = KeyFinder("train", SimpleNamespace(keys=keys, root=ROOT), Plan(5, [1], [], []))
    (tmp_path / "bad").write_text("a,b\ncafe\u0301\nne\u0301\n", "utf-8")
    assert listed_at(finder, str(tmp_path / "bad")).tolist() == [0, 1, 2, 3, 0]


def test_where_sees_what_the_manifest_holds(measured):
    whole, path = read_manifest(measured.results / "train"), "store/plan/candidates/train.parquet"
    for row in pd.read_parquet(measured.results / path).to_dict("records"):
        assert all(whole[row["key"]][name] == it for name, it in row.items() if not pd.isna(it))
    assert whole["u04"]["rms_db"] == whole["sp0.9-u04"]["rms_db"] == pytest.approx(-25.5, abs=0.2)
    assert whole["u01"]["rms_db"] == pytest.approx(-31.5, abs=0.2)


def test_faults_count_among_what_was_wanted_and_opened(project):
    Path("bad").write_text("u33,lost\nu21\n")
    assert choose(utterances=13).plan.sample.share(2) == pytest.approx(1 / 66 + 65 / 66 / 13)
    assert choose(exclude="bad").plan.sample.share(1) == 0


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
def test_scores_join_from_any_table(project, suffix):
    table = pd.DataFrame({"key": ["u02", "u01", "other"], "mos": [4.5, 2, 3], "by": list("abc")})
    {
        "csv": table.to_csv,
        "tsv": lambda path: table.to_csv(path, sep="\t", decimal=",", index=False),
        "jsonl": lambda path: table.to_json(path, orient="records", lines=True),
        "parquet": table.to_parquet,
    }[suffix](f"scores.{suffix}")
    chosen = choose(scores=f"scores.{suffix}", where="mos > 3 OR key = 'u04'")
    assert chosen.column("mos") == {"u02": 4.5, "u04": None}
    assert chosen.column("by") == {"u02": "a", "u04": None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("key,mos\nu01,1\nu01,2\n", "s.csv:3: the key 'u01' is already used at s.csv:2"),
        ("key,Duration\nu01,1\n", "the manifest has a column 'Duration' already"),
        ("key,mos\nu01.wav,1\n", "none of its keys, such as 'u01.wav', is in split train"),
        ("key,mos\nu01,1,5\n", "s.csv:2: it has 3 cells"),
        ("key,mos\n,1\n", "s.csv:2: the key must be text"),
        ("u01 1\nu02 2\n", "no header with a column `key`"),
        ("key,mos\n", "no rows"),
        (json.dumps({"mos": 1}), "none of mos is called `key`"),
    ],
)
def test_bad_scores_are_refused(project, content, message):
    Path("s.csv").write_text(content)
    with pytest.raises(ArkwrightError, match=message):
        choose(scores="s.csv")


def test_scores_that_a_stray_value_makes_text_are_warned_about(project, caplog):
    Path("s.csv").write_text("key,mos\nu01,1\nu02,#DIV/0!\nu03,2\n")
    assert choose(scores="s.csv").column("mos")["u01"] == "1"
    assert "s.csv: the column 'mos' is text, because of '#DIV/0!'" in caplog.text
