"""The report's section and `show`'s timeline, for a run on stored words."""

import shutil

import numpy as np
import pytest
import soundfile
from heard_support import RATE, record, unloadable_model
from PIL import Image
from workflow_support import Project, read_jsonl, read_manifest

from arkwright.cli.main import main
from arkwright.report.show.timeline import Part, coverage
from arkwright.report.wording import clock

FROZE = "the harbour froze early that winter and nobody sailed"
COUNTED = "her brother counted twenty barrels in the cellar"
NOTICE = "this recording is in the public domain of every country"
FLOUR = "by spring the bakers had used up all their flour"
SKIPPED = "A wolf was seen <i>beyond</i> the orchard wall on three separate evenings."
CLIPS = {
    "right": "Her brother counted 20 barrels in the cellar.",
    "slip": "Her mother counted 20 barrels in the old village mill.",
    "swapped": "<script>alert(1)</script> Nobody sailed.",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("heard"))
    sources = [
        {"format": "folder", "path": "books", "segment": {"by": "transcript", "max_seconds": 5}},
        {"format": "folder", "path": "radio", "segment": {"by": "voice"}, "transcribe": True},
        {"format": "folder", "path": "clips", "check": True},
    ]
    select = {"where": "(asr_cer < 0.5 OR asr_cer IS NULL) AND text NOT LIKE '%flour%'"}
    project.configure(
        {
            "recogniser": unloadable_model(project),
            "splits": {"train": {"sources": sources, "select": select, "speed_perturb": [0.9, 1]}},
            "features": {"enabled": False},
            "cmvn": {"modes": []},
        }
    )
    record(project, "books/part 1/one.wav", [NOTICE, 4, FROZE, 3, COUNTED, 3, FLOUR, 2])
    text = f"{FROZE}. {COUNTED}.\n\n{SKIPPED}\n\n{FLOUR}."
    (project.folder / "books/part 1/one.txt").write_text(text)
    record(project, "radio/one.wav", [2, NOTICE, 2])
    for name, text in CLIPS.items():
        record(project, f"clips/{name}.wav", [COUNTED])
        (project.folder / f"clips/{name}.txt").write_text(text)
    project.run("report")
    return project


@pytest.fixture
def show(project, capsys, monkeypatch):
    monkeypatch.chdir(project.folder)

    def run(*arguments, code=0):
        assert main(["show", "results", *map(str, arguments)]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return run


def reject(project, reason):
    rejects = read_jsonl(project.results / "train/rejects.jsonl")
    return next(it for it in rejects if it["reason"] == reason and "books" in it["source"])


def test_a_timeline_accounts_for_the_whole_recording(show):
    listed, unspoken, lanes = show("books/part 1/one.wav").split("\n\n")
    parts = [line.split(maxsplit=4) for line in listed.splitlines()[1:]]
    assert [it[0] for it in parts] == ["0:00.00", *(it[1] for it in parts[:-1])]
    assert parts[-1][1] == "0:26.80"
    assert [(it[2], it[4].casefold()) for it in parts if it[2] != "no_speech"] == [
        ("speech_without_text", f"heard: {NOTICE}"),
        ("kept", f"{FROZE}."),
        ("kept", f"{COUNTED}."),
        ("not_selected", f"{FLOUR}."),
    ]
    assert "orchard wall" in unspoken
    drawn = {line.split()[0]: line.split("|")[1] for line in lanes.splitlines()[:-1]}
    for second, outcome in ((2, "speech_without_text"), (6, "no_speech"), (10, "kept")):
        column = int(second / 26.8 * 60)
        assert {name: it[column] for name, it in drawn.items() if it[column] != " "} == {
            outcome: "█"
        }


def test_the_ways_to_name_a_recording(show, project):
    key = reject(project, "text_not_spoken")["key"].removesuffix("-unspoken-0001")
    names = key, project.folder / "books/part 1/one.wav", "./books/part 1/one.wav", "part 1/one"
    assert len({show(name) for name in names}) == 1
    assert "radio/one.wav: in train" in show("one"), "a key goes before the end of a path"
    assert "fits 2 recordings" in show("one.wav", code=1)
    assert "There is no key" in show("ne.wav", code=1)


def test_a_timeline_says_when_it_lacks_the_utterances(project, tmp_path, capsys):
    ignore = shutil.ignore_patterns("manifest.parquet")
    root = shutil.copytree(project.results, tmp_path / "results", ignore=ignore)
    assert main(["show", str(root), "part 1/one"]) == 0
    told = capsys.readouterr().out
    assert "not listed yet" in told
    assert "kept" not in told


def test_the_picture_of_a_timeline(show, tmp_path):
    show("radio/one.wav", "--png", path := tmp_path / "a.png")
    with Image.open(path) as picture:
        kept, left_out = ([picture.getpixel((x, y)) for x in (200, 600, 1030)] for y in (60, 95))
    assert kept[0] == kept[2] == left_out[1]
    assert len({*kept, *left_out}) == 3
    assert "exists" in show("radio/one.wav", "--png", path, code=1)
    assert "whole recording" in show("radio/one.wav", "--wav", tmp_path / "a.wav", code=1)


def test_what_was_left_out_can_be_heard(show, project, tmp_path):
    stretch = reject(project, "speech_without_text")
    assert f"from 0.0 to {stretch['end']} s" in show(stretch["key"], "--wav", tmp_path / "a.wav")
    source, _ = soundfile.read("books/part 1/one.wav", round(stretch["end"] * RATE))
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav")[0], source)
    assert f"heard      {COUNTED.upper()}\n" in show("swapped", "--wav", tmp_path / "b.wav")
    assert soundfile.info(tmp_path / "b.wav").duration == 3.2
    key = reject(project, "text_not_spoken")["key"]
    assert "never spoken" in show(key, "--wav", tmp_path / "c.wav", code=1)


def test_only_a_models_text_is_called_model_labelled(show, project):
    rows = read_manifest(project.results / "train")
    called = {key for key in rows if "model-labelled" in show(key)}
    assert called == {key for key, row in rows.items() if "radio" in row["recording"]} != set()


def test_lanes_hold_their_seconds():
    random = np.random.default_rng(0)
    for count in range(1, 40):
        times = np.sort(random.uniform(0, 100, 2 * count)).reshape(-1, 2)
        shares = coverage([Part(*it, "kept", "", "") for it in times], 100, 60)
        assert shares.mean() * 100 == pytest.approx(np.diff(times).sum())


def test_times_round_up_into_minutes_and_hours():
    assert [clock(59.996, 2), clock(3599.7), clock(61.5, 2)] == ["1:00.00", "1:00:00", "1:01.50"]


def texts(page, selector):
    return page.evaluate(f"[...document.querySelectorAll({selector!r})].map(x => x.textContent)")


@pytest.fixture
def page(browser, project):
    browser.open(project.results / "report.html", 360)
    return browser


def test_the_worst_include_what_select_dropped(page):
    assert texts(page, ".mismatch code") == ["swapped", "slip"]
    assert texts(page, ".mismatch small") == [
        *("rejected from train as not_selected", "kept in train")
    ]
    assert [it.strip() for it in texts(page, ".mismatch dd")] == [
        *(CLIPS["swapped"], COUNTED.upper()),
        *(CLIPS["slip"], COUNTED.upper()),
    ]
    assert texts(page, ".mismatch:last-child mark") == [
        "mother",
        "old village mill",
        "BROTHER",
        "CELLAR",
    ]
    played = page.evaluate("""Promise.all([...document.querySelectorAll(".mismatch audio")].map(
        async audio => (audio.muted = true, await audio.play(), audio.duration)))""")
    assert played == pytest.approx([3.2, 3.2], abs=0.05)
    assert not texts(page, "script, td i")
    assert not page.reported("Log.entryAdded")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_pauses_do_not_count_as_rejected(page, project):
    reasons = [it["reason"] for it in read_jsonl(project.results / "train/rejects.jsonl")]
    counted = int(texts(page, "#speech tbody td")[4].split()[0])
    assert 0 < counted == len(reasons) - reasons.count("no_speech") < len(reasons)


def test_a_high_error_rate_that_was_kept_needs_attention(page, show):
    assert "Transcript unlike what was heard" in texts(page, ".check-level summary b")
    assert "attention  Transcript unlike what was heard" in show("slip")
    assert "attention" not in show("right")


def test_hours_unspoken_text_and_model_labels(page):
    names, amounts = (texts(page, f".hours td:nth-child({it})") for it in (1, 2))
    seconds = {name: float(it.removesuffix(" s")) for name, it in zip(names, amounts, strict=True)}
    assert seconds.keys() == {"kept", "no_speech", "speech_without_text", "not_selected"}
    assert sum(seconds.values()) == pytest.approx(26.8 + 8, abs=0.1)
    assert texts(page, ".losses td")[:2] == [
        *(amounts[names.index("speech_without_text")], "speech_without_text")
    ]
    assert texts(page, ".unspoken td") == ["one.wav", SKIPPED]
    assert "The text for 4.4 s of audio is model-labelled" in texts(page, "#heard-train p")[0]


def test_the_report_follows_a_text_that_select_drops_before_and_after(project):
    (project.folder / "clips/swapped.txt").write_text("Quite another tale of kings.")
    project.run("report")
    page = (project.results / "report.html").read_text(encoding="utf-8")
    assert "tale of kings" in page
    assert "alert" not in page
