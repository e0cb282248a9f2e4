import random

import pytest

from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.utterance import Utterance
from arkwright.errors import ArkwrightError


def test_data_directory(write, read):
    write(
        {
            "data/train/wav.scp": "b /my audio/b.wav\na /x.ark:17\nc /c.wav\nd /d.wav\ne\n",
            "data/train/text": "a 007\nb  NA\nd\nghost boo\n",
            "data/train/utt2spk": "a ann\nb bob\nshade bob\n",
            "data/train/spk2gender": "ann f\n",
            "data/train/utt2lang": "a no\n",
        }
    )
    result = read("kaldi", "data")
    fields = {"lang": "no", "gender": "f"}
    assert list(result.utterances.values()) == [
        Utterance("b", AudioSource("/my audio/b.wav"), "NA", "bob", "data/train/wav.scp:1"),
        Utterance(
            "a", AudioSource("/x.ark", 17), "007", "ann", "data/train/wav.scp:2", Span(), fields
        ),
    ]
    assert result.reasons == {
        **dict.fromkeys(["c", "d"], "no_transcript"),
        **dict.fromkeys(["e", "ghost", "shade"], "no_audio"),
    }
    assert result.rejects["ghost"].source == "data/train/text:4"
    assert {"data", "data/train/text", "data/train/segments"} <= result.watched


def test_segments(write, read):
    lines = ["a r 0.5 -1", "b r 1,5 2,25 1", "c r 3 2", "d r x 2", "e r 1", "f q 0 1", "g r 0 1 L"]
    write({"wav.scp": "r /r.wav\nidle /i.wav\n", "segments": "\n".join(lines), "spk2utt": "s a b"})
    result = read("kaldi", ".")
    assert [(u.span, u.speaker, u.text) for u in result.utterances.values()] == [
        (Span(0.5, None), "s", None),
        (Span(1.5, 2.25, 1), "s", None),
    ]
    assert result.reasons == {
        **dict.fromkeys("cde", "bad_segment"),
        "f": "no_audio",
        "g": "bad_channel",
        "idle": "no_transcript",
    }


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("1,250", 1.25), ("1,204.5", 1204.5), ("1.204,5", 1204.5), ("1:02:03,5", 3723.5), ("2e1", 20)],
)
def test_spellings_of_a_time(written, seconds, write, read):
    write({"wav.scp": "r /r.wav", "segments": f"a r 0 {written}"})
    assert read("kaldi", ".").utterances["a"].span.end == seconds


def test_a_comma_among_decimal_points_is_ambiguous(write, read):
    write({"d/wav.scp": "r /r.wav", "d/segments": "a r 0 1,250\nb r 0.5 2"})
    with pytest.raises(ArkwrightError, match="d/segments:1: the time '1,250' is ambiguous"):
        read("kaldi", "d")


def test_commands_need_consent(write, read):
    write({"d/wav.scp": "a flac -cds a.flac |\n"})
    with pytest.raises(ArkwrightError, match=r"d/wav.scp:1: .*allow_pipes: true"):
        read("kaldi", "d")
    audio = read("kaldi", "d", allow_pipes=True).utterances["a"].audio
    assert audio == AudioSource("flac -cds a.flac", is_command=True)


@pytest.mark.parametrize("name", ["wav.scp", "text", "utt2spk"])
def test_a_repeated_key_names_both_lines(name, write, read):
    write({"d/wav.scp": "a /a.wav\n"} | {f"d/{name}": "a x\nb y\na z\n"})
    with pytest.raises(ArkwrightError, match=f"d/{name}:3: .*'a'.* d/{name}:1"):
        read("kaldi", "d")


def test_transcripts_setting(write, read):
    write({"d/wav.scp": "a /a.wav\n", "e/wav.scp": "a /a.wav\n", "e/text": "other hello\n"})
    assert read("kaldi", "d").texts == {"a": None}
    assert read("kaldi", "d", transcripts=True).reasons == {"a": "no_transcript"}
    assert read("kaldi", "e").reasons == {"a": "no_transcript", "other": "no_audio"}
    assert read("kaldi", "e", transcripts=False).texts == {"a": None}


def test_prefixes_and_constants(write, read):
    write({"d/wav.scp": "1 /1.wav\n2 /2.wav\nann-3 /3.wav", "d/utt2spk": "1 ann\nann-3 ann"})
    assert list(read("kaldi", "d", speaker_prefix=True).utterances) == ["ann-1", "2", "ann-3"]
    options = {"speaker": "No One", "lang": "en", "fields": {"set": 1}}
    result = read("kaldi", "d", prefix="x_", speaker_prefix=True, **options)
    assert {key: u.fields for key, u in result.utterances.items()} == {
        "ann-x_1": {"lang": "en", "set": 1},
        "No_One-x_2": {"lang": "en", "set": 1, "speaker": "No One"},
        "ann-x_ann-3": {"lang": "en", "set": 1},
    }


@pytest.mark.parametrize("seed", range(10))
def test_every_key_is_accounted_for_once(seed, write, read):
    rng = random.Random(seed)
    keys = [f"k{number}" for number in range(60)]
    audio, text, speakers = (rng.sample(keys, 40) for _ in range(3))
    tables = {"wav.scp": audio, "text": text, "utt2spk": speakers}
    write({name: "".join(f"{k} /{k}\n" for k in listed) for name, listed in tables.items()})
    result = read("kaldi", ".")
    assert sorted(entry.key for entry in result.entries) == sorted({*audio, *text, *speakers})
    assert result.texts == {key: f"/{key}" for key in {*audio} & {*text}}


@pytest.mark.parametrize("speakers", ["k ann\nk bob\n", "k ann\n"])
def test_a_repeated_key_does_not_pass_under_two_speakers(speakers, write, read):
    write({"d/wav.scp": "k /1.wav\nk /2.wav\n", "d/text": "k one\nk two\n", "d/utt2spk": speakers})
    with pytest.raises(ArkwrightError, match="d/text:2: the key 'k' is already used at d/text:1"):
        read("kaldi", "d", speaker_prefix=True)
