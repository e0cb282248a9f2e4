import pytest

from arkwright.errors import ArkwrightError

TEXTS = {"a": "the first clip", "b": "and another"}


def corpus(line, folder="wavs/", header=""):
    rows = zip(TEXTS.items(), ("ann", "bob"), strict=True)
    lines = [line.format(id=key, text=text, name=name) for (key, text), name in rows]
    return {"c/metadata.csv": header + "\n".join(lines)} | {f"c/{folder}{k}.wav": "" for k in TEXTS}


@pytest.mark.parametrize("folder", ["wavs/", "wav/", ""])
@pytest.mark.parametrize(
    "written", ["{id}.wav", "./FOLDER{id}.wav", "FOLDER{id}", "DUMMY/{id}.wav"]
)
def test_ids_as_paths(folder, written, write, read):
    write(corpus(written.replace("FOLDER", folder) + "|{text}", folder))
    result = read("ljspeech", "c")
    assert (result.texts, result.rejects) == (TEXTS, {})
    assert result.paths["a"] == f"c/{folder}a.wav"


def test_paths_into_subfolders(write, read):
    write({"metadata.csv": "wavs\\x\\1.wav|one\ny/1|two", "wavs/x/1.wav": "", "wavs/y/1.wav": ""})
    assert read("ljspeech", ".").texts == {"x-1": "one", "y-1": "two"}


def test_an_id_does_not_take_the_clip_of_another(write, read):
    write({"metadata.csv": "a|x\nA|y\nb|z", "wavs/A.wav": "", "wavs/B.wav": ""})
    result = read("ljspeech", ".")
    assert (result.texts, result.reasons) == ({"A": "y", "b": "z"}, {"a": "no_audio"})


@pytest.mark.parametrize(
    ("line", "speaker", "is_said"),
    [
        ("{id}|{text}|2.50", None, True),
        ("{id}|{text}|{name}", None, True),
        ("{id}|{text}|Ann Lee", None, True),
        ("{id}|{name}|{text}", "ann", True),
        ("{id}|7|{text}", "7", True),
        ("{id}|2.50|{text}", None, True),
        ("{id}|{text}!|{text}", None, False),
    ],
)
def test_which_cell_is_the_transcript(line, speaker, is_said, write, read, caplog):
    write(corpus(line))
    result = read("ljspeech", "c")
    assert (result.texts, result.entries[0].speaker, bool(caplog.text)) == (TEXTS, speaker, is_said)


def test_cells_that_must_be_named(write, read):
    write(corpus("{id}|yes|{name}"))
    with pytest.raises(ArkwrightError, match=r"whether 'yes' or 'ann' .*`columns"):
        read("ljspeech", "c")
    named = read("ljspeech", "c", columns=["key", "text", "speaker"])
    write(corpus("{id}|yes|{name}", header="audio_file|text|speaker_name\n"))
    for result in (named, read("ljspeech", "c")):
        assert [(u.text, u.speaker) for u in result.entries] == [("yes", "ann"), ("yes", "bob")]
