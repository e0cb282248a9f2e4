import os

import pytest

from arkwright.errors import ArkwrightError
from arkwright.speech.plan.respelling import respell

LIST = "recipe/data/train/list.jsonl"


def listing(*paths):
    return {LIST: [{"key": str(number), "wav": path} for number, path in enumerate(paths)]}


@pytest.mark.parametrize("base", ["", "recipe/", "recipe/data/train/"])
@pytest.mark.parametrize("written", ["a.wav", "./wavs/a.wav", "wavs\\s\\a.wav"])
def test_found_from_any_base(base, written, write, read):
    path = os.path.normpath(base + written.replace("\\", "/"))
    write(listing(written) | {path: ""})
    assert read("jsonl", LIST).paths == {"0": path}


@pytest.mark.parametrize("folder", ["", "wavs/", "wavs/s/"])
def test_one_ambiguous_path_among_many_is_found(folder, write, read):
    a, b, c = (f"{folder}{name}.wav" for name in "abc")
    write(listing(a, b, c) | {a: "", "recipe/" + b: "", c: ""})
    assert list(read("jsonl", LIST).paths.values()) == [a, "recipe/" + b, c]
    write({"recipe/" + c: ""})
    with pytest.raises(ArkwrightError, match=f"{LIST}:3: .*ambiguous.*`audio_root`"):
        read("jsonl", LIST)
    assert read("jsonl", LIST, audio_root="recipe").paths["2"] == "recipe/" + c


def test_one_file_by_two_names_is_not_ambiguous(write, read):
    write(listing("wavs/a.wav") | {"wavs/a.wav": ""})
    os.symlink("../wavs", "recipe/wavs")
    assert read("jsonl", LIST).paths == {"0": "wavs/a.wav"}


def test_a_missing_folder_is_watched_wherever_it_may_appear(write, read):
    write(listing("wavs/a.wav"))
    result = read("jsonl", LIST)
    assert result.paths == {"0": "recipe/data/train/wavs/a.wav"}
    assert {"wavs", "recipe/wavs", "recipe/data/train/wavs"} <= result.watched


def test_what_is_not_a_local_file(write, read):
    write(listing("file:///a%20b.wav", "s3://bucket/a.wav", "cat a.wav |", "a\0.wav", ""))
    result = read("jsonl", LIST)
    assert result.paths == {"0": "/a b.wav"}
    assert list(result.reasons.values()) == ["bad_entry"] * 3 + ["no_audio"]


@pytest.mark.parametrize(
    ("written", "root"),
    [
        ("$data_root/wavs/a.wav", "recipe"),
        ("{data_root}/wavs/a.wav", None),
        ("${DATA_DIR}\\wavs\\a.wav", None),
        ("D:\\corpus\\wavs\\a.wav", None),
        ("/no/such/corpus/wavs/a.wav", "recipe"),
    ],
)
def test_another_root(written, root, write, read):
    write(listing(written) | {"recipe/wavs/a.wav": ""})
    assert read("jsonl", LIST, audio_root=root).paths == {"0": "recipe/wavs/a.wav"}


def second_look(result):
    """The paths that the plan finds for missing files, its rejects, and what it watches."""
    listed, rejects, watched = {u.audio: [u] for u in result.entries}, [], set()
    lost = {audio: rows for audio, rows in listed.items() if not os.path.exists(audio.location)}
    found = respell(lost, lambda audio: listed.get(audio, []), rejects, watched.add)
    return [utterance.audio.location for utterance in found], rejects, watched


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("wavs/caf\xe9.wav", "recipe/wavs/cafe\u0301.wav"),
        ("./wavs\\a.wav", "recipe/wavs/a.wav"),
        ("WAVS/s/a.wav", "recipe/wavs/S/A.WAV"),
        ("a", "recipe/a.flac"),
    ],
)
def test_another_spelling(written, path, write, read):
    write(listing(written) | {path: ""})
    assert second_look(read("jsonl", LIST))[:2] == ([path], [])


def test_a_spelling_that_fits_two_files_or_another_entry(write, read):
    write(dict.fromkeys(["w/Ab.wav", "w/aB.wav", "w/C.wav"], ""))
    write({"t": "wav,text\nw/ab.wav,x\nw/c.wav,y\nw/C.wav,z"})
    found, rejects, watched = second_look(read("table", "t"))
    assert (found, watched) == ([], {"w/"})
    near = [it.detail.partition("alike: ")[2] for it in rejects]
    assert near == ["w/Ab.wav and w/aB.wav", "w/C.wav"]
