import json
import random
import unicodedata

import pyarrow as pa
import pytest
import soundfile
import xxhash
import yaml
from workflow_support import noise

from arkwright.config import Config
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.export import huggingface
from arkwright.export.audio import file_stems
from arkwright.export.columns import Column, cells, find_columns
from arkwright.export.huggingface_card import Split, arrow_schema, card
from arkwright.export.in_place import first_sample_in_place
from arkwright.export.nemo import member_name, seconds, shard_numbers
from arkwright.formats.tar import escape_key
from arkwright.store.exported import claim, keep_only, retire_export


def random_keys(seed):
    draw, parts = random.Random(seed), [*"aA./\\%~-:é北", "e\u0301", "-sub1", "%2D", "x" * 90]
    return sorted({"".join(draw.choices(parts, k=draw.randint(1, 5))) for _ in range(3000)})


def test_file_names_are_safe_and_differ_on_any_file_system():
    keys = random_keys(0)
    stems = file_stems(keys).values()
    assert len({unicodedata.normalize("NFC", it).lower() for it in stems}) == len(keys)
    for stem in stems:
        assert len(stem.encode()) < 200 and stem[0] not in ".-" and not set(stem) & set("/\\:")
    assert file_stems(["sp0.9-a_1"]) == {"sp0.9-a_1": "sp0.9-a_1"}


def test_nemo_member_names_are_flat_distinct_and_no_parts():
    keys = random_keys(1)
    names = {member_name(key, "wav") for key in keys}
    assert len(names) == len(set(map(escape_key, keys))) == len(keys)
    assert all(it.count(".") == 1 and "/" not in it and "-sub" not in it for it in names)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100])
def test_seconds_give_the_samples_back_however_they_are_rounded(rate):
    for samples in (*range(5000), *random.Random(rate).sample(range(10**9), 5000)):
        product = seconds(samples, rate) * rate
        assert int(product) == round(product) == samples


def test_every_rank_gets_the_same_share_of_a_tarred_set_but_for_one():
    draw = random.Random(2)
    for _ in range(300):
        ranks, sizes = draw.randint(1, 24), draw.choices(range(1, 60), k=draw.randint(1, 9))
        lengths = {
            shard: len(range(size)[tar::ranks])
            for size, shards in zip(sizes, shard_numbers(sizes, ranks), strict=True)
            for tar, shard in enumerate(shards)
        }
        assert sorted(lengths) == list(range(ranks * len(sizes)))
        for world in (it for it in range(1, ranks + 1) if ranks % it == 0):
            each = len(lengths) // world
            shares = [sum(lengths[rank * each + it] for it in range(each)) for rank in range(world)]
            assert max(shares) - min(shares) <= 1


def test_a_source_stands_in_only_for_its_very_samples(tmp_path):
    samples = noise(0, 1)
    row = {"sample_rate": 16000, "num_samples": 4000, "start": 0.5, "speed": 1.0}
    row["audio_hash"] = xxhash.xxh3_64_hexdigest(samples[8000:12000].tobytes())

    def first(name, content=samples, rate=16000, **changes):
        soundfile.write(tmp_path / name, content, rate, format="FLAC")
        return first_sample_in_place(row | {"audio_path": str(tmp_path / name)} | changes)

    assert first("a.flac") == 8000
    assert first("a.bin") is first("a.flac", rate=8000) is first("a.flac", speed=0.9) is None
    assert first("a.flac", samples[::-1]) is first("a.flac", samples[:100]) is None


def rows_with(extras):
    common = {"text": None, "speaker": "s", "original_speaker": None, "duration": 1.0, "speed": 1.0}
    return [common | {"key": f"k{n}", "extra": json.dumps(it)} for n, it in enumerate(extras)]


def test_any_fields_survive_their_typed_columns():
    draw = random.Random(3)
    values = [None, 1, 2**60 + 1, 2**70, 0.5, True, "7", [], [1], [0.5, 1], ["a"], [None], {"a": 1}]
    names = ["a", "audio", "extra_audio", "", "speed"]
    for _ in range(200):
        pools = {name: draw.choices(values, k=2) for name in draw.sample(names, 3)}
        extras = [{name: draw.choice(pool) for name, pool in pools.items()} for _ in range(4)]
        rows = rows_with(extras)
        columns = find_columns(lambda _, rows=rows: iter(rows))
        schema = arrow_schema(columns, 16000)
        assert len(schema) == len(columns) + 1
        for at, (name, kind, field, _) in enumerate(columns):
            stored = pa.array([cells(row, columns)[at] for row in rows], schema.field(name).type)
            back = [json.loads(it) if it and kind == "json" else it for it in stored.to_pylist()]
            assert field is None or back == [extra[field] for extra in extras]
        filled = {name for extra in extras for name, value in extra.items() if value is not None}
        assert {it.field for it in columns} == {None, *filled}


def test_text_becomes_numbers_only_when_asked_and_never_by_force():
    def typed(values, numbers):
        rows = rows_with([{"votes": it} for it in values])
        columns = find_columns(lambda _: iter(rows), numbers)
        return columns[-1].type, [cells(row, columns)[-1] for row in rows]

    assert typed(["2", "007"], []) == ("string", ["2", "007"])
    assert typed(["2", "", 3], ["votes"]) == ("int64", [2, None, 3])
    assert typed(["2", "0.5"], ["votes"]) == ("float64", [2, 0.5])
    for bad in ("many", "nan", "1_0", True):
        with pytest.raises(ArkwrightError, match="'votes' of k1 is not a number"):
            typed(["2", bad], ["votes"])
    with pytest.raises(ArkwrightError, match="nearest is 'votes'"):
        typed(["2"], ["vote"])


def test_names_stay_text_in_the_card():
    name = "<b>|x\n---\n"
    columns = [Column("key", "string"), Column(name, "string", name)]
    page = card({"train": Split(1, 1, 1, 1, 16000)}, columns, "0", "flac", name, "", None)
    header, body = page.removeprefix("---\n").split("\n---\n")
    assert yaml.safe_load(header)["dataset_info"]["features"][-1]["name"] == name
    assert "<b>" not in body and body.splitlines()[-1].count("|") == 3


@pytest.mark.parametrize("names", [["train", "All"], ["train-a", "train.a"]])
def test_split_names_that_hugging_face_cannot_have_are_refused(names):
    split = {"sources": [{"format": "jsonl", "path": "a.jsonl"}]}
    config = Config.parse({"splits": dict.fromkeys(names, split)})
    with pytest.raises(ConfigError, match="rename"):
        huggingface.describe(config, huggingface.Options())


def test_an_exporter_is_switched_on_by_any_empty_section_and_off_by_false():
    splits = {"train": {"sources": [{"format": "folder", "path": "audio"}]}}
    export = {"audio": False, "lhotse": True, "nemo": None, "huggingface": {}}
    config = Config.parse({"splits": splits, "export": export})
    assert sorted(config.export) == ["huggingface", "lhotse", "nemo"]


def test_only_claimed_files_of_the_exporter_are_removed(tmp_path):
    names = ["export/a/x/old", "export/a/new", "export/a/theirs", "export/b/other", "outside"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    claim(tmp_path, "a", ["export/a/x/old", "export/b/other", "export/a/../../outside"])
    keep_only(tmp_path, "a", {"export/a/new"})
    assert [it for it in names if (tmp_path / it).exists()] == names[1:]
    assert not (tmp_path / "export/a/x").exists()
    retire_export(tmp_path, "a")
    assert [it for it in names if (tmp_path / it).exists()] == names[2:]
