"""The lines of configuration that the report offers, used as printed."""

import html
import re
import shutil

import numpy as np
import pytest
import soundfile
import soxr
import yaml
from workflow_support import Project, read_jsonl, read_manifest, write_jsonl, write_wav


def settings_offered(project):
    page = (project.results / "report.html").read_text(encoding="utf-8")
    lines = re.findall(r'<code class="setting">(.*?)</code>', page)
    return [yaml.safe_load(html.unescape(line)) for line in lines]


@pytest.fixture(scope="module")
def cleaned(messy, tmp_path_factory):
    project = Project(shutil.copytree(messy.folder, tmp_path_factory.mktemp("clean") / "copy"))
    rows = read_jsonl(project.folder / "train.jsonl")
    speech, _ = soundfile.read(project.folder / rows[3]["wav"], dtype="int16")
    write_wav(project.folder / "narrow.wav", soxr.resample(soxr.resample(speech, 2, 1), 1, 2))
    write_wav(project.folder / "other.wav", np.roll(speech, 1))
    good = [row | {"speaker": "amy", "votes": at} for at, row in enumerate(rows[1:6])]
    more = [
        good[0] | {"key": "same-audio", "txt": "an owl and a fox and a hen"},
        good[0] | {"key": "same-text", "wav": "other.wav"},
        good[0] | {"key": "narrow", "wav": "narrow.wav", "txt": "over the telephone line"},
    ]
    write_jsonl(project.folder / "train.jsonl", [rows[0], *good, *rows[6:12], *more])
    splits = yaml.safe_load((project.folder / "config.yaml").read_bytes())["splits"]
    splits["train"]["select"] = {"measure": True}
    project.configure(splits=splits, parallel={})
    project.run()

    offered = settings_offered(project)
    selects = [it["select"] for it in offered if "select" in it]
    splits["train"]["select"] = {
        "where": " AND ".join(it["where"] for it in selects if "where" in it),
        "unique": [kind for it in selects for kind in it.get("unique", [])],
    }
    drop = [kind for it in offered if "leakage" in it for kind in it["leakage"]["drop"]]
    project.configure(splits=splits, leakage={"drop": drop})
    project.run()
    return project


def test_each_line_drops_its_own_suspects_and_no_other(cleaned):
    rejects = read_jsonl(cleaned.results / "train/rejects.jsonl")
    clauses = {
        "bob-silent": "peak",
        "bob-clipped": "clipped_share",
        "bob-wordy": "letters_per_second >",
        "bob-terse": "letters_per_second <",
        "cat-phone": "source_rate",
        "narrow": "bandwidth",
        "ann-0": "leakage",
        "same-audio": "the same audio as ann-1",
        "same-text": "the same text as ann-1",
    }
    assert {it["key"]: clauses[it["key"]] in it["detail"] for it in rejects} == dict.fromkeys(
        clauses, True
    )
    kept = {row["original_key"] for row in read_manifest(cleaned.results / "train").values()}
    assert kept == {*(f"ann-{at}" for at in range(1, 6)), "cat-zh"}
    assert settings_offered(cleaned) == []


def test_the_page_has_each_step_and_the_new_numbers(cleaned, browser):
    browser.open(cleaned.results / "report.html", 360)
    steps = browser.evaluate("""[...document.querySelectorAll(".selection tbody tr")].map(
        row => [...row.cells].map(cell => cell.textContent))""")
    assert [row[:3] for row in steps if row[0] != "decoding"] == [
        ["where", "15", "9"],
        ["leakage", "9", "8"],
        ["unique", "8", "6"],
        ["in the outputs", "", "6"],
    ]
    assert steps[-2][4] == steps[-1][4] == f"{16.75 / 3600:.3f}"
    plots = browser.evaluate(
        '[...document.querySelectorAll("#split-train figcaption b")].map(it => it.textContent)'
    )
    assert {"snr_db", "rms_db", "bandwidth", "votes"} <= set(plots)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
