"""Pairing recordings with annotation files, keys, and what `init` proposes."""

import json
from pathlib import Path

import pytest
from praatio import textgrid
from workflow_support import noise, write_wav

from arkwright.corpora.detect import survey
from arkwright.errors import ArkwrightError


def srt(*cues):
    times = "00:00:{:06.3f} --> 00:00:{:06.3f}\n{}\n\n"
    return "".join(times.format(*cue) for cue in cues or [(1, 2, "hi")])


def save_grid(path, **tiers):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 9))
    grid.save(path, "long_textgrid", includeBlankSpaces=True)


@pytest.mark.parametrize(
    ("audio", "cues", "path", "options"),
    [
        ("d/talk.mkv", "d/talk.en.srt", "d", {}),
        ("d/talk.mp4", "d/Talk.mp4.pt-BR.SRT", "d", {}),
        ("d/talk.mp3", "d/talk.mp3.words.srt", "d", {}),
        ("d/v1.2 [x].wav", "d/v1.2 [x].srt", "d", {}),
        ("d/cafe\u0301.wav", "d/café.srt", "d", {}),
        ("d/audio/a/talk.wav", "d/subs/a/talk.srt", "d", {}),
        ("d/audio/talk.wav", "d/subs/talk.srt", "d/audio", {}),
        ("d/audio/talk.wav", "d/subs/talk.srt", "d/subs/talk.srt", {}),
        ("far/talk.wav", "d/talk.srt", "d", {"audio_root": "far"}),
        ("d/talk.wav", "d/talk_fixed.srt", "d", {"suffix": "_fixed.srt"}),
    ],
)
def test_layouts(write, read, audio, cues, path, options):
    write({audio: b"", cues: srt()})
    result = read("timed", path, **options)
    assert list(result.paths.values()) == [audio] and not result.rejects
    assert cues in result.watched


def test_namesakes_in_other_folders_are_not_confused(write, read):
    write({f"d/wav/{it}/1.wav": b"" for it in "ab"})
    write({f"d/srt/{it}/1.srt": srt((1, 2, it)) for it in "ab"})
    said = read("timed", "d", speaker_from="parent").utterances.values()
    assert [(it.text, it.speaker) for it in said] == [("a", "a"), ("b", "b")]
    write({"e/a/1.wav": b"", "e/a/2.wav": b"", "e/a/2.srt": srt(), "e/b/1.srt": srt()})
    write({"e/b/3.wav": b"", "e/b/3.srt": "not subtitles", "e/b/3.info.json": "{}"})
    assert read("timed", "e").reasons == {
        "a-1": "no_transcript",
        "b-1.srt-00001000-00002000": "no_audio",
        "b-3": "bad_entry",
    }


def test_several_files_are_an_error_that_lists_them(write, read):
    write({"d/a.wav": b"", "d/a.en.srt": srt(), "d/a.de.srt": srt((1, 2, "hallo"))})
    write({"d/b.wav": b"", "d/b.en.srt": srt()})
    with pytest.raises(ArkwrightError, match=r"2 annotation files: d/a.de.srt, d/a.en.srt.*suffix"):
        read("timed", "d")
    said = read("timed", "d", suffix=["de.srt", "en.srt"]).utterances.values()
    assert [(it.text, it.fields["lang"]) for it in said] == [("hallo", "de"), ("hi", "en")]
    assert read("timed", "d", suffix="de.srt").reasons == {"b": "no_transcript"}


def test_tiers_are_speakers_and_their_overlap_is_marked(write, read):
    write({"d/a.wav": b""})
    save_grid("d/a.TextGrid", Ann=[(0, 2, "one"), (4, 5, "three")], Bob=[(1, 3, "two")])
    with pytest.raises(ArkwrightError, match="2 tiers with text: 'Ann', 'Bob'"):
        read("timed", "d")
    said = read("timed", "d", tier="*", join_seconds=9, join_gap=5).utterances
    assert {key: it.fields["overlap"] for key, it in said.items()} == {
        "Ann-a-00000000-00002000": True,
        "Bob-a-00001000-00003000": True,
        "Ann-a-00004000-00005000": False,
    }


def test_keys_outlast_edits_and_padding(write, read):
    write({"d/a.wav": b"", "d/a.srt": srt((1, 2, "one"), (5, 6, "top"), (5, 6, "bottom"))})
    before = read("timed", "d").texts
    assert len(before) == 3 and before["a-00001000-00002000"] == "one"
    write({"d/0.wav": b"", "d/0.srt": srt()})
    write({"d/a.srt": srt((5, 6, "bottom"), (0, 1, "new"), (1, 2, "fixed"), (5, 6, "top"))})
    after = read("timed", "d", pad_seconds=0.3).texts
    assert after.items() >= (before | {"a-00001000-00002000": "fixed"}).items()


@pytest.mark.parametrize(
    ("cues", "ends"),
    [
        ([(1, 3.9, "padded")], [None]),
        ([(1, 6, "lingers")], [None]),
        ([(1, 9, "is cut off")], [9]),
        ([(1, 3.9, "has more after it"), (7, 8, "more")], [3.9, 8.3]),
    ],
)
def test_only_a_loose_last_end_is_taken_back(write, read, cues, ends):
    write({"d/a.srt": srt(*cues)})
    write_wav(Path("d/a.wav"), noise(0, 4))
    assert [it.span.end for it in read("timed", "d", pad_seconds=0.3).entries] == ends


WHISPER = json.dumps({"segments": [{"start": 0, "end": 1, "text": "hi"}]})
STM = "{} 1 ann 1 2 hi\n".format


@pytest.mark.parametrize(
    ("files", "path", "expected"),
    [
        ({"a.mp4": "", "a.en.srt": srt()}, "", {"train": {"path": "d"}}),
        ({"a.mp4": "", "a.srt": srt(), "b.wav": ""}, "a.srt", {"train": {"path": "d/a.srt"}}),
        ({"a.mp4": "", "a.srt": srt()}, "a.mp4", {"train": {"path": "d/a.mp4"}}),
        (
            {"a.mp3": "", "a.srt": srt(), "a.json": WHISPER, "a.txt": "hi"},
            "",
            {"train": {"path": "d", "suffix": ["json", "srt"]}},
        ),
        (
            {"a.wav": "", "all.ctm": "a 1 0 1 hi\n"},
            "",
            {"train": {"path": "d", "join_seconds": 15}},
        ),
        (
            {"train/a.wav": "", "train/a.srt": srt(), "wav/test/b.wav": "", "s/test/b.srt": srt()},
            "",
            {
                "train": {"path": "d/train"},
                "test": {"path": "d/s/test", "audio_root": "d/wav/test"},
            },
        ),
        (
            {"x/a.wav": "", "x/b.wav": "", "train.stm": STM("a"), "dev.stm": STM("b")},
            "",
            {it: {"path": f"d/{it}.stm", "audio_root": "d"} for it in ("train", "dev")},
        ),
    ],
)
def test_init_proposes_sources_that_read(write, read, files, path, expected):
    write({f"d/{name}": content for name, content in files.items()})
    found = survey(f"d/{path}")
    sources = {name: split["sources"] for name, split in found.splits.items()}
    assert sources == {name: [{"format": "timed"} | it] for name, it in expected.items()}
    assert not found.passed_over
    for (source,) in sources.values():
        assert [it.text for it in read(**source).entries] == ["hi"]


def test_init_leaves_real_choices_to_the_user(write):
    write({"d/a.wav": b"", "d/b.wav": b"", "d/a.en.srt": srt(), "d/a.de.srt": srt()})
    found = survey("d")
    assert found.splits["train"]["sources"] == [{"format": "timed", "path": "d"}]
    assert "rejected: 1." in found.notes[0] and "(de.srt, en.srt). Choose" in found.notes[1]
    write({"e/a.wav": b""})
    save_grid("e/a.TextGrid", Ann=[(0, 1, "hi")], notes=[(0, 1, "loud")])
    assert "'Ann', 'notes'. Choose with `tier`" in survey("e").notes[0]


def test_init_on_an_aligners_output(write):
    write({"d/a.wav": b""})
    save_grid("d/a.TextGrid", words=[(0, 1, "hi")], phones=[(0, 1, "HH")])
    (source,) = survey("d").splits["train"]["sources"]
    assert (source["tier"], source["join_seconds"]) == ("*words", 15)
    write({"d/a.lab": "Hi!"})
    assert survey("d").splits["train"]["sources"][0]["format"] == "folder"


def test_init_on_tedlium(write, read):
    parts = {"data": "Al_2009", "legacy/dev": "Bo_2010X", "speaker-adaptation/dev": "Cy_2011"}
    for part, talk in parts.items():
        write({f"d/{part}/stm/{talk}.stm": STM(talk), f"d/{part}/sph/{talk}.sph": b""})
    Path("d/legacy/train").mkdir()
    for name in ("stm", "sph"):
        Path(f"d/legacy/train/{name}").symlink_to(f"../../data/{name}")
    found = survey("d")
    assert found.splits == {
        it: {"sources": [{"format": "tedlium", "path": f"d/legacy/{it}"}]}
        for it in ("train", "dev")
    }
    assert found.passed_over[0] == "speaker-adaptation/dev (in the tedlium format)"
    assert read("tedlium", "d/legacy/dev").texts == {"ann-Bo_2010X-00001000-00002000": "hi"}
