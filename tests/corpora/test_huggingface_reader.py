"""The `huggingface` format, on files that pyarrow writes."""

import io
import json
import os
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hub_support import described, encoded, write_table
from workflow_support import noise

from arkwright.audio.decode import AudioError, read_clip, read_clips
from arkwright.audio.source import AudioSource, Span
from arkwright.audio.table_file import ParquetTable
from arkwright.corpora.detect import survey
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.readers.huggingface import files_needed
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

CLIPS = [noise(seed, 0.02) for seed in range(5)]
SHAPES = {
    "struct": lambda it: {"bytes": encoded(it), "path": None},
    "path first": lambda it: {"path": "wrong.mp3", "bytes": encoded(it, "WAV")},
    "binary": encoded,
    "floats": lambda it: {"array": (it / 32768).tolist(), "sampling_rate": 16000},
    "integers": lambda it: {"array": it.tolist(), "sampling_rate": 16000, "path": None},
    "channels": lambda it: {"array": [(it / 32768).tolist()] * 2, "sampling_rate": 16000},
}
CARD = """---
configs:
- config_name: no
  data_files:
  - {split: train, path: ["no/a*", no/b.parquet]}
  - {split: test.clean, path: "no/**/c.parquet"}
- {config_name: en, data_dir: en}
- {config_name: absent, data_files: "absent/*"}
dataset_info:
- config_name: en
  features:
  - {name: kind, dtype: {class_label: {names: {"0": yes, "1": no}}}}
---
"""


def rows(*names, **columns):
    audio = ({"bytes": encoded(CLIPS[0]), "path": name} for name in names)
    return [
        {"audio": it, "text": "a"} | {k: v[n] for k, v in columns.items()}
        for n, it in enumerate(audio)
    ]


def write_named(*names):
    """Each has one row, whose text is the file's name."""
    for name in names:
        write_table(name, rows(None, text=[name], kind=[1]))


def as_int16(audio):
    samples = read_clip(audio).samples
    return samples if samples.dtype == np.int16 else samples * 32768


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_way_to_embed_audio(shape, suffix, read):
    table = [{"text": f"t{n}", "audio": SHAPES[shape](it)} for n, it in enumerate(CLIPS)]
    write_table(f"d/clips.{suffix}", table, group=2)
    found = read("huggingface", "d")
    assert found.texts == {f"clips-00000{n + 1}": f"t{n}" for n in range(5)}
    assert found.entries[3].source == f"d/clips.{suffix}#4"
    assert f"d/clips.{suffix}" in found.watched
    for entry, samples in zip(found.entries, CLIPS, strict=True):
        assert np.array_equal(as_int16(entry.audio), samples)


@pytest.mark.parametrize("seed", range(6))
def test_cells_can_be_read_in_any_order(seed, write, monkeypatch):
    monkeypatch.setattr("arkwright.audio.table_file._BATCH_BYTES", 1000)
    draw, cells = random.Random(seed), {}
    for name in ("a.parquet", "b.arrow"):
        clips = [noise([seed, n], 0.01) if draw.random() < 0.9 else None for n in range(70)]
        table = [{"audio": it if it is None else {"bytes": encoded(it, "WAV")}} for it in clips]
        write_table(name, table, group=draw.randint(1, 70))
        cells |= {AudioSource.in_cell(name, n, 0): it for n, it in enumerate(clips, 1)}
    for cell in [*cells, *draw.choices(list(cells), k=60)]:
        if cells[cell] is None:
            with pytest.raises(AudioError, match=f"#{cell.offset}: the row holds no audio"):
                read_clip(cell)
        else:
            assert np.array_equal(read_clip(cell).samples, cells[cell])


def test_a_table_that_is_replaced_is_read_afresh(write):
    for samples in CLIPS[:2]:
        write_table("new", [{"audio": encoded(samples)}])
        os.replace("new", "t.parquet")
        assert np.array_equal(read_clip(AudioSource.in_cell("t.parquet", 1, 0)).samples, samples)
    with pytest.raises(AudioError, match="rows 1 to 1"):
        read_clip(AudioSource.in_cell("t.parquet", 2, 0))


def test_planning_reads_no_audio_and_damage_stays_in_its_row_group(read):
    write_table("t.parquet", rows(*"abcd"), group=2)
    leaf, data = (
        pq.read_metadata("t.parquet").row_group(0).column(0),
        io.BytesIO(Path("t.parquet").read_bytes()),
    )
    data.seek(leaf.dictionary_page_offset)
    data.write(b"\xff" * leaf.total_compressed_size)
    Path("t.parquet").write_bytes(data.getvalue())
    found = read("huggingface", "t.parquet").utterances
    assert list(found) == [*"abcd"]
    for row, key in enumerate("ab", 1):
        with pytest.raises(AudioError, match=f"t.parquet#{row}: the table is damaged"):
            read_clip(found[key].audio)
    assert np.array_equal(read_clip(found["c"].audio).samples, CLIPS[0])


def test_rows_in_order_cost_one_pass_of_each_group(read, monkeypatch):
    write_table("t.parquet", rows(*"abcde"), group=2)
    entries, groups, batches = read("huggingface", "t.parquet").entries, [], ParquetTable.batches
    monkeypatch.setattr(ParquetTable, "batches", lambda *it: groups.append(it[1]) or batches(*it))
    for entry in entries:
        read_clip(entry.audio)
    assert groups == [0, 1, 2]


@pytest.mark.parametrize("name", ["d/t.parquet", "d/t.arrow"])
@pytest.mark.parametrize("group", [1, 4])
def test_rows_that_only_name_their_audio(name, group, write, read):
    write({"d/clips/x.flac": encoded(CLIPS[1])})
    audio = [{"bytes": encoded(CLIPS[0]), "path": "clips/y.flac"}, {"path": "clips/x.flac"}]
    write_table(name, [{"audio": it, "text": "a"} for it in (*audio, {}, None)], group=group)
    held, named, *empty = read("huggingface", "d").entries
    assert (held.key, held.audio.is_cell) == ("y", True)
    assert (named.key, named.audio) == ("clips-x", AudioSource("d/clips/x.flac"))
    for row, entry in enumerate(empty, 3):
        assert entry.source == f"{name}#{row}"
        if hasattr(entry, "audio"):
            [(_, entry)] = read_clips(entry.audio, [Span()])
        assert entry.reason == Reason.NO_AUDIO


def test_labels_become_names_and_other_columns_keep_their_types(read, caplog):
    label = {"_type": "ClassLabel", "names": ["m", "f"]}
    features = {"sex": label, "tags": {"_type": "List", "feature": label}, "deep": [{"a": label}]}
    columns = {
        "sex": [1, -1, 2],
        "tags": [[0, 1], [], []],
        "deep": [[{"a": 0}], None, None],
        "votes": [3, None, 0],
        "snr": [0.5, float("nan"), 0.0],
        "speaker_id": [7, 7, 7],
        "picture": [{"bytes": b"\x89PNG", "path": None}] * 3,
    }
    write_table("t.parquet", rows(*"abc", **columns), described(features))
    first, second, bad = read("huggingface", "t.parquet").entries
    assert (first.key, first.speaker) == ("7-a", "7")
    assert first.fields == {
        "speaker": "7",
        "gender": "f",
        "tags": ["m", "f"],
        "deep": [{"a": "m"}],
        "votes": 3,
        "snr": 0.5,
    }
    assert second.fields == {"speaker": "7", "tags": []}
    assert (bad.source, bad.detail) == (
        "t.parquet#3",
        "in 'sex', the class label 2 is not one of its 2",
    )
    assert "left out the columns picture" in caplog.text


def test_keys_come_from_ids_then_names_then_places(read, caplog):
    names = ["/home/maker/a b.wav", "x/same.wav", "y\\same.flac", None]
    write_table("d/data/dev-00001-of-00003.parquet", rows(*names, id=[1, 2, 3, 3], utt=[*"wxyz"]))
    assert list(read("huggingface", "d", columns={"key": "utt"}).texts) == [*"wxyz"]
    assert "only 1 of the 3 files of data/dev" in caplog.text
    with pytest.raises(ArkwrightError, match=r"#4: the key '3' is already used at .*#3"):
        read("huggingface", "d", columns={"key": "id"})
    write_table("d/data/dev-00001-of-00003.parquet", rows(*names, id=[1, 2, 3, 3]))
    found = read("huggingface", "d")
    assert list(found.texts) == ["a_b", *(f"dev-00001-of-00003-00000{n}" for n in (2, 3, 4))]
    assert found.entries[0].fields == {"id": 1} and "'id' has '3' more than once" in caplog.text
    write_table("e/test/0000.parquet", rows("a.wav", None, id=["u", None]))
    assert list(read("huggingface", "e/test").texts) == ["u", "test-0000-000002"]


def test_times_cut_only_when_asked(read):
    write_table("t.parquet", rows("a", begin_time=[0.005], end_time=[0.01], channel=["BBC"]))
    [whole] = read("huggingface", "t.parquet").entries
    assert whole.span == Span()
    assert whole.fields == {"begin_time": 0.005, "end_time": 0.01, "extra": {"channel": "BBC"}}
    [cut] = read("huggingface", "t.parquet", columns={"start": "begin_time"}).entries
    assert len(read_clip(cut.audio, cut.span).samples) == 80


def test_binary_columns_are_told_apart_by_their_names(read):
    write_table("t.parquet", [{"flac": encoded(CLIPS[0]), "txt": it} for it in (b"a", b"\xff")])
    good, bad = read("huggingface", "t.parquet").entries
    assert (good.text, good.audio.cell, bad.reason) == ("a", (1, 0), Reason.BAD_ENTRY)


def test_several_audio_columns_need_a_choice(read):
    pair = {
        name: {"bytes": encoded(it)} for name, it in zip(("noisy", "clean"), CLIPS, strict=False)
    }
    write_table("t.parquet", [pair])
    with pytest.raises(
        ArkwrightError, match=r"several audio columns\. Say which of 'noisy', 'clean'"
    ):
        read("huggingface", "t.parquet")
    [entry] = read("huggingface", "t.parquet", columns={"audio": "Clean"}).entries
    assert np.array_equal(read_clip(entry.audio).samples, CLIPS[1])


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])
def test_files_that_are_not_whole(name, write, read):
    write_table(name, rows(*"ab"), group=1)
    for content, problem in [
        (Path(name).read_bytes()[:-8], "the table is damaged or cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "this is a Git LFS pointer"),
        (b"", "this is neither Parquet nor Arrow"),
    ]:
        write({name: content})
        with pytest.raises(ArkwrightError, match=f"{name}: {problem}"):
            read("huggingface", name)


def test_the_card_names_subsets_splits_and_labels(write, read):
    write({"d/README.md": CARD})
    write_named(*(f"d/{it}.parquet" for it in ("no/a1", "no/b", "no/x/c", "no/unused", "en/dev")))

    def files(**options):
        return [it.text for it in read("huggingface", "d", **options).entries]

    assert files(subset="no", split="train") == ["d/no/a1.parquet", "d/no/b.parquet"]
    assert files(subset="no", split="test.clean") == ["d/no/x/c.parquet"]
    english = read("huggingface", "d", subset="en", split="validation")
    assert english.entries[0].fields == {"kind": "no"} and "d/README.md" in english.watched
    for options, problem in [
        ({}, r"several subsets \(no, en\); choose one with `subset`"),
        ({"subset": "no"}, r"several splits \(train, test.clean\)"),
        ({"subset": "absent"}, "no files of a subset 'absent'"),
        ({"subset": "no", "split": "trian"}, "no files of a split 'trian'.*train"),
    ]:
        with pytest.raises(ArkwrightError, match=problem):
            files(**options)
    found = survey("d")
    assert found.is_packed and found.notes == ["Took the subset no; `subset` can also be en."]
    source = {"format": "huggingface", "path": "d", "subset": "no", "split": "test.clean"}
    assert found.splits["test_clean"] == {"sources": [source]}


def save(folder, *names):
    """As `save_to_disk` does, with a cache of `map` beside it."""
    write_named(*(f"{folder}/{name}" for name in (*names, "cache-0.arrow")))
    state = {"_data_files": [{"filename": name} for name in names], "_split": None}
    Path(folder, "state.json").write_text(json.dumps(state))
    Path(folder, "dataset_info.json").write_text("{}")


def test_saved_datasets_side_by_side_are_subsets(write, read):
    for language in ("en", "de"):
        save(f"d/{language}/test", "b.arrow", "a.arrow")
        write({f"d/{language}/dataset_dict.json": '{"splits": ["test", "absent"]}'})
    with pytest.raises(ArkwrightError, match=r"several subsets \(de, en\)"):
        read("huggingface", "d", split="test")
    found = read("huggingface", "d", subset="en").texts
    assert list(found.values()) == ["d/en/test/b.arrow", "d/en/test/a.arrow"]
    os.remove("d/en/test/a.arrow")
    with pytest.raises(ArkwrightError, match=r"a\.arrow: cannot be read"):
        read("huggingface", "d/en")


def test_notes_and_samples_beside_the_tables_are_not_the_dataset(write, read):
    write({"d/metadata.csv": "file_name\na.wav\n", "d/a.wav": b""})
    write_named("d/data/train-00000-of-00001.parquet")
    assert [it.audio.is_cell for it in read("huggingface", "d").entries] == [True]


def test_files_in_no_split_are_named(read, caplog):
    write_named("d/train.parquet", "d/other.parquet")
    assert len(read("huggingface", "d").entries) == 1
    assert "1 file(s) are in no split, such as other.parquet" in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_audiofolder(suffix, write, read, caplog):
    for split in ("train", "test"):
        listed = [{"file_name": f"w/{it}.flac", "sentence": it, "path": "old"} for it in "ab"]
        write({f"d/{split}/w/{it}.flac": encoded(CLIPS[0]) for it in "abc"})
        csv = "file_name,sentence,path\nw/a.flac,a,old\nw\\b.flac,b,old\n"
        write({f"d/{split}/metadata.{suffix}": csv if suffix == "csv" else listed})
        if suffix == "parquet":
            write_table(f"d/{split}/metadata.parquet", listed)
    found = read("huggingface", "d", split="test")
    assert found.texts == {"test-w-a": "a", "test-w-b": "b"}
    assert found.paths["test-w-b"] == "d/test/w/b.flac"
    assert (
        "1 audio file(s) that no usable row of the metadata names, such as d/test/w/c"
        in caplog.text
    )
    proposed = survey("d")
    assert not proposed.is_packed
    assert proposed.splits["test"]["sources"] == [
        {"format": "huggingface", "path": "d", "split": "test"}
    ]


def test_metadata_above_the_splits_is_shared_out(write, read):
    write({"d/train/a.wav": b"", "d/test/b.wav": b""})
    write({"d/metadata.csv": "clip_file_name,text\ntrain/a.wav,a\ntest/b.wav,b\ntest/c.wav,c,d\n"})
    found = read("huggingface", "d", split="test")
    assert found.texts == {"test-b": "b"}
    assert [it.source for it in found.rejects.values()] == ["d/metadata.csv:4"]


def test_folders_are_labels_without_metadata(write, read):
    write(dict.fromkeys(["d/cat/1.wav", "d/dog/1.wav"], b""))
    found = read("huggingface", "d").utterances
    assert {key: it.fields["label"] for key, it in found.items()} == {
        "cat-1": "cat",
        "dog-1": "dog",
    }


def test_init_takes_one_file_and_leaves_lists_of_paths_to_table(write):
    write_named("test.parquet")
    assert survey("test.parquet").splits["train"]["sources"] == [
        {"format": "huggingface", "path": "test.parquet"}
    ]
    write({"d/a.wav": b""})
    pq.write_table(pa.table({"path": ["a.wav"], "text": ["a"]}), "d/list.parquet")
    assert survey("d").splits["train"]["sources"][0]["format"] == "table"


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"path": "card", "subset": "no", "split": "train"}, 2),
        ({"path": "bare", "subset": "en", "split": "test"}, 1),
        ({"path": "saved", "split": "test"}, 4),
        ({"path": "folder", "split": "test"}, 2),
    ],
)
def test_the_files_that_are_fetched_give_the_same_entries(options, count, write, read):
    write({"card/README.md": CARD, "saved/dataset_dict.json": '{"splits": ["train", "test"]}'})
    write_named("card/no/a.parquet", "card/no/c.parquet", "card/en/train.parquet")
    for split in ("train", "test"):
        write_named(*(f"bare/{it}/data/{split}-00000-of-00001.parquet" for it in ("en", "de")))
        save(f"saved/{split}", "data-00000-of-00001.arrow")
        write({f"folder/{split}/a.wav": b"", f"folder/{split}/metadata.csv": "file_name\na.wav\n"})
    whole, top = read("huggingface", **options).entries, Path(options["path"])
    names = [str(it.relative_to(top)) for it in top.rglob("*.*")]
    source = SourceOptions.parse({"format": "huggingface", **options})
    needed = files_needed(source, names, lambda name: (top / name).read_bytes())
    assert len(needed) == count
    for name in {*names} - {*needed}:
        (top / name).unlink()
    assert read("huggingface", **options).entries == whole
