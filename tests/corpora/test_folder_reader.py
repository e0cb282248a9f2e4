"""What a tree of files gives, and what is said of the rest."""

import io
import wave

import pytest

from arkwright.cli.main import main
from arkwright.corpora import media
from arkwright.errors import ArkwrightError

CLIPS = {"cv/train.tsv": "client_id\tpath\tsentence\nab\t1.mp3\tHello\n", "cv/clips/1.mp3": ""}
VCTK = {
    "v/wav48_silence_trimmed/p7/p7_001_mic1.flac": "",
    "v/wav48_silence_trimmed/p7/p7_001_mic2.flac": "",
    "v/wav48_silence_trimmed/p7/p7_002_mic1.flac": "",
    "v/txt/p7/p7_001.txt": "Call Stella.\n",
    "v/txt/p7/p7_003.txt": "Lost.\n",
}


def wav():
    with wave.open(out := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(800))
    return out.getvalue()


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("0 46797 She had your suit.\n", "She had your suit."),
        ("0 900000 sil\n900000 4100000 good\n4100000 7000000 day\n", "good day"),
        ("0.000000\t1.250000\tgood day\n1.500000\t2.000000\t\n", "good day"),
        ("1914 1918 were the years", "1914 1918 were the years"),
        ("0 7 9", "0 7 9"),
        ("1 2 buckle my shoe\n3 4 shut the door", "1 2 buckle my shoe 3 4 shut the door"),
        ("1.5 2.5 metres", "1.5 2.5 metres"),
    ],
)
def test_times_are_no_part_of_a_transcript(written, text, write, read, caplog):
    write({"c/SA1.WAV": "", "c/SA1.TXT": written})
    assert read("folder", "c").texts == {"SA1": text}
    assert ("The numbers were left out" in caplog.text) == (not text[0].isdigit())


def test_numbers_that_few_transcripts_have_are_text(write, read, caplog):
    texts = {"a": "0 5000 is the range", "b": "good", "c": "day"}
    write({f"c/{key}.{end}": text for key, text in texts.items() for end in ("wav", "txt")})
    assert read("folder", "c").texts == texts
    assert "kept as text" in caplog.text


@pytest.mark.parametrize("path", ["v", "v/wav48_silence_trimmed", "v/wav48_silence_trimmed/p7"])
def test_transcripts_in_a_twin_tree(path, write, read):
    write(VCTK)
    result = read("folder", path)
    assert list(result.texts.values()) == ["Call Stella."] * 2
    assert sorted(result.reasons.values()) == ["no_audio", "no_transcript"]
    assert {"v/txt/p7", "v/txt/p7/p7_001.txt", "v/text"} <= result.watched


def test_a_part_of_a_corpus_has_no_twin(write, read, caplog):
    write({"c/dev/1.wav": "", "c/txt/1.txt": "of another part"})
    assert read("folder", "c/dev").texts == {"1": None}
    assert "may be in c/txt/1.txt" in caplog.text


@pytest.mark.parametrize("format", ["folder", "librispeech", "voxceleb"])
def test_media_is_taken_and_the_rest_is_counted(format, write, read, caplog):
    taken = {"c/a.wav": "", "c/b.MOV": "", "c/c.mkv": "", "c/d.rec": wav(), "c/e": wav()}
    left = {"c/a.avi": "", "c/a.wav.1": wav(), "c/f.pdf": "", "c/g.pdf": "", "c/h.rec": "text"}
    write(taken | left)
    result = read(format, "c")
    assert set(result.paths.values()) == taken.keys()
    assert "2 .pdf, 1 .avi, 1 .1, 1 .rec." in caplog.text
    assert result.watched & (taken | left).keys() == {"c/d.rec", "c/e", "c/h.rec"}


def test_a_suffix_that_never_decodes_is_given_up(write, read, monkeypatch):
    write({f"c/{number}.{end}": "" for number in range(50) for end in ("wav", "x.feat")})
    opened = []
    monkeypatch.setattr(media, "_holds_audio", opened.append)
    assert len(read("folder", "c").entries) == 50
    assert len(opened) == 20


@pytest.mark.parametrize("format", ["folder", "librispeech"])
@pytest.mark.parametrize("path", ["cv", "cv/clips"])
def test_audio_only_names_what_it_passed_over(format, path, write, read, caplog):
    write(CLIPS)
    assert list(read(format, path).texts.values()) == [None]
    assert "audio only" in caplog.text
    assert "`format: commonvoice` with `path: cv/train.tsv`" in caplog.text
    caplog.clear()
    read(format, path, transcripts=False)
    assert "audio only" not in caplog.text


def test_init_says_that_a_corpus_is_audio_only(write, capsys):
    write({"c/wavs/1.wav": "", "c/prompts.xml": "<p>Hello</p>"} | VCTK)
    assert main(["init", "one", "--from", "c"]) == 0
    said = capsys.readouterr().out
    assert "audio only" in said
    assert "c/prompts.xml" in said
    assert main(["init", "two", "--from", "v"]) == 0
    assert "audio only" not in capsys.readouterr().out


RECORDING = '{"sources": [{"type": "file", "channels": [0], "source": "a.wav"}]}'
LISTS = {
    "jsonl": ("j/a.jsonl", '{"key": "a", "wav": "a.wav", "txt": "good day"}\n'),
    "table": ("t/a.csv", "path,text\na.wav,good day\n"),
    "kaldi": ("k/wav.scp", "a a.wav\n"),
    "lhotse": ("l/cuts.jsonl", '{"id": "a", "supervisions": [], "recording": ' + RECORDING + "}"),
}


@pytest.mark.parametrize("right", LISTS)
@pytest.mark.parametrize("wrong", [*LISTS, "folder", "ljspeech", "aishell", "shards"])
@pytest.mark.parametrize("is_folder", [False, True])
def test_a_wrong_format_names_the_right_one(wrong, right, is_folder, write, read):
    path, content = LISTS[right]
    write({path: content, "a.wav": ""})
    if wrong == right:
        assert read(right, path).entries
        return
    with pytest.raises(ArkwrightError, match=f"try `format: {right}`"):
        read(wrong, path[0] if is_folder else path)


def test_common_voice_as_a_table_names_its_format(write, read):
    write(CLIPS)
    with pytest.raises(ArkwrightError, match="try `format: commonvoice`"):
        read("table", "cv/train.tsv")
    assert read("table", "cv/train.tsv", audio_root="cv/clips").texts == {"ab-1": "Hello"}
