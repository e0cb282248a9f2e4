"""The report rule, whatever else is switched on."""

import copy
import shutil
import subprocess
import sys

import numpy as np
import soundfile
from workflow_support import ROOT, Project, noise, write_wav

from arkwright.audio.convert import convert
from arkwright.cli.main import main
from arkwright.report.page import render, write_report
from arkwright.report.results import ReportSettings, RunFacts
from arkwright.store.job import Order
from arkwright.store.names import gathering_record_path
from arkwright.store.records import read_record
from arkwright.store.script import as_argument, make_job


def test_without_transcripts_shards_or_features(tmp_path):
    stereo = np.stack([np.zeros(11025, np.int16), noise(1, 0.5, 22050)], axis=1)
    write_wav(tmp_path / "audio/one.wav", stereo, 22050)
    source = {"format": "folder", "path": "audio", "transcripts": False}
    config = {
        "splits": {"all": {"sources": [source], "speed_perturb": [0.9, 1.1]}},
        "audio": {"channel": 1},
        "shards": {"enabled": False},
        "features": {"enabled": False},
        "cmvn": {"modes": []},
    }
    project = Project(tmp_path, config)
    project.run("report")
    page = (project.results / "report.html").read_text(encoding="utf-8")
    assert "Nothing needs attention." in page
    assert "It has no transcripts." in page
    assert "No silent audio" in page
    assert "median 0.5," in page
    assert page.count("<audio") == 1
    for absent in (
        "CMVN mean",
        "Token count",
        "Speaking rate",
        "transcript too",
        "No leakage",
    ):
        assert absent not in page

    assert main(["show", str(project.results), "sp1.1-one", "--wav", str(tmp_path / "o.wav")]) == 0
    heard, rate = soundfile.read(tmp_path / "o.wav", dtype="int16")
    np.testing.assert_array_equal(heard, convert(stereo[:, 1], 22050, rate, 1.1))


def test_with_only_translation_left_in_the_configuration(messy, tmp_path):
    project = Project(shutil.copytree(messy.folder, tmp_path / "copy"))
    project.configure(splits={})
    assert project.run().jobs["write_report"] == 1
    page = (project.results / "report.html").read_text(encoding="utf-8")
    assert "Length ratio" in page
    assert "Same translation text" in page
    for stale in ("ann-0", "Speech", "<audio", ">shards<", "eve:2"):
        assert stale not in page
    assert project.run("-R", "report").jobs == {"write_report": 1}


def report_order(root):
    """The job that made the report in `root`, as its record tells."""
    path = gathering_record_path(root, "write_report")
    record = read_record(path)
    inputs = {
        "provenance": str(root / "provenance.json"),
        "results": [str(root / name) for name in record.made_from],
    }
    outputs = {"report": str(root / "report.html")}
    return Order(
        record.step, record.stage, str(root), str(path), record.settings, {}, inputs, outputs, {}
    )


def gather(root):
    job = make_job(report_order(root), ReportSettings)
    return RunFacts(job, job.input.provenance)


def test_the_job_leaves_heavy_libraries_alone(messy, tmp_path):
    root = shutil.copytree(messy.results, tmp_path / "results")
    script = [ROOT / "scripts/write_report.py", as_argument(report_order(root)), tmp_path / "log"]
    done = subprocess.run(
        [sys.executable, "-PXimporttime", *script], capture_output=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "pyarrow.parquet" in imported
    assert not imported & {"pandas", "matplotlib", "numba", "pydantic", "pyarrow.compute", "torch"}


def test_the_job_records_what_is_to_fix(messy, tmp_path):
    root = shutil.copytree(messy.results, tmp_path / "results")
    job = make_job(report_order(root), ReportSettings)
    write_report(job, gather(root), job.output.report)
    assert job.record.facts["fix"] == [
        "Identical audio in training and evaluation: 1 recording (dev)",
        "Same keys in training and evaluation: 1 key (dev)",
        "Same translation text in training and evaluation: 1 whole pair (ab/test)",
        "Silent audio: 1 utterance (train 8.3%)",
        "Transcript too long for its audio: 1 utterance (train 8.3%)",
        "Unknown tokens: 5 tokens (ab/test source 16.7%, dev 4.8%)",
    ]


def test_any_text_is_escaped_and_visible_wherever_it_lands(messy):
    results, text = gather(messy.results), '"><i>{{ 1 }}\x1b\n\u202e'
    for split in (*results.speech, *results.pairs):
        split.name = text
    results.speech[0].survey.groups["lang"] = {text: 1.0}
    results.provenance["packages"][text] = results.config["features"]["type"] = text
    results.records[0].warnings = [text]
    page, fix = render(results)
    assert 'id="split-&#34;&gt;&lt;i&gt;{{ 1 }}\\x1b\\n\\u202e"' in page
    assert [part for part in ("<i>", "\x1b", "\u202e", "&amp;lt;") if part in page] == []
    assert 'Silent audio: 1 utterance ("><i>{{ 1 }}\\x1b\\n\\u202e 8.3%)' in fix


def test_audio_that_has_gone_does_not_stop_it(messy, tmp_path):
    root = shutil.copytree(
        messy.results, tmp_path / "results", ignore=shutil.ignore_patterns("*.tar")
    )
    # A copy would fall back on the shards of its original.
    hidden = messy.results.rename(messy.folder / "hidden")
    try:
        page = render(gather(root)).html
    finally:
        hidden.rename(messy.results)
    assert "Its audio cannot be read now" in page
    assert "<audio" not in page


def test_it_stays_under_five_megabytes_with_many_splits_and_long_texts(messy, monkeypatch):
    results = gather(messy.results)
    # Noise is the worst case for FLAC and PNG, and a quotation mark for HTML.
    monkeypatch.setattr("arkwright.report.preview.read_samples", lambda *_: noise(0, 10) * 10)
    huge = '"' * 100_000
    for split in results.speech:
        worst = [row for found in split.survey.suspects.values() for _, row in found.worst]
        for row in worst + split.survey.samples:
            row.update(key=huge, text=huge, source=huge)
        split.survey.groups["lang"] = {f"{huge}{at}": 1.0 for at in range(50)}
    for splits in (results.speech, results.pairs):
        splits[:] = [copy.deepcopy(split) for split in splits * 200]
        for at, split in enumerate(splits):
            split.name = f"{at:_>100}"
    results.config["splits"] = {split.name: huge[:500] for split in results.speech}
    results.records[0].warnings = [f"{at}{huge}" for at in range(100)]
    page, fix = render(results)
    assert max(map(len, fix)) == 160
    assert 2_500_000 < len(page.encode()) < 5_000_000
    assert page.count("<audio") > 4
    assert "The totals and findings also cover 100 more splits." in page
    assert "200 utterances" in page
