"""`arkwright init --from URL`."""

from pathlib import Path

import pytest
import yaml
from remote_support import SECRET, serving

from arkwright.cli.main import main
from arkwright.corpora.detect_at_url import survey_url
from arkwright.errors import ArkwrightError

CARD = "---\nconfigs:\n- {config_name: de, data_dir: de}\n- {config_name: en, data_dir: en}\n---\n"
DATASET = "README.md de/train.parquet de/test.parquet en/train.parquet"
OF_GERMAN = {"format": "huggingface", "path": "", "subset": "de"}


def surveyed(write, names, ending=""):
    write({f"c/{name}": CARD for name in names.split()})
    return survey_url(Path("c").absolute().as_uri() + ending)


def one(format, path=""):
    return {"format": format, "path": path}


@pytest.mark.parametrize(
    ("names", "ending", "splits", "passed_over"),
    [
        (DATASET, "", {it: OF_GERMAN | {"split": it} for it in ("train", "test")}, "en/train"),
        (DATASET, "/en/train.parquet", {"train": one("huggingface", "/en/train.parquet")}, None),
        ("cuts.0.jsonl.gz recording.0.tar features.0.tar", "", {"train": one("shar")}, "features"),
        ("s/audio_0.tar s/tarred_audio_manifest.json", "", {"train": one("nemo", "/s")}, None),
        ("EN/EN-B000000.tar README.md", "", {"train": one("emilia", "/EN")}, "README"),
        (
            "train/0.tgz train/1.tgz dev/0.tgz",
            "",
            {it: one("shards", f"/{it}") for it in ("train", "dev")},
            None,
        ),
        ("train-0.tar dev-0.tar", "/train-*", {"train": one("shards", "/train-*")}, None),
    ],
)
def test_names_tell_the_format_and_the_splits(write, names, ending, splits, passed_over):
    found, top = surveyed(write, names, ending), Path("c").absolute().as_uri()
    assert found.splits == {
        name: {"sources": [it | {"path": top + it["path"]}]} for name, it in splits.items()
    }
    expected = [f"1 file(s), such as {passed_over}"] if passed_over else []
    assert all(line.startswith(it) for line, it in zip(found.passed_over, expected, strict=True))


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ("corpus.tar.gz", "do not tell what it holds"),
        ("wav.scp a.wav", "do not tell what it holds"),
        ("train-0.tar dev-0.tar", "several splits"),
        ("0.tar dev/0.tar", "several splits"),
    ],
)
def test_what_names_cannot_tell_is_not_guessed(write, names, problem):
    with pytest.raises(ArkwrightError, match=problem):
        surveyed(write, names)


def test_a_signature_goes_into_the_configuration_alone(write, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving({"0.tar": b"one", "1.tar": b"two"}) as server:
        main(["init", "new", "--from", url := f"{server.url}/{{0..1}}.tar?sig={SECRET}"])
        assert server.gets == []
    config = yaml.safe_load(Path("new/config/config.yaml").read_bytes())
    assert config["splits"] == {"train": {"sources": [one("shards", url)]}}
    printed = capsys.readouterr().out
    assert "{0..1}.tar" in printed and SECRET not in printed
