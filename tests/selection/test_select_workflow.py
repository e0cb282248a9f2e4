"""`select` in the workflow: its outputs, what a change redoes, and the two commands."""

import csv
import random
import shutil

import pytest
import yaml
from heard_support import unloadable_model
from install.own_project import OwnProject
from select_support import check_choice, piped, random_mix
from workflow_support import (
    ROOT,
    Project,
    assert_same_files,
    noise,
    read_jsonl,
    read_manifest,
    record_states,
    snapshot,
    write_wav,
)

from arkwright.cli.main import main
from arkwright.speech.plan.files import read_keys, read_plans

SNAKEFILE = """
import arkwright

configfile: "config.yaml"

include: arkwright.snakefile()

rule score:
    input: "scores.csv"
    output: "made/scores.csv"
    shell: "cp {input} {output}"
"""


def set_select(project, select, **changes):
    splits = yaml.safe_load((project.folder / "config.yaml").read_bytes())["splits"]
    splits["train"]["select"] = select
    project.configure(splits={it: splits[it] for it in ("train", "dev")}, **changes)


def members(project):
    chunks = read_plans(project.results)["train"].chunks
    return {tuple(read_keys(project.results, chunk.audio)) for chunk in chunks}


def test_a_mix_of_clauses_measures_nothing_again_and_equals_a_fresh_run(
    measured, tmp_path, monkeypatch
):
    shutil.copytree(measured.folder, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    project, train = OwnProject(tmp_path), tmp_path / "results/train"
    (project.folder / "Snakefile").write_text(SNAKEFILE)
    whole, dev = read_manifest(train), read_manifest(project.results / "dev")
    keys = sorted({row["original_key"] for row in whole.values()})
    select, _ = random_mix(random.Random(1), keys, project.folder, chance=1)
    select |= {"scores": "made/scores.csv", "where": "rms_db > -36 AND mos >= 1.5"}
    leakage = {"drop": True, "fail_on": ["keys", "speakers", "audio"]}
    set_select(project, select, leakage=leakage)
    before, jobs = members(project), project.run("lists", "cmvn", "vocab").jobs
    assert jobs["measure_signal"] == 0 < jobs["pack"] == len(members(project) - before)

    kept, rejects = read_manifest(train), read_jsonl(train / "rejects.jsonl")
    details = {it["key"]: it["detail"] for it in rejects if it["reason"] == "not_selected"}
    originals = {row["original_key"] for row in kept.values()}
    check_choice(whole, dev, select, ["keys", "speakers", "sentences", "audio"], originals, details)
    assert "u13" in details
    assert all(row["mos"] >= 1.5 for row in kept.values())
    outputs = snapshot(
        project.results, [it for it in snapshot(project.results) if "dev/" not in it]
    )
    del outputs["train/rejects.jsonl"]
    for name, content in outputs.items():
        if not name.endswith((".ark", ".parquet")):
            marks = [f"{key}{end}".encode() for key in details for end in (" ", '"', ".txt\0")]
            assert not [it for it in marks if it in content and b"u05" not in it], name
    assert "ж" not in (project.results / "vocab/units.txt").read_text("utf-8")
    assert main(["clean", "--delete", "results"]) == main(["verify", "results"]) == 0
    # Only these, and the shards that they name, were there before the change.
    names = ["train/manifest.parquet", "train/rejects.jsonl"]
    project.run(f"fresh/{names[0]}", "--config", "output=fresh")
    assert_same_files(snapshot(project.results, names), snapshot(tmp_path / "fresh", names))

    (project.folder / "scores.csv").unlink()
    (project.folder / "made/scores.csv").unlink()
    assert "cannot make made/scores.csv" in project.fail("results/train/text")


def test_a_pilot_opens_only_its_own_audio(measured):
    opened = (measured.folder / "opened").read_text().split()
    assert sorted(opened) == sorted(read_manifest(measured.results / "pilot")) and len(opened) == 4


def test_a_bad_condition_has_nothing_opened_or_heard(tmp_path):
    project = Project(tmp_path)
    heard = {"sources": [{"format": "folder", "path": "clips", "check": True}]}
    splits = {"train": heard, "dev": piped(tmp_path, {"measure": True})}
    project.configure({"recogniser": unloadable_model(project), "splits": splits})
    write_wav(tmp_path / "clips/a.wav", noise(0))
    (tmp_path / "clips/a.txt").write_text("the harbour froze early")
    set_select(project, {"where": "len(words) = 5 AND asr_wer < 0.3"})
    assert "the nearest is 'asr_cer'" in project.fail("lists", "--keep-going")
    assert not (tmp_path / "opened").exists() and not (project.results / "store/survey").exists()


@pytest.fixture
def command(measured, capfd):
    def run(name, *arguments, status=0):
        before = record_states(measured.folder), sorted(measured.folder.rglob("*"))
        assert main([name, str(measured.results), *arguments]) == status
        assert (record_states(measured.folder), sorted(measured.folder.rglob("*"))) == before
        return capfd.readouterr()[status]

    return run


def test_query_prints_a_table_or_csv(measured, command):
    sql = "SELECT key, text, votes FROM manifest WHERE split = 'train' AND votes > 9 AND speed = 1"
    with (measured.folder / "train.csv").open(encoding="utf-8") as file:
        given = [[it["key"], it["text"], it["votes"]] for it in csv.DictReader(file)]
    accepted = read_manifest(measured.results / "train")
    expected = [it for it in given if int(it[2] or 0) > 9 and it[0] in accepted]
    found = csv.reader(command("query", f"{sql} ORDER BY key", "--csv").splitlines())
    assert list(found) == [["key", "text", "votes"], *expected] and expected
    table = command("query", "SELECT reason, count(*) FROM rejects GROUP BY 1")
    assert all(reason in table for reason in ("too_short", "missing_file", "unreadable_audio"))
    assert "snr_db, bandwidth, votes" in command("query", "SELECT nope FROM manifest", status=1)
    copy = f"COPY manifest TO '{measured.folder}/new.csv'"
    assert "Permission" in command("query", copy, status=1)


def test_select_shows_what_would_stay_and_both_sides_of_the_line(measured, command):
    rows = [it for it in read_manifest(measured.results / "train").values() if it["speed"] == 1]
    kept = [it for it in rows if it["duration"] < 0.52]
    shown = command("select", "--where", "duration < 0.52", "--split", "train")
    assert f"keeps {len(kept)} of {len(rows)} utterances" in shown
    assert f"{sum(it['duration'] for it in kept) / 3600:.3f} of" in shown
    assert (
        f"{len({it['speaker'] for it in kept})} of {len({it['speaker'] for it in rows})}" in shown
    )
    examples = [line.split() for line in shown.splitlines() if " = " in line]
    nearest = sorted(it["duration"] for it in rows)[len(kept) - 3 : len(kept) + 3]
    assert [it[0] for it in examples] == ["keep"] * 3 + ["drop"] * 3
    assert [float(it[4]) for it in examples] == nearest
    assert "The columns are" in command("select", "--where", "nope", status=1)


def test_select_measures_a_split_that_was_not(measured, command):
    row = read_manifest(measured.results / "train")["u02"]
    same = " AND ".join(f"{it} = {row[it]}" for it in ("rms_db", "snr_db", "clipped_share"))
    assert "dev: keeps 1 of 4 utterances" in command("select", "--where", same)


def test_both_commands_read_results_of_the_release(tmp_path, capfd):
    shutil.unpack_archive(ROOT / "tests/release/pinned.tar.xz", tmp_path)
    results = min(tmp_path.glob("**/train/manifest.parquet")).parents[1]
    rows = read_manifest(results / "train").values()
    count = len({row["original_key"] for row in rows})
    assert main(["select", str(results), "--where", "duration > 0 AND clipped_share < 1"]) == 0
    assert f"train: keeps {count} of {count} utterances" in capfd.readouterr().out
    sql = "SELECT count(*) AS n FROM manifest WHERE split = 'train'"
    assert main(["query", str(results), sql, "--csv"]) == 0
    assert capfd.readouterr().out == f"n\n{len(rows)}\n"
