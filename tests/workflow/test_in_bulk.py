"""What is done in bulk gives what the plain way, one row at a time, gives."""

import json
import os
import random
import sys
import threading
from collections import Counter
from itertools import accumulate, chain, pairwise
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from workflow_support import Project, noise, write_jsonl, write_wav

from arkwright import cores
from arkwright.audio.source import AudioSource, Span
from arkwright.corpora.utterance import WHOLE_RECORDING, Utterance
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import KeyedInStep
from arkwright.hashing import digest, stable_hash, stable_hashes
from arkwright.manifest.schema import SCHEMA
from arkwright.speech.gather import lists, sorting, tokens
from arkwright.speech.gather.chunk_table import _recording
from arkwright.speech.gather.lines import bytes_of
from arkwright.speech.gather.spelling import Speller
from arkwright.speech.plan.cut_points import cut_points
from arkwright.speech.plan.files import COMPACT_JSON, read_keys, read_part, read_plans, write_part
from arkwright.speech.plan.shelf import Shelf
from arkwright.store.output import Output
from arkwright.text.splitters import CharSplitter, Splitter
from arkwright.text.tokenizer import ListTokenizer

LETTERS = [*'abcé北▁"\\<>[]{}𠀀', "None", "<unk>", "[x]"]
SEEDS = pytest.mark.parametrize("seed", range(5))


def word(draw, letters=LETTERS):
    return "".join(draw.choices(letters, k=draw.randint(1, 4)))


def sentence(draw, letters=LETTERS):
    return " ".join(word(draw, letters) for _ in range(draw.randrange(4)))


def text_of(lines):
    return b"".join(bytes_of(batch).to_pybytes() for batch in lines).decode()


@SEEDS
@pytest.mark.parametrize("most_rows", [0, 10_000])
def test_tables_are_sorted_alike_by_arrow_and_duckdb(seed, most_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "_MOST_ROWS", most_rows)
    draw = random.Random(seed)
    keys = sorted({word(draw, [*LETTERS, "\uffee", "t"]) for _ in range(300)})
    for _ in range(seed):  # so that some tables interleave
        keys.insert(draw.randrange(len(keys)), keys.pop(draw.randrange(len(keys))))
    speeds = [("sp0.9-", 0.9), ("", 1.0), ("sp1.1-", 1.1)] if seed % 2 else [("", 1.0)]
    schema = pa.schema({"key": pa.string(), "speed": pa.float64(), "table": pa.int32()})
    bounds, rows = [0, 0, *sorted(draw.choices(range(len(keys)), k=9)), len(keys)], []
    for at, (start, end) in enumerate(pairwise(bounds)):
        own = [
            {"key": prefix + key, "speed": speed, "table": at}
            for key in draw.sample(keys[start:end], end - start)
            for prefix, speed in speeds
        ]
        pq.write_table(pa.Table.from_pylist(own, schema), tmp_path / f"{at}.parquet")
        rows += own
    *whole, last = sorting.sorted_rows(tmp_path, os.listdir(tmp_path), 16)
    assert {len(it) for it in whole} == {16}
    found = pa.Table.from_batches([*whole, last], schema).to_pylist()
    assert found == sorted(rows, key=lambda it: it["key"].encode())


@pytest.mark.parametrize(
    "value",
    ["".join(map(chr, range(300))), "𠀀", "\udcff", 0.1 + 0.2, 1e22, -0.0, float("inf"), 10**30],
    ids=range(8),
)
def test_a_part_is_named_and_read_as_json_does(value, tmp_path):
    def write(path, text):
        path.parent.mkdir(parents=True)
        path.write_text(text)

    name = write_part(SimpleNamespace(root=tmp_path, write_unless_there=write), [value], 7)
    assert name == digest(COMPACT_JSON.encode([value]), 7)
    assert repr(read_part(tmp_path, name)) == repr([value])


@SEEDS
def test_a_chunk_starts_at_each_lowest_hash_within_reach(seed):
    draw = random.Random(seed)
    for mean in (1, 2, 3, 7, 20, 51):
        keys = sorted({word(draw) for _ in range(200)})
        weights = draw.choices([1, 1, 1, 2, 30], k=len(keys))
        *starts, total = [0, *accumulate(weights)]
        hashes = list(zip(starts, map(stable_hash, keys), strict=True))
        expected = [
            at
            for at, (start, own) in enumerate(hashes)
            if mean / 2 <= start <= total - mean / 2
            and own == min(other for near, other in hashes if abs(near - start) < mean / 2)
        ]
        assert cut_points(keys, weights, mean) == [0, *expected, len(keys)]
    assert list(stable_hashes(seed, keys)) == [stable_hash(seed, key) for key in keys]


@SEEDS
def test_the_shelf_orders_and_spells_as_sorting_and_json_do(seed, tmp_path):
    draw = random.Random(seed)
    places = [(0, None, False), (0, None, True), (512, 44, False), (0, 0, False), (9, None, False)]
    spans = [WHOLE_RECORDING, Span(0, 1e-5), Span(0.1, 1e16, 1), Span(np.float64(2.5), None, 0)]
    fields = [None, {}, {"a": 1.0}, {"a": True, "b": ["\n", {"c": float("nan")}]}]
    rows = [
        Utterance(
            key,
            AudioSource(word(draw, "a\n\udcff\x7f"), *draw.choice(places)),
            draw.choice([None, sentence(draw)]),
            draw.choice([None, word(draw)]),
            word(draw),
            draw.choice(spans),
            draw.choice(fields),
        )
        for key in dict.fromkeys(word(draw) for _ in range(300))
    ]
    with (tmp_path / "shelf").open("w+b") as file:
        shelf = Shelf(file)
        for batch in (rows[:1], [], rows[1:100], rows[100:]):
            shelf.add(batch, [it.audio.location for it in batch], ["[1,2]"] * len(batch))
        numbers, bounds = shelf.order()
        read, sharing = shelf.read(numbers), list(shelf.sharing_a_recording())
        found = [it.key for it in shelf.of_recording(rows[7].audio)]
        assert shelf.of_recording(AudioSource("absent")) == []
    recordings = {}
    for row in sorted(rows, key=lambda it: it.key):
        recordings.setdefault(row.audio, []).append(row)
    groups = list(recordings.values())
    assert [[rows[at] for at in numbers[a:b]] for a, b in pairwise(bounds)] == groups
    assert sorted(found) == [it.key for it in recordings[rows[7].audio]]
    assert sorted(map(len, sharing)) == sorted(len(it) for it in groups if len(it) > 1) != []
    for row, audio, labels in zip(chain(*groups), read.audio, read.labels, strict=True):
        assert audio == json.dumps((row.key, row.audio, row.span), separators=(",", ":"))
        assert labels == json.dumps((row.speaker, row.text, row.fields), separators=(",", ":"))


@SEEDS
@pytest.mark.parametrize(("symbols", "space"), [((), "▁"), (["[x]"], "▁"), ((), "<space>")])
def test_characters_are_counted_and_spelt_as_the_tokenizer_does(seed, symbols, space):
    draw = random.Random(seed)
    splitter = CharSplitter(symbols, space)
    units = ["<blank>", "<unk>", *map(chr, range(300, 1300)), space, *"ab北𠀀<", *symbols]
    tokenizer = ListTokenizer(splitter, units, "<unk>", ["<blank>"])
    for letters in (LETTERS, "ab北▁𠀀"):
        texts = [sentence(draw, letters) for _ in range(200)]
        speller = Speller(tokenizer)
        spelt, plain = speller.spell(texts), list(map(tokenizer.tokens_and_ids, texts))
        assert spelt.tokens.to_pylist() == [" ".join(pieces) for pieces, _ in plain]
        assert spelt.ids.to_pylist() == [" ".join(map(str, ids)) for _, ids in plain]
        assert spelt.counts[0].tolist() == [len(ids) for _, ids in plain]
        assert speller.unknown.total() == sum(ids.count(1) for _, ids in plain)
        for some in (texts, list(filter(None, texts))):
            assert splitter.count(some) == Splitter.count(splitter, some) != Counter()


@SEEDS
def test_lists_of_a_manifest_in_several_groups(seed, tmp_path, monkeypatch):
    draw, manifest = random.Random(seed), tmp_path / "manifest.parquet"
    originals = [
        {
            "original_key": key,
            "speaker": word(draw, "ab北"),
            "text": draw.choice([None, "plain", sentence(draw) or "x"]),
            "audio_path": draw.choice(["/a.wav", '/"\t.wav']),
            **dict(zip(("start", "end"), draw.choice([(None, None), (0.0, 1e-5)]), strict=True)),
            "original_duration": 1.0,
            "fields": draw.choice([None, '{"speaker": "a"}']),
        }
        for key in sorted({word(draw, "asz北") for _ in range(60)})
    ]
    copies = [
        row | {"key": prefix + row["original_key"], "speed": speed}
        for row in originals
        for prefix, speed in (("sp0.9-", 0.9), ("", 1))
    ]
    copies.sort(key=lambda row: row["key"])
    pq.write_table(pa.Table.from_pylist(copies, SCHEMA), manifest, 7)
    monkeypatch.setattr(lists, "BATCH_ROWS", 4)

    speakers = sorted({row["speaker"] for row in copies})
    assert text_of(lists.spk2utt(manifest, "train")).splitlines() == [
        " ".join([name, *(row["key"] for row in copies if row["speaker"] == name)])
        for name in speakers
    ]
    assert text_of(lists.keyed(manifest, "text")).splitlines() == [
        f"{row['key']} {row['text'] or ''}".strip() for row in copies
    ]
    raw = text_of(lists.data_list(manifest, "auto")).splitlines()
    names = {"key": "original_key", "wav": "audio_path", "txt": "text"}
    names |= {"start": "start", "end": "end"}
    for line, row in zip(raw, originals, strict=True):
        expected = {name: row[it] for name, it in names.items() if row[it] is not None}
        assert line.startswith(json.dumps(expected, ensure_ascii=False)[:-1])
        assert ("duration" in json.loads(line)) == (row["text"] is None)
    pq.write_table(pa.table({"ids": [it["original_key"] for it in originals]}), tmp_path / "ids", 5)
    assert text_of(tokens.token_ids(manifest, tmp_path / "ids")).splitlines() == [
        f"{row['key']} {row['original_key']}" for row in copies
    ]


@SEEDS
def test_a_table_read_in_step_is_the_table_and_refuses_repeats(seed, tmp_path):
    draw, path = random.Random(seed), tmp_path / "text"
    table = {str(key): draw.choice(["", "words"]) for key in draw.sample(range(40), 30)}
    asked = list(map(str, draw.sample(range(40), 30)))

    def read(lines):
        path.write_text("".join(f"{key} {value}\n" for key, value in lines))
        stepped = KeyedInStep(path)
        return stepped.has_values(), list(map(stepped.pop, asked)), stepped.rest()

    assert read(table.items()) == (True, list(map(table.get, asked)), table.keys() - asked)
    for key in table:
        lines = list(table.items())
        lines.insert(draw.randrange(31), (key, "again"))
        with pytest.raises(ArkwrightError, match=f"the key '{key}' is already used"):
            read(lines)


def test_an_output_survives_writes_that_stop_short(tmp_path, monkeypatch):
    draw = random.Random(0)

    def short(file, parts, offset):
        return os.pwrite(file, b"".join(parts)[: draw.randint(1, 40)], offset)

    monkeypatch.setattr(os, "pwritev", short)
    parts = [draw.randbytes(draw.randrange(30)) for _ in range(1500)]
    output = Output(tmp_path / "f")
    output.write(*parts)
    output.flush()
    assert (tmp_path / "f").read_bytes() == b"".join(parts)


@pytest.mark.skipif(not hasattr(os, "posix_fadvise"), reason="only Linux takes such advice")
def test_a_bulk_output_is_whole_though_the_system_refuses_to_drop_it(tmp_path, monkeypatch):
    asked, is_asked = [], threading.Event()

    def refuse(file, start, size, advice):
        asked.append((os.fstat(file).st_size >= size > 0, advice))
        is_asked.set()
        raise OSError("not on this file system")

    monkeypatch.setattr(os, "posix_fadvise", refuse)
    block, output = random.Random(0).randbytes(1 << 20), Output(tmp_path / "f", is_bulk=True)
    for _ in range(9):
        output.write(block)
    output.flush()
    assert is_asked.wait(60)
    assert asked == [(True, os.POSIX_FADV_DONTNEED)]
    assert (tmp_path / "f").read_bytes() == block * 9


def test_only_idle_cores_are_borrowed_and_the_order_is_kept(monkeypatch):
    monkeypatch.setattr(cores, "_seats", None)  # restored afterwards
    monkeypatch.setattr(cores, "_LEAST_SECONDS", -1)
    cores.open_seats(2)
    _, other_job_ends = cores.take_seat(), cores.take_seat()

    def items():
        yield from range(50)
        other_job_ends()
        yield from range(50, 100)
        cores.take_seat()
        yield from range(100, 150)

    def work(item):
        return item, threading.current_thread() is threading.main_thread()

    results = list(cores.shared_map(work, items(), lambda _: 1 << 20))
    assert [item for item, _ in results] == list(range(150))
    assert [item for item, is_main in results if not is_main] == list(range(50, 100))


def test_a_run_may_have_unlimited_cores(monkeypatch):
    monkeypatch.setattr(cores, "_seats", None)
    cores.open_seats(sys.maxsize)
    assert cores.threads_now() == cores._MOST_THREADS


def test_dots_in_the_projects_name_leave_links_unresolved(tmp_path, monkeypatch):
    (project := tmp_path.resolve() / "v1..2").mkdir()
    (project / "data").symlink_to(tmp_path)
    monkeypatch.chdir(project)
    assert _recording(f"{project}/", AudioSource("data/a.wav")) == f"{project}/data/a.wav"


def test_a_respelt_recording_stays_apart_from_the_one_that_is_spelt_right(tmp_path):
    """The order of a chunk's entries is part of its name."""
    paths = {"a": "long.wav", "b": "other.wav", "c": "LONG.wav"}
    for name in ("long.wav", "other.wav"):
        write_wav(tmp_path / name, noise(0))
    rows = [{"key": key, "wav": f"{tmp_path}/{it}", "txt": "x"} for key, it in paths.items()]
    write_jsonl(tmp_path / "list.jsonl", rows)
    source = {"format": "jsonl", "path": "list.jsonl"}
    project = Project(tmp_path, {"splits": {"train": {"sources": [source]}}})
    project.run("plan")
    (chunk,) = read_plans(project.results)["train"].chunks
    assert read_keys(project.results, chunk.audio) == ["a", "b", "c"]
