"""The `huggingface` format, on what `datasets` writes and against what it finds."""

import random
from pathlib import Path

import numpy as np
import pytest
import yaml
from hub_support import encoded, write_table
from workflow_support import Project, noise, read_manifest

import arkwright
from arkwright.audio.decode import read_clip
from arkwright.cli.main import main
from arkwright.corpora.hub.layout import HubLayout
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.registry import read_source

pytestmark = pytest.mark.consumers
CLIPS = {f"clip{number}": noise(number) for number in range(6)}


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    import datasets

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / ".cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return datasets


@pytest.fixture
def rows(datasets):
    """The rate is a wish for decoding, and not that of the audio."""
    columns = {
        "audio": [{"bytes": encoded(it), "path": f"{key}.flac"} for key, it in CLIPS.items()],
        "sentence": [f"this is {key}" for key in CLIPS],
        "mood": [0, 1, -1] * 2,
        "tags": [[1, 0]] * 6,
        "votes": list(range(6)),
    }
    label = datasets.ClassLabel(names=["calm", "cross"])
    made = datasets.Dataset.from_dict(columns).cast_column("audio", datasets.Audio(8000))
    return made.cast_column("mood", label).cast_column("tags", datasets.List(label))


def read(path, **options):
    options = SourceOptions.parse({"format": "huggingface", "path": path, **options})
    return list(read_source(options, lambda path: None))


def assert_are_the_rows(entries):
    assert [it.key for it in entries] == list(CLIPS)
    for number, entry in enumerate(entries):
        clip, mood = read_clip(entry.audio), [{"mood": "calm"}, {"mood": "cross"}, {}][number % 3]
        assert clip.sample_rate == 16000 and np.array_equal(clip.samples, CLIPS[entry.key])
        assert entry.text == f"this is {entry.key}"
        assert entry.fields == mood | {"tags": ["cross", "calm"], "votes": number}


def test_to_parquet(rows):
    rows.to_parquet("one.parquet", batch_size=4)
    assert_are_the_rows(read("one.parquet"))


def test_save_to_disk(datasets, rows):
    datasets.DatasetDict(dev=rows, other=rows.select([1])).save_to_disk("d", max_shard_size=30_000)
    datasets.load_from_disk("d/dev").map(lambda n: {"votes": -n}, input_columns="votes")
    assert len(list(Path("d/dev").glob("data*"))) > 1 and list(Path("d/dev").glob("cache*"))
    assert_are_the_rows(read("d", split="dev"))
    assert_are_the_rows(read("d/dev"))
    assert [it.key for it in read("d", split="other")] == ["clip1"]


def test_paths_without_bytes(datasets):
    Path("a.flac").write_bytes(encoded(CLIPS["clip0"]))
    paths = datasets.Dataset.from_dict({"sound": ["a.flac"]})
    paths.cast_column("sound", datasets.Audio()).to_parquet("d/paths.parquet")
    [entry] = read("d", transcripts=False)
    assert np.array_equal(read_clip(entry.audio).samples, CLIPS["clip0"])


@pytest.mark.parametrize("has_metadata", [True, False])
def test_audiofolder(has_metadata, datasets, monkeypatch):
    # It would ask for torchcodec, only to wrap each path.
    monkeypatch.setattr(datasets.Audio, "encode_example", lambda _, it: {"path": it, "bytes": None})
    names = ["cat/1.flac", "cat/test_2.flac", "dog/1.flac"]
    for split in ("training", "dev"):
        for name in names:
            (path := Path("d", split, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encoded(CLIPS["clip0"]))
        if has_metadata:
            listed = datasets.Dataset.from_dict({"file_name": names, "label": [*"xyz"]})
            listed.to_csv(f"d/{split}/metadata.csv")
    loaded = datasets.load_dataset("audiofolder", data_dir="d")
    assert sorted(loaded) == ["train", "validation"]
    for split, theirs in loaded.items():
        name = str if has_metadata else theirs.features["label"].int2str
        expected = {it["audio"]["path"]: name(it["label"]) for it in theirs.data.to_pylist()}
        ours = read("d", split=split, transcripts=False)
        assert {
            str(Path(it.audio.location).resolve()): it.fields["label"] for it in ours
        } == expected


@pytest.mark.parametrize("seed", range(60))
def test_splits_are_those_that_datasets_finds(seed, datasets, tmp_path):
    from datasets.data_files import DataFilesDict, get_data_patterns

    draw = random.Random(seed)
    words = ["train", "training", "dev", "val", "test", "eval", "Train", "contest", "en", "x"]

    def name():
        return (
            draw.choice(["", "", "a-", "7", "_", "."])
            + draw.choice(words)
            + draw.choice(["", "", "_1", "2", " b", "s"])
        )

    def path():
        folder = draw.choice(["", "data/", "data/", f"{name()}/", f"en/{name()}/", "__x/"])
        is_sharded = draw.random() < 0.1
        return folder + (f"{draw.choice(words)}-00000-of-00001" if is_sharded else name())

    names = {f"{it}.parquet" for it in ("other", *(path() for _ in range(draw.randint(1, 5))))}
    for it in names:
        (tmp_path / it).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / it).touch()
    theirs = DataFilesDict.from_patterns(get_data_patterns(str(tmp_path)), str(tmp_path))
    expected = {
        str(split): sorted({str(Path(it).relative_to(tmp_path)) for it in files})
        for split, files in theirs.items()
    }
    assert HubLayout(names, str, "").splits(None) == expected


def test_subsets_and_labels_of_a_card_are_those_that_datasets_finds(datasets):
    for name in ("a/1", "a/x/2", "b/test", "b/train", "c"):
        write_table(f"d/{name}.parquet", [{"audio": b"x", "text": name, "kind": 1}])
    features = datasets.Features(
        audio=datasets.Value("binary"),
        text=datasets.Value("string"),
        kind=datasets.ClassLabel(names=["yes", "no"]),
    )
    card = datasets.info.DatasetCardData(
        configs=[
            {"config_name": "a", "data_files": "a/**/*.parquet", "default": True},
            {"config_name": "b", "data_dir": "b"},
            {"config_name": "c", "data_files": [{"split": "x.1", "path": ["c.*", "a/[0-1]*"]}]},
        ]
    )
    infos = {it: datasets.DatasetInfo(features=features, config_name=it) for it in "ac"}
    datasets.info.DatasetInfosDict(infos).to_dataset_card_data(card)
    Path("d/README.md").write_text(f"---\n{card}\n---\n")
    for subset in (None, "b", "c"):
        for split, theirs in datasets.load_dataset("./d", subset).items():
            name = getattr(theirs.features["kind"], "int2str", int)
            ours = [(it.text, it.fields["kind"]) for it in read("d", subset=subset, split=split)]
            assert ours == [(it["text"], name(it["kind"])) for it in theirs]


def test_from_init_to_results(datasets, rows, tmp_path):
    rows.select(range(4)).to_parquet("d/data/train-00000-of-00001.parquet")
    rows.select([4, 5]).to_parquet("d/data/validation-00000-of-00001.parquet")
    main(["init", "project", "--from", "d"])
    project = Project(
        tmp_path / "project", yaml.safe_load(Path("project/config/config.yaml").read_text())
    )
    project.run()
    assert list(read_manifest(project.results / "validation")) == ["clip4", "clip5"]
    train = arkwright.open_results(project.results)["train"]
    assert np.array_equal(train.audio("clip2"), CLIPS["clip2"])
    assert not list(project.results.glob("store/audio/*/*.wav"))
