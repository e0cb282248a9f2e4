import numpy as np
import pytest
import soundfile

from arkwright.audio.source import Span
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.shared_audio import check_shared_audio
from arkwright.errors import ArkwrightError

PARTS = [Span(0, 1.25), Span(1.25, 3)]


@pytest.fixture
def record(write):
    def record(name, seconds, rate=8000):
        soundfile.write(name, np.sin(np.arange(round(seconds * rate))) / 4, rate)

    record("talk.wav", 4)
    return record


def table(header, first, second):
    return {"t": f"id;wav;text;{header}\na;talk.wav;one;{first}\nb;talk.wav;two;{second}\n"}


def check(result, **options):
    """As the plan does, for rows that all name one recording."""
    source = SourceOptions(format="table", path="t", **options)
    check_shared_audio([result.entries], len(result.entries), source)


def spans(result):
    return [entry.span for entry in result.entries]


@pytest.mark.parametrize(
    ("header", "first", "second", "unit"),
    [
        *(
            (header, "0;1.25", "1.25;3", None)
            for header in ("start;stop", "seg_start;seg_end", "onset;offset", "tmin;tmax")
        ),
        ("startTimeMs;endTimeMs", "0;1250", "1250;3000", None),
        ("Offset (ms);Duration (ms)", "0;1250", "1250;1750", "samples"),
        ("start_sample;end_sample", "0;10000", "10000.0;24000", None),
        ("start;stop;duration", "0;10,000;1.25", "10 000;24000;1.75", "samples"),
        ("begin;end", "0;1250", "1250;0:03", "ms"),
    ],
)
def test_names_and_units(header, first, second, unit, record, write, read):
    write(table(header, first, second))
    result = read("table", "t", time_unit=unit)
    assert spans(result) == PARTS
    assert [entry.fields for entry in result.entries] == [None, None]


def test_samples_are_at_each_recordings_rate(record, write, read):
    record("fast.flac", 1, 48000)
    write({"wav.scp": "r talk.wav\nf fast.flac\ng gone.wav"})
    write({"segments": "a r 4000 -1 B\nb f 0 24000 a\nc g 0 1\nd r 0.5 9"})
    result = read("kaldi", ".", time_unit="samples")
    assert [u.span for u in result.utterances.values()] == [Span(0.5, None, 1), Span(0, 0.5, 0)]
    assert result.reasons == {"c": "missing_file", "d": "bad_segment"}
    assert {"talk.wav", "gone.wav"} <= result.watched


def test_a_forgotten_unit_is_named(record, write, read):
    write(table("start;stop", "0;10000", "10000;24000"))
    assert ["`time_unit" in it.detail for it in read("table", "t").entries] == [True, True]


@pytest.mark.parametrize("time", ["1,250", "1.250"])
def test_thousands_or_a_fraction_of_a_millisecond(time, write, read):
    write(table("start_ms;end_ms", f"0;{time}", f"{time};3000"))
    with pytest.raises(ArkwrightError, match=f"t:2: the time '{time}' ms is ambiguous"):
        read("table", "t")


def test_times_that_make_no_span_stay_fields(record, write, read):
    write({"notes": "wav,text,duration_ms,stop\ntalk.wav,x,1000,yes"})
    write({"clips": "wav,text,seg_start,seg_end\ntalk.wav,x,61.5,65.5"})
    [noted], [cut] = read("table", "notes").entries, read("table", "clips").entries
    assert (noted.span, noted.fields) == (Span(), {"duration_ms": "1000", "stop": "yes"})
    assert (cut.span, cut.fields) == (Span(), {"seg_start": "61.5", "seg_end": "65.5"})


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_a_nemo_duration_cuts_only_a_longer_recording(suffix, record, write, read, caplog):
    ends = {2.46: None, 2.4: None, 2: None, 9.0: None, 0: None, "?": None, 1.25: 1.25}
    for number in range(len(ends)):
        record(f"{number}.{suffix}", 2.456, 16000)
    lines = [{"audio_filepath": f"{n}.{suffix}", "duration": it} for n, it in enumerate(ends)]
    write({"nemo": lines, "wenet": [{"wav": "talk.wav", "duration": 1.25}]})
    assert spans(read("jsonl", "nemo")) == [Span(0, end) for end in ends.values()]
    assert "nemo:7" in caplog.text
    assert set(spans(read("jsonl", "nemo", columns={"duration": None}))) == {Span()}
    assert spans(read("jsonl", "wenet")) == [Span()]


@pytest.mark.parametrize(
    ("header", "likely"), [("von;bis", "'von', 'bis'"), ("start;bis", "'bis'")]
)
def test_unread_times_stop_the_run(header, likely, record, write, read):
    write(table(header, "0;1.25", "1.25;3"))
    with pytest.raises(ArkwrightError, match=f"t:3: .*{likely}: .*`columns.*`shared_audio: true`"):
        check(read("table", "t"))
    check(read("table", "t"), shared_audio=True)
    assert spans(read("table", "t", columns={"start": header[:-4], "end": "bis"})) == PARTS


def test_rows_without_keys_are_told_of_their_times(write, read):
    write({"t": "wav,text,von,bis\na.wav,x,0,1\na.wav,y,1,2"})
    with pytest.raises(ArkwrightError, match=r"already used .*'von', 'bis'"):
        read("table", "t")


def test_how_many_texts_one_recording_may_have(write, read, caplog):
    lines = [{"key": it, "wav": "/a.wav", "txt": it} for it in "abcdefghij"]
    write({"nine": lines[:9], "ten": lines, "tasks": [it | {"task": it["key"]} for it in lines]})
    check(read("jsonl", "tasks"))
    assert not caplog.text
    check(read("jsonl", "nine"))
    assert "shared_audio" in caplog.text
    with pytest.raises(ArkwrightError, match="10 rows give different texts"):
        check(read("jsonl", "ten"))


def test_times_inside_the_audio_field(record, write, read):
    brain = {"wav": {"file": "talk.wav", "start": 0, "stop": 10000}}
    write({"l": [brain, {"audio": {"path": "talk.wav", "start_time": 1.25, "end_time": 3}}]})
    assert spans(read("jsonl", "l")) == PARTS
