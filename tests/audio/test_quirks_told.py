"""Quirks reach the user: through a chunk's index to the run's warnings, and in the loader's log."""

import json

import numpy as np
import pytest
from audio.recordings import RATE, by_soundfile, on_a_clock, tones
from loader.corpus import Characters

from arkwright.audio.source import AudioSource, Span
from arkwright.loader import SpeechLoader
from arkwright.speech.chunk.index import INDEX_SUFFIX, read_index
from arkwright.speech.chunk.pack import measure_chunk
from arkwright.speech.gather.account import AccountSettings, account_for
from arkwright.speech.plan.files import Chunk, Decoding, Plan, write_part
from arkwright.speech.plan.states import write_states
from arkwright.store.file_states import file_state
from arkwright.store.job import Job, Order

OPPOSED = by_soundfile(np.stack([tones(), -tones()], axis=1))
RECORD = "store/shards/{audio}.record"


def job_in(root, record, settings=None):
    order = Order("step", "lists", str(root), str(root / record), {}, {"split": "dev"}, {}, {}, {})
    return Job(order, settings)


@pytest.fixture
def decoded(tmp_path):
    recordings = {
        "clean": (by_soundfile(tones()), Span()),
        "late": (on_a_clock("mp4", "aac", [(1, tones())], with_video=True), Span(1, 2)),
        "opposed": (OPPOSED, Span()),
        "short": (by_soundfile(tones())[:-2], Span()),
        "shorter": (by_soundfile(tones())[:-4], Span()),
    }
    for key, (data, _) in recordings.items():
        (tmp_path / f"{key}.wav").write_bytes(data)
    rows = [(k, AudioSource(f"{tmp_path}/{k}.wav"), span) for k, (_, span) in recordings.items()]
    planner = job_in(tmp_path, "plan.record")
    audio = write_part(planner, [Decoding(RATE, "mix", [1.0], 1, 30.0, 0), rows])
    write_states(planner, audio, [json.dumps(file_state(source.location)) for _, source, _ in rows])
    sources = write_part(planner, [f"list.csv:{line}" for line in range(len(rows))])
    job = job_in(tmp_path, RECORD.format(audio=audio))
    measure_chunk(job, audio)
    job.save_record()
    return job, Plan(len(rows), [1.0], [Chunk(audio, "", sources, "clean")], [])


def test_a_stored_chunks_quirks_are_counted_by_kind(decoded, tmp_path, caplog):
    job = job_in(tmp_path, "account.record", AccountSettings(RECORD))
    account_for(job, decoded[1], tmp_path / "rejects.jsonl")
    cancelling, late, size = caplog.messages
    assert "`audio.channel`" in cancelling and cancelling.endswith("opposed (list.csv:2)")
    assert "starts late" in late
    assert size.startswith("Split dev accepted 2 of its utterances with a header")


def test_other_programs_are_not_sent_to_a_source_that_they_would_misread(decoded):
    rows = sorted(measured for measured, _ in read_index(decoded[0].record_path).accepted)
    assert [it.is_kept for it in rows] == [False, True, True, False, False]
    assert [it.is_kaldi_wav for it in rows] == [True, False, False, False, False]
    assert [it.instead_of_mix for it in rows] == [None, None, 0, None, None]


def test_a_row_without_quirks_is_stored_in_ten_fields(decoded):
    accepted, _ = json.loads(decoded[0].beside(INDEX_SUFFIX).read_text())
    assert [len(row) for row, _ in sorted(accepted)] == [10, 12, 12, 12, 12]


def test_the_loader_takes_one_channel_and_says_so_once(tmp_path, caplog):
    (tmp_path / "a.wav").write_bytes(OPPOSED)
    lines = (json.dumps({"key": k, "wav": f"{tmp_path}/a.wav", "txt": "a"}) + "\n" for k in "xy")
    (tmp_path / "data.list").write_text("".join(lines))
    config = {"features": None, "batch": {"size": 1}}
    for batch in SpeechLoader(tmp_path / "data.list", Characters(), config=config):
        np.testing.assert_array_equal(batch["pcm"][0], tones() / 32768)
    assert sum("`audio.channel`" in message for message in caplog.messages) == 1
