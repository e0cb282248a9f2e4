"""What `arkwright init --from` finds in corpora as they are shipped, and what it says."""

import io
import os
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from corpora.shipped_support import (
    LIBRITTS,
    MLS,
    cut,
    emilia_tar,
    fleurs_row,
    nemo_line,
    recordings,
    segment,
    supervision,
    tar,
)

from arkwright.cli.main import main
from arkwright.config.workflow import Config
from arkwright.corpora import segmented_json
from arkwright.corpora.detect import survey
from arkwright.errors import ArkwrightError

SAMPLES = {"a.wav": "", "a.txt": "hello"}
GIGASPEECH = {
    "c/GigaSpeech.json": recordings(
        a=[segment("a", "XL", "S", "XS")], b=[segment("b", "XL")], d=[segment("d", "DEV")]
    ),
    "c/audio/a.opus": "",
    "c/audio/d.opus": "",
}
FLEURS = {
    "c/es_419/train.tsv": fleurs_row(1),
    "c/es_419/audio/train.tar": tar({"train/1.wav": ""}),
    "c/es_419/test.tsv": fleurs_row(2),
    "c/es_419/audio/test/2.wav": "",
}
SHAR = {
    "c/cuts.000000.jsonl": [cut("a", supervision("a"))],
    "c/recording.000000.tar": tar({"a.wav": ""}),
}
NEMO = {
    "c/train/bucket1/audio_0.tar": tar({"a.wav": ""}),
    "c/train/bucket1/tarred_audio_manifest.json": [nemo_line("a.wav")],
    "c/dev/audio_0.tar": tar({"b.wav": ""}),
    "c/dev/sharded_manifests/manifest_0.json": [nemo_line("b.wav")],
}
AUDIOFOLDER = {"c/metadata.csv": "file_name,text\na.wav,a\nb.wav,b\n", "c/a.wav": "", "c/b.wav": ""}


def described(found):
    """Each split's sources, as their values between spaces."""
    return {
        name: ", ".join(" ".join(map(str, it.values())) for it in split["sources"])
        for name, split in found.splits.items()
    }


@pytest.mark.parametrize(
    ("files", "path", "is_packed", "splits"),
    [
        (MLS, "c", False, {"train": "mls c/mls_polish/train pl", "dev": "mls c/mls_polish/dev pl"}),
        (LIBRITTS, "c/dev-clean/84", False, {"train": "libritts c/dev-clean/84"}),
        (
            LIBRITTS,
            "c",
            False,
            {"train-clean-100": "libritts c/train-clean-100", "dev-clean": "libritts c/dev-clean"},
        ),
        (
            GIGASPEECH,
            "c",
            True,
            {"train": "gigaspeech c/GigaSpeech.json S", "dev": "gigaspeech c/GigaSpeech.json DEV"},
        ),
        (
            {"c/WenetSpeech.json": recordings(a=[segment("a", "L")]).replace("text_tn", "text")},
            "c/WenetSpeech.json",
            True,
            {"train": "wenetspeech c/WenetSpeech.json L"},
        ),
        (
            FLEURS,
            "c",
            True,
            {"train": "fleurs c/es_419/train.tsv es", "test": "fleurs c/es_419/test.tsv es"},
        ),
        (FLEURS, "c/es_419/test.tsv", False, {"train": "fleurs c/es_419/test.tsv es"}),
        (
            {
                f"c/{it}/{it}-B00000{n}.tar": emilia_tar(f"{it}_S_W{n}")
                for it in ("DE", "EN")
                for n in "01"
            },
            "c",
            True,
            {"train": "emilia c/DE, emilia c/EN"},
        ),
        (SHAR, "c", True, {"train": "shar c"}),
        (SHAR, "c/cuts.000000.jsonl", True, {"train": "shar c/cuts.000000.jsonl"}),
        (NEMO, "c", True, {"train": "nemo c/train", "dev": "nemo c/dev"}),
        ({"c/a.tar": tar({"wavs/a.wav": ""})}, "c/a.tar", True, {"train": "shards c/a.tar"}),
        (
            {"c/train-0.tar": tar(SAMPLES), "c/test-0.tar": tar(SAMPLES)},
            "c",
            True,
            {"train": "shards c/train-0.tar", "test": "shards c/test-0.tar"},
        ),
        (
            {"c/0.tar": tar(SAMPLES), "c/test/0.tar": tar(SAMPLES)},
            "c",
            True,
            {"train": "shards c/0.tar", "test": "shards c/test"},
        ),
        (AUDIOFOLDER, "c", False, {"train": "table c/metadata.csv"}),
    ],
)
def test_a_corpus_is_recognised_and_can_be_read(files, path, is_packed, splits, write, read):
    write(files)
    found = survey(path)
    assert (described(found), found.is_packed, found.passed_over) == (splits, is_packed, [])
    assert all(read(**it).utterances for split in found.splits.values() for it in split["sources"])


def test_a_json_too_long_to_read_gets_the_usual_splits(write, monkeypatch):
    monkeypatch.setattr(segmented_json, "_SEGMENTS_TO_TRY", 1)
    write(GIGASPEECH)
    subsets = {name: split["sources"][0]["subset"] for name, split in survey("c").splits.items()}
    assert subsets == {"train": "XL", "dev": "DEV", "test": "TEST"}


@pytest.mark.parametrize("path", ["c", "c/0.tar.gz"])
def test_compressed_shards(path, write):
    write({f"c/{number}.tar.gz": tar(SAMPLES, "gz") for number in range(2)})
    found = survey(path)
    assert (described(found), found.is_packed) == ({"train": f"shards {path}"}, True)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [("m.tar", tar(MLS)), ("m.tgz", tar(MLS, "gz")), ("m.zip", zipped(MLS))],
    ids=range(3),
)
def test_an_archive_is_looked_into(name, content, write):
    write({name: content})
    found = survey(name)
    assert not found.is_packed
    assert found.splits == {
        it: {
            "sources": [
                {"format": "mls", "archive": name, "path": f"c/mls_polish/{it}", "lang": "pl"}
            ]
        }
        for it in ("train", "dev")
    }


def test_an_archive_with_splits_is_no_shard(write):
    members = {f"{part}/{name}": it for part in ("test", "train") for name, it in SAMPLES.items()}
    write({"a.tgz": tar(members, "gz")})
    assert described(survey("a.tgz")) == {
        "train": "folder a.tgz train",
        "test": "folder a.tgz test",
    }


def test_links_to_folders_in_an_archive_are_followed_but_not_out_of_it(write):
    for folder in ("t/data", "t/legacy/dev", "outside"):
        write({f"{folder}/stm/A_2010.stm": "A_2010 1 a 0 1 hi\n", f"{folder}/sph/A_2010.sph": ""})
    os.mkdir("t/legacy/train")
    for kind in ("sph", "stm"):
        os.symlink(f"../../data/{kind}", f"t/legacy/train/{kind}")
    os.symlink(os.path.abspath("outside"), "t/legacy/test")
    with tarfile.open("t.tgz", "w:gz") as archive:
        archive.add("t")
    found = survey("t.tgz")
    assert described(found) == {it: f"tedlium t.tgz t/legacy/{it}" for it in ("train", "dev")}
    assert found.is_packed


def test_people_s_own_lists_come_before_the_corpus_that_they_are_of(write):
    lists = {f"c/{it}.csv": "file_name,text\na.wav,a\n" for it in ("train", "test")}
    for corpus in (LIBRITTS, MLS, AUDIOFOLDER):
        write(corpus | lists)
        found = described(survey("c"))
        assert (found["train"], found["test"]) == ("table c/train.csv", "table c/test.csv")


def test_init_says_when_a_held_out_part_is_trained_on(write):
    write({"c/dev/a.wav": "", "c/test/b.wav": ""})
    assert survey("c").notes == ["No part is named for training, so `train` is the part dev."]


def test_init_says_what_would_stop_the_run(write, capsys):
    write({"c/a.csv": "path,raw_text,normalized_text\na.wav,Hi you.,hi you\n", "c/a.wav": ""})
    write({f"d/{number}.tar.gz": tar(SAMPLES, "gz") for number in range(2)})
    for corpus, is_faulty in (("c", True), ("d", False)):
        assert main(["init", f"of-{corpus}", "--from", corpus]) == 0
        assert ("cannot be read" in capsys.readouterr().out) == is_faulty


@pytest.mark.parametrize("path", ["c", "c/data/train-00000-of-00001.parquet"])
def test_init_says_why_a_dataset_cannot_be_read(path, write):
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    write({"c/data/train-00000-of-00001.parquet": pointer, "c/README.md": "A dataset"})
    with pytest.raises(ArkwrightError, match=r"Passed over: .*LFS"):
        survey(path)


def test_a_dataset_with_two_audio_columns_gets_a_configuration_and_a_note(write, capsys):
    clips = [{"bytes": b"x", "path": "a.wav"}]
    pq.write_table(pa.table({"noisy": clips, "clean": clips}), "a.parquet")
    assert main(["init", "project", "--from", "a.parquet"]) == 0
    assert "`columns: {audio: NAME}`" in capsys.readouterr().out


def test_a_list_of_fleurs_without_its_audio_is_named(write):
    write(FLEURS | {"c/es_419/dev.tsv": fleurs_row(3)})
    found = survey("c")
    assert not found.passed_over and "such as c/es_419/dev.tsv" in found.notes[0]


@pytest.mark.parametrize("format", ["folder", "huggingface", "emilia", "timed"])
def test_results_may_not_lie_where_a_source_is_searched(format, write):
    write({"a.wav": ""})
    with pytest.raises(ArkwrightError, match="choose a folder outside it"):
        Config.parse({"splits": {"train": {"sources": [{"format": format, "path": "."}]}}})


def test_a_folder_of_downloads(write):
    for part in ("dev-clean", "train-clean-100"):
        members = {name: it for name, it in sorted(LIBRITTS.items()) if part in name}
        write({f"d/{part}.tar.gz": tar(members, "gz")})
    write({"d/doc.tar.gz": tar({"README": "hello"}, "gz")})
    found = survey("d")
    assert described(found) == {
        it: f"libritts d/{it}.tar.gz c/{it}" for it in ("train-clean-100", "dev-clean")
    }
    assert [line.split()[0] for line in found.passed_over] == ["d/doc.tar.gz"]


def test_aishell_s_archive_of_archives(write):
    members = {"a/transcript/aishell_transcript_v0.8.txt": "k 一", "a/wav/S0002.tar.gz": "x"}
    write({"a.tgz": tar(members, "gz")})
    assert described(survey("a.tgz")) == {
        it: f"aishell a.tgz a/wav/{it}" for it in ("train", "dev", "test")
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tar(MLS, "gz")[:-30], "truncated or damaged"),
        (tar({"../a.wav": ""}, "gz"), "would lie outside"),
        (tar({"README": "hello"}, "gz"), "unpack it and give the folder"),
    ],
    ids=range(3),
)
def test_an_archive_of_no_use(content, message, write):
    write({"a.tgz": content})
    with pytest.raises(ArkwrightError, match=f"a.tgz: .*{message}"):
        survey("a.tgz")


def test_init_says_what_it_found_and_passed_over(write, capsys):
    others = {"c/more/clips.csv": "path,text\nx.wav,hi\n", "c/more/x.wav": "", "c/old.zip": ""}
    write(GIGASPEECH | others)
    assert main(["init", ".", "--from", "c"]) == 0
    said = capsys.readouterr().out
    assert "Found the gigaspeech format, for the splits train, dev" in said
    assert "Passed over: more/clips.csv (in the table format)" in said
    assert "Passed over: old.zip (archives" in said
    assert "Passed over: 1 audio file in more" in said
    assert "`subset: S` is the largest" in said
    assert yaml.safe_load(Path("config/config.yaml").read_text())["raw_lists"] is False


def test_init_keeps_raw_lists_for_an_archive_and_names_it_from_the_project(write):
    write({"m.tar": tar(MLS)})
    assert main(["init", ".", "--from", "m.tar"]) == 0
    config = yaml.safe_load(Path("config/config.yaml").read_text())
    assert list(config) == ["splits"]
    assert config["splits"]["dev"]["sources"][0]["archive"] == "m.tar"
