"""`check`, `segment` and `transcribe` in the workflow, on stored words."""

import json
import os
from collections import Counter

import pytest
from heard_support import record, unloadable_model
from workflow_support import Project, read_jsonl, read_manifest, write_corpus

from arkwright.cli.main import main
from arkwright.store.clean import unused_chunk_files

SAID = [
    "the harbour froze early that winter and nobody sailed",
    "her brother counted twenty barrels in the cellar",
    "this recording is in the public domain of every country",
    "by spring the bakers had used up all their flour",
]
BOOK = """Chapter One

The harbour froze early that winter,
and nobody sailed. Her brother counted 20 barrels in the cellar.
A wolf was seen beyond the orchard wall on three separate evenings.

By spring, the bakers had used up all their flour!
"""
KEPT = [
    "the harbour froze early that winter, and nobody sailed.",
    "her brother counted 20 barrels in the cellar.",
    "by spring, the bakers had used up all their flour!",
]
SUBTITLES = "1\n00:00:00,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:04,000\n{}\n"


def write_sources(project):
    """Return where the sentences are, by recording."""
    folder = project.folder
    # The second sentence lies across the start of a stretch, and the third across an end.
    script = [1, SAID[0], 294, SAID[1], 6, SAID[2], 3, SAID[3], 1]
    times = {
        "book": record(project, "books/book.wav", script),
        "talk": record(project, "talks/talk.wav", [3, SAID[0], 1, SAID[3], 1]),
        "news": record(project, "radio/news.wav", [1, SAID[1], 3, "la " * 12, 1]),
    }
    (folder / "books/book.txt").write_text(BOOK)
    record(project, "books/other.wav", [SAID[2], 1, SAID[1]])
    (folder / "books/other.txt").write_text("Quite a different story, told about some kings.")
    (folder / "books/torn.wav").write_bytes(b"RIFF")
    (folder / "books/torn.txt").write_text(BOOK)
    (folder / "talks/talk.srt").write_text(SUBTITLES.format(SAID[0], SAID[3]))
    for name, text in {"right": KEPT[1], "swapped": KEPT[0]}.items():
        record(project, f"clips/{name}.wav", [SAID[1]])
        (folder / f"clips/{name}.txt").write_text(text)
    return times


def configuration(project):
    sources = [
        {"format": "folder", "path": "books", "segment": {"by": "transcript", "max_seconds": 5}},
        {"format": "timed", "path": "talks", "segment": {"by": "transcript"}},
        {"format": "folder", "path": "radio", "segment": {"by": "voice"}, "transcribe": True},
        {"format": "folder", "path": "clips", "check": True},
        write_corpus(project.folder, "plain", 1),
    ]
    return {
        "recogniser": unloadable_model(project),
        "splits": {"train": {"sources": sources, "speed_perturb": [1.0, 1.25]}},
        "text": {"normalize": ["lower"]},
        "filter": {"max_rejected": 0.2},
    }


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    """The project, and what its first run gave."""
    project = Project(tmp_path_factory.mktemp("heard"))
    project.configure(configuration(project))
    times = write_sources(project)
    (project.folder / "hidden").mkdir()
    (project.folder / "hidden/torch.py").write_text("raise SystemExit('only a model needs torch')")
    path = os.pathsep.join([str(project.folder / "hidden"), os.environ.get("PYTHONPATH", "")])
    output, train = project.run("lists", env={"PYTHONPATH": path}).output, project.results / "train"
    facts = json.loads((project.results / "store/records/account/train.json").read_bytes())["facts"]
    return project, times, output, read_manifest(train), read_jsonl(train / "rejects.jsonl"), facts


def rows_of(manifest, name):
    return [row for key, row in manifest.items() if key.startswith(name)]


@pytest.mark.parametrize(
    ("name", "sentences", "texts", "origin"),
    [
        ("book", [0, 1, 3], KEPT, "aligned"),
        ("talk", [0, 1], [SAID[0], SAID[3]], "aligned"),
        ("news", [0], [SAID[1]], "model"),
    ],
)
def test_utterances_lie_where_their_text_is_spoken(heard, name, sentences, texts, origin):
    _, times, _, manifest, _, _ = heard
    rows = rows_of(manifest, name)
    assert [row["text"] for row in rows] == texts
    for row, number in zip(rows, sentences, strict=True):
        span = row["recording_start"], row["recording_end"]
        assert span == pytest.approx(times[name][number], abs=0.35)
        assert (row["text_origin"], row["asr_cer"]) == (origin, None if origin == "model" else 0)
        assert [it["word"] for it in row["words"]] == row["text"].split()
        first, faster = row["words"][0], manifest[f"sp1.25-{row['key']}"]["words"][0]
        assert span[0] + first["start"] == pytest.approx(times[name][number][0] + 0.05, abs=0.002)
        assert faster["end"] == pytest.approx(first["end"] / 1.25, abs=0.001)
        if name != "talk":
            assert row["key"] == f"{name}-{span[0] * 1000:08.0f}-{span[1] * 1000:08.0f}"


def test_check_tells_a_swapped_transcript_and_leaves_other_sources_be(heard):
    manifest = heard[3]
    right, swapped, plain = manifest["right"], manifest["swapped"], manifest["plain0-000"]
    assert right["asr_text"] == swapped["asr_text"] == SAID[1].upper()
    assert right["asr_cer"] == 0 and swapped["asr_cer"] > 0.5
    assert right["text_origin"] == plain["text_origin"] == "given"
    assert plain["asr_text"] is plain["words"] is None


def test_utterances_and_rejects_cover_each_recording(heard):
    project, _, output, manifest, rejects, facts = heard
    lost, total = Counter(), 0
    for name in ("books/book.wav", "books/other.wav", "talks/talk.wav", "radio/news.wav"):
        path = project.folder / name
        rows = (it for it in manifest.values() if it["recording"] == str(path) and it["speed"] == 1)
        spans = [(it["recording_start"], it["recording_start"] + it["duration"]) for it in rows]
        for it in rejects:
            if it.get("recording") == str(path) and it["start"] is not None:
                spans.append((it["start"], it["end"]))
                lost[it["reason"]] += it["end"] - it["start"]
        starts, ends = zip(*sorted(spans), strict=True)
        total += (seconds := (path.stat().st_size - 44) / 16000)
        assert [*starts, seconds] == pytest.approx([0, *ends], abs=0.001)
    assert lost.keys() == {"no_speech", "speech_without_text", "invented_text", "wrong_transcript"}
    assert facts["rejected_seconds"] == pytest.approx(lost)
    assert facts["seconds"] == pytest.approx(total)
    assert facts["kept_seconds"] == pytest.approx(total - lost.total())
    assert f"train: {total:.2f} s of recordings were cut" in output


def test_unspoken_text_and_lost_recordings_are_told_of(heard):
    _, _, output, _, rejects, _ = heard
    unspoken = [it["text"] for it in rejects if it["reason"] == "text_not_spoken"]
    assert unspoken == ["Chapter One", BOOK.splitlines()[4]]
    assert [it["reason"] for it in rejects if it["key"] == "torn"] == ["unreadable_audio"]
    assert "faulty entries (2)" in output and "no transcripts" not in output


def test_no_model_hears_anything_twice(heard):
    project = heard[0]
    assert not project.run("lists").jobs
    folder, config = project.folder, configuration(project)
    assert not unused_chunk_files(project.results)
    (project.results / "store/heard/killed.journal").unlink()
    (folder / "books/book.txt").write_text(BOOK.replace("By spring", f"{SAID[2]}. By spring"))
    (folder / "clips/right.wav").rename(folder / "clips/renamed.wav")
    (folder / "clips/right.txt").rename(folder / "clips/renamed.txt")
    os.utime(folder / "books/book.wav")
    record(project, "radio/added.wav", [SAID[3], 1])
    books, _, radio, clips, _ = config["splits"]["train"]["sources"]
    books["segment"]["max_seconds"] = 6
    config["splits"]["train"]["sources"] = [books, radio, clips]
    project.configure(config, recogniser={"model": "model", "batch_seconds": 1})
    outcome = project.run("lists")
    assert (outcome.jobs["recognise"], outcome.jobs["find_voice"]) == (1, 1)
    manifest = read_manifest(project.results / "train")
    assert len(rows_of(manifest, "book")) == 4 and manifest["renamed"]["asr_cer"] == 0
    assert [it["text"] for it in rows_of(manifest, "added")] == [SAID[3]]
    assert not rows_of(manifest, "talk")
    assert {"survey", "segments"} <= {it.parent.name for it in unused_chunk_files(project.results)}
    assert main(["clean", "--delete", str(project.results)]) == 0
    assert main(["verify", str(project.results)]) == 0


def test_another_revision_hears_again(tmp_path):
    project = Project(tmp_path)
    source = {"format": "folder", "path": "clips", "transcribe": True}
    config = {"recogniser": unloadable_model(project), "splits": {"train": {"sources": [source]}}}
    project.configure(config)
    record(project, "clips/one.wav", [SAID[0]])
    (tmp_path / "model/vocab.json").write_text("{}")
    assert "does not describe a model" in project.fail("plan")
