"""The jobs between a source's two plans, through the library."""

import json
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import soundfile
from workflow_support import noise, write_wav

from arkwright.audio.decode import AudioError
from arkwright.audio.source import AudioSource, Span
from arkwright.audio.stretches import map_stretches
from arkwright.config import Config
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.segmenting import SegmentOptions
from arkwright.errors import ArkwrightError
from arkwright.manifest.heard import HEARD, at_speeds
from arkwright.reasons import Reason
from arkwright.recognition.words import Word
from arkwright.speech.heard.batches import BatchSettings, plan_survey
from arkwright.speech.heard.files import Recipe, Stretch, Surveyed, read_batches
from arkwright.speech.heard.listen import Ear, listen
from arkwright.speech.heard.rows import Row, write_chunk
from arkwright.speech.heard.survey import survey
from arkwright.speech.heard.tasks import Model, TaskSettings, plan_recognition, read_schedule
from arkwright.speech.heard.track import Dropped, Sound, fates
from arkwright.speech.plan.files import AudioEntry, Decoding, Labels, Plan
from arkwright.store.file_states import file_state
from arkwright.store.job import Job, Order
from arkwright.text.options import TextOptions

RATE = 1000
DECODING = Decoding(16000, "mix", [1.0], 400, 20, 0)
VOICE, TRANSCRIPT = {"segment": {"by": "voice"}}, {"segment": {"by": "transcript"}}


def recipe(by=None, transcribe=False):
    segment = by and SegmentOptions(by=by, max_seconds=6)
    return Recipe(segment, transcribe, False, TextOptions(), {}, 100)


def row(path="a.wav", text=None, span=Span()):  # noqa: B008
    entry = AudioEntry("a", AudioSource(str(path)), span)
    return Row(entry, Labels(None, text, None), "list:1", file_state(str(path)))


@pytest.mark.parametrize("name", ["a.wav", "a.ogg"])
@pytest.mark.parametrize("seconds", [310, 310.001, 609.8, 610.3])
def test_stretches_overlap_and_reach_the_end(tmp_path, name, seconds):
    with soundfile.SoundFile(tmp_path / name, "w", RATE, 1) as file:
        file.write(noise(0, seconds, RATE))
    found = map_stretches(lambda it: len(it.samples), AudioSource(str(tmp_path / name)), 0, True)
    spans = [(round(span.start * RATE), round(span.start * RATE) + size) for span, size in found]
    assert (spans[0][0], spans[-1][1]) == (0, round(seconds * RATE))
    assert all(one[1] - other[0] == 10 * RATE for one, other in pairwise(spans))
    assert all(end - start <= 310 * RATE for start, end in spans)


def test_a_long_recording_that_is_cut_short_is_an_error(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", noise(0, 700, RATE), RATE)
    path.write_bytes(path.read_bytes()[:700_000])
    with pytest.raises(AudioError):
        map_stretches(len, AudioSource(str(path)), "mix", True)


def test_only_stretches_with_a_usable_entry_are_heard():
    found = Surveyed([Stretch(Span(at), 310, str(at)) for at in (0, 300, 600)], 1)

    def needed(*spans):
        return [it.samples_hash for it in found.needed(spans, recipe(), DECODING)]

    assert needed(Span(305, 308)) == ["0", "300"] and needed(Span(900)) == ["600"]
    unusable = {Span(): "too_long", Span(905, 912): "bad_segment", Span(5, 5): "bad_segment"}
    assert not needed(*unusable)
    assert {it: found.why_unusable(it, 20)[0] for it in unusable} == unusable


class Store:
    """The jobs up to the model's, for one recording."""

    def __init__(self, folder, seconds, options=VOICE, text=None):
        self.root, self.heard = folder / "results", []
        write_wav(folder / "a.wav", noise(0, seconds, RATE), RATE)
        source = SourceOptions.parse({"format": "folder", "path": "."} | options)
        job = self.job("batches.json", BatchSettings(source, 100, 1))
        chunk = write_chunk(job, DECODING, [row(folder / "a.wav", text)])
        job.write(first := self.root / "first", json.dumps({"train": Plan(1, [1], [chunk], [])}))
        plan_survey(job, first, self.root / "batches")
        [batch] = read_batches(self.root / "batches")["train"]
        survey(job := self.job(f"store/survey/{batch.tracks}.record"), batch.tracks)
        job.save_record()

    def job(self, record, settings=None):
        places = str(self.root), str(self.root / record)
        return Job(Order("step", "stage", *places, {"recipe": {}}, {}, {}, {}, {}), settings)

    def tasks(self, seconds):
        models = {"find_voice": Model("model", "store/heard/{task}.record", seconds)}
        settings = TaskSettings(recipe("voice"), models, None, "store/survey/{tracks}.record")
        plan_recognition(self.job("tasks.json", settings), self.root / "batches", self.root / "to")
        [records] = read_schedule(self.root / "to").waits_for.values()
        return records

    def listen(self, record, killed_after=None):
        def hear(clips):
            if len(self.heard) == killed_after:
                raise KeyboardInterrupt
            self.heard += [clip.tobytes() for clip in clips]
            return [[]] * len(clips)

        job = self.job(record)
        listen(job, job.record_path.stem, Ear(list, hear, 60, {}))
        job.save_record()
        return job.record.facts["audio_seconds"]


def test_a_long_recording_spreads_over_jobs_and_a_kill_loses_nothing_heard(tmp_path):
    store = Store(tmp_path, 1000)
    [whole] = store.tasks(2000)
    with pytest.raises(KeyboardInterrupt):
        store.listen(whole, killed_after=2)
    [journal] = (store.root / "store/heard").iterdir()
    journal.write_bytes(journal.read_bytes() + b"model-0 half a li")
    halves = store.tasks(600)
    assert len(halves) == 2
    assert sorted(map(store.listen, halves)) == [0, 410]
    assert len(store.heard) == len(set(store.heard)) == 4
    assert store.tasks(600) == []
    journal.unlink()
    lines = (store.root / halves[0]).with_suffix(".heard")
    lines.write_bytes(lines.read_bytes().replace(b"[]", b"{}", 1))
    [damaged] = store.tasks(600)
    store.listen(damaged)
    assert len(store.heard) == 5


def test_a_recording_that_changes_before_it_is_heard_is_not_cached(tmp_path):
    store = Store(tmp_path, 3)
    [task] = store.tasks(600)
    write_wav(tmp_path / "a.wav", noise(1, 4, RATE), RATE)
    with pytest.raises(ArkwrightError, match="has changed since the run began"):
        store.listen(task)
    assert not store.heard


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [(VOICE, "words", "would discard"), ({"check": True}, None, "no transcripts were read")],
)
def test_text_that_would_be_lost_or_is_lacking_stops_the_run(tmp_path, options, text, message):
    with pytest.raises(ArkwrightError, match=message):
        Store(tmp_path, 1, options, text)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("how", [("transcript",), ("voice",), ("voice", True)])
def test_pieces_and_rejects_cover_an_entry_under_keys_of_their_own(seed, how):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.choice([0.0004, 0.05, 0.3, 2.5], 300, p=[0.1, 0.3, 0.55, 0.05]))
    spans = times.reshape(-1, 2).tolist()
    words = [Word("".join(random.choice([*"abcdefgh"], 5)), *span) for span in spans]
    text = " ".join(it.text for it in words[:40] + words[60:]) if "transcript" in how else None
    start, end = random.uniform(0, 5), times[-1] - random.uniform(0, 5)
    sound = Sound(times[-1], words, spans)
    found = list(fates(row(text=text), sound, start, end, recipe(*how)))
    keys = [it.key if isinstance(it, Dropped) else it.entry.key for it in found]
    placed = (it.why[:2] if isinstance(it, Dropped) else it.entry.span[:2] for it in found)
    starts, ends = zip(*sorted(it for it in placed if it[0] is not None), strict=True)
    assert [*starts, end] == [start, *ends] and len(set(keys)) == len(keys)
    kept = [it for it in found if isinstance(it, Row)]
    assert kept
    for it in kept:
        first, last, _ = it.entry.span
        assert all(
            0 <= w.start <= w.end <= last - first + 0.002 for w in (it.heard or {}).get("words", [])
        )


def test_a_clip_is_transcribed_whole_or_rejected_under_its_key():
    words, how = [Word("yes", 0.2, 0.6)], recipe(transcribe=True)
    [kept] = fates(row(), Sound(1, words, [(0.1, 0.7)]), 0, 1, how)
    assert (kept.entry, kept.labels.text) == (row().entry, "yes")
    [dropped] = fates(row(), Sound(1, words, []), 0, 1, how)
    assert (dropped.key, dropped.why.reason) == ("a", Reason.INVENTED_TEXT)


def test_check_rejects_a_script_that_the_model_lacks():
    sound = Sound(1, [Word("DA", 0.2, 0.6)], alphabet=["A", "D"])
    [dropped] = fates(row(text="да"), sound, 0, 1, recipe())
    assert dropped.why.reason == Reason.WRONG_TRANSCRIPT and "д а" in dropped.why.detail
    [kept] = fates(row(text="Dé"), sound, 0, 1, recipe())
    assert kept.heard["asr_cer"] == 0.5


def test_word_times_follow_each_rows_speed():
    rows = [{"words": it} for it in ([Word("a", 1, 2)], None, [], [Word("b", 1, 3)] * 2)]
    words = pa.Table.from_pylist(rows, HEARD)["words"]
    timed = at_speeds(words, np.array([0.5, 1, 1, 2])).to_pylist()
    assert [it and [word["end"] for word in it] for it in timed] == [[4], None, [], [1.5, 1.5]]
    assert len(at_speeds(words[:0], np.array([]))) == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"check": True, "transcribe": True}, "with itself"),
        (TRANSCRIPT | {"transcribe": True}, "audio without text"),
        (VOICE | {"check": True}, "no text to `check`"),
        (VOICE | {"transcripts": True}, "would discard"),
        (VOICE | {"format": "timed"}, "cut by its cues"),
        (TRANSCRIPT | {"transcripts": False}, "leaves no text"),
        ({"format": "timed", "segment": {"by": "transcript", "max_seconds": 9}}, "join_seconds"),
        ({"segment": {"by": "voice", "max_seconds": 200}}, "filter.max_seconds"),
        ({"segment": {"by": "voice", "min_seconds": 30}}, "under max_seconds"),
    ],
)
def test_senseless_options_are_refused(source, message):
    splits = {"train": {"sources": [{"format": "folder", "path": "a"} | source]}}
    with pytest.raises(ArkwrightError, match=f"(?s)sources.0.*{message}"):
        Config.parse({"recogniser": {"model": "m"}, "splits": splits})


def test_only_cutting_by_voice_needs_no_recogniser():
    def parse(source):
        Config.parse({"splits": {"a": {"sources": [{"format": "folder", "path": "a"} | source]}}})

    parse(VOICE)
    for source in (TRANSCRIPT, {"check": True}, VOICE | {"transcribe": True}):
        with pytest.raises(ArkwrightError, match="needs a speech recogniser"):
            parse(source)
