import json
import random

import pytest

from arkwright.audio.source import Span
from arkwright.errors import ArkwrightError


def test_wenet_osum_and_nemo_lines(write, read):
    labels = {
        "task": "<S2TCHAT>",
        "lang": "中文",
        "speaker": "李 四",
        "emotion": "x",
        "gender": "f",
    }
    extra = {"duration": 3, "speech_token": [12, 4000], "style": "朗读"}
    lines = [
        {"key": 7, "wav": "/a.wav", "txt": " Raw  text", "start": 0.5, "end": 2, "snr": 9.5},
        {"key": "o", "wav": "/o.wav", "txt": "你好", **labels, "extra": extra},
        {"audio_filepath": "wavs/n.wav", "text": "n", "duration": 2.0, "speaker": 5},
        {"audio_filepath": "wavs/n.wav", "text": "m", "duration": 0.2, "offset": 0.1},
    ]
    write({"data.list": lines})
    found = read("jsonl", ".").entries
    assert [(u.key, u.text, u.speaker, u.span, u.fields) for u in found] == [
        ("7", " Raw  text", None, Span(0.5, 2), {"snr": 9.5}),
        (
            "o",
            "你好",
            "李_四",
            Span(),
            labels | {"extra": {"style": "朗读"}, "speech_token": [12, 4000]},
        ),
        ("5-wavs-n", "n", "5", Span(), {"speaker": "5"}),
        ("wavs-n-00000100-00000300", "m", None, Span(0.1, 0.3), None),
    ]


@pytest.mark.parametrize("tokens", [[1, 4000], "1 4000", "[1, 4000]", [1.0, "4000"]])
def test_forms_of_speech_tokens(tokens, write, read):
    write({"l": [{"key": "a", "wav": "/a", "speech_token": tokens}]})
    assert read("jsonl", "l").entries[0].fields == {"speech_token": [1, 4000]}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        *(({"speech_token": bad}, "bad_entry") for bad in ([-1], [1.5], [True], [[1]], "x", 3)),
        ({"txt": 1.5}, "bad_entry"),
        ({"key": "a b"}, "bad_entry"),
        ({"key": "a\u2028"}, "bad_entry"),
        ({"extra": [1]}, "bad_entry"),
        ({"lang": False}, "bad_entry"),
        ({"txt": " "}, "no_transcript"),
        ({"start": float("nan"), "end": 2}, "bad_segment"),
        ({"start": -1, "end": 2}, "bad_segment"),
    ],
)
def test_a_faulty_line_is_rejected_alone(change, reason, write, read):
    good = {"key": "good", "wav": "/a.wav", "txt": "x"}
    write({"l": [good | {"key": "bad"} | change, good]})
    result = read("jsonl", "l")
    assert list(result.utterances) == ["good"]
    assert [(r.reason, r.source) for r in result.rejects.values()] == [(reason, "l:1")]


def test_a_displaced_field_cannot_overwrite_the_transcript(write, read):
    write({"l": [{"key": "a", "wav": "/a.wav", "txt": "old", "fixed": "new"}]})
    [utterance] = read("jsonl", "l", columns={"text": "fixed"}).entries
    assert (utterance.text, utterance.fields) == ("new", {"extra": {"txt": "old"}})


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('[\n{"wav": "a"},\n{"wav": "b"', {}, "l#2: cannot read this entry"),
        ('[{"wav": "a"}, {"wav": "b" "c"}]', {}, "l#2: cannot read this entry"),
        ('{\n"a": {"wav": "a"},\n"a": {"wav": "b"}}', {}, "l#2: the key 'a' is already used"),
        ('[{"wav": "a", "x": ' + "[" * 99 + "]" * 99 + "}]", {}, "l#1: .*limit of 64 levels"),
        ('[{"wav": "a", "txt": "\\ud83d\\ude00 \\ud800"}]', {}, "ud800 is half a character"),
        ('// note\n[\n{"wav": "a"}\n]', {}, "l#1: cannot read this entry: .*// note"),
        ([{"clip": "a.wav"}], {}, "which of 'clip' is the audio"),
        ([{"wav": "a.wav", "said": "good day"}], {}, "'said'.*transcripts: false"),
        ([{"wav": "a.wav"}], {"columns": {"text": "said"}}, "'said' as the text"),
        ([{"wav": "a.wav"}, {"wav": "a.flac"}], {}, "l:2: the key 'a' is already used at l:1"),
        ("\n", {}, "no entries"),
    ],
)
def test_faults_of_the_whole_file(content, options, message, write, read):
    write({"l": content})
    with pytest.raises(ArkwrightError, match=message):
        read("jsonl", "l", **options)


@pytest.mark.parametrize("format", ["jsonl", "lhotse"])
def test_any_values_give_one_entry_for_each_line(format, write, read):
    rng = random.Random(0)
    junk = [None, True, -1, 1.5, 10**400, "", " ", "x y", "1,5", "\0", [], [[]], [0], {}, {"a": 1}]
    recording = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "/a.wav"}]}
    good = {"text": "x", "start": 0, "duration": 1, "channel": 0, "speaker": "s", "gender": "f"}
    if format == "jsonl":
        good |= {"wav": "/a.wav", "end": 1, "extra": {}, "speech_token": [1]}
    else:
        good |= {"recording_id": "r", "custom": {}}
    lines = [
        good | {"id": f"k{n}"} | {name: rng.choice(junk) for name in rng.sample(list(good), 2)}
        for n in range(1500)
    ]
    write({"recordings.jsonl": [recording], "supervisions.jsonl": lines})
    result = read(format, "supervisions.jsonl")
    assert [entry.key for entry in result.entries] == [line["id"] for line in lines]
    assert result.utterances and result.rejects


RECORDS = {"a": {"wav": "/a.wav", "wrd": "één"}, "b": {"wav": "/b.wav", "wrd": "two"}}
LISTED = [{"id": key} | record for key, record in RECORDS.items()]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("document", [RECORDS, LISTED, {"data": LISTED}])
def test_a_file_that_is_one_json_value(document, indent, write, read):
    write({"l.json": json.dumps(document, indent=indent).encode("utf-16")})
    assert read("jsonl", ".").texts == {"a": "één", "b": "two"}


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ([{"key": "a", "source": "/a.wav", "target": "x"}], None),
        ([{"audio": {"path": "/a.wav", "sampling_rate": 8000}, "text": "x"}], None),
        ([{"meta": {"n": 1}, "audio": ["/a.wav"], "text": "x"}], None),
        ([{"in": {"clip": "/a.wav"}, "n": 1, "text": "x"}], {"audio": "in.clip"}),
        ('{\n  "wav": "/a.wav",\n  "txt": "x"\n}\n', None),
    ],
)
def test_other_toolkits_lines(content, columns, write, read):
    write({"l": content})
    result = read("jsonl", "l", columns=columns)
    assert (result.paths, result.texts) == ({"a": "/a.wav"}, {"a": "x"})
