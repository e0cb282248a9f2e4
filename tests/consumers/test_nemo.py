"""NeMo is large, so these run only where it is installed: pip install 'nemo_toolkit[asr]'."""

from importlib.util import find_spec

import numpy as np
import pytest
from export_support import run_manual
from workflow_support import read_manifest

import arkwright

pytestmark = [
    pytest.mark.consumers,
    pytest.mark.skipif(not find_spec("nemo"), reason="NeMo is not installed"),
]


@pytest.fixture
def configs(copied, monkeypatch):
    monkeypatch.chdir(copied.folder)
    return run_manual("NeMo")


def expected(copied, name="train"):
    split, rows = arkwright.open_results(copied.results)[name], read_manifest(copied.results / name)
    return sorted((split.audio(key).tobytes(), row["text"] or "") for key, row in rows.items())


def as_bytes(audio):
    return (np.asarray(audio) * 32768).astype(np.int16).tobytes()


def classic(copied, config, rank=0, ranks=1, split="train"):
    from nemo.collections.asr.data.audio_to_text_dataset import (
        get_audio_to_text_char_dataset_from_config,
    )
    from omegaconf import OmegaConf

    labels = sorted({letter for _, text in expected(copied, split) for letter in text})
    more = {"labels": labels, "normalize_transcripts": False, "shuffle": False, "batch_size": 2}
    dataset = get_audio_to_text_char_dataset_from_config(
        OmegaConf.merge(config, more), rank, rank, ranks
    )
    return [(as_bytes(it[0]), "".join(labels[id] for id in it[2])) for it in dataset]


def test_the_classic_dataset_reads_the_plain_manifest(copied, configs):
    assert sorted(classic(copied, configs["plain"])) == expected(copied)


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_the_classic_dataset_shares_out_the_tarred_set(copied, configs, ranks):
    shares = [classic(copied, configs["tarred"], rank, ranks) for rank in range(ranks)]
    assert sorted(it for share in shares for it in share) == expected(copied)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_the_classic_dataset_reads_past_empty_tars(copied):
    from omegaconf import OmegaConf

    folder = copied.results / "export/nemo/tarred/dev-1"
    assert not all(path.stat().st_size for path in folder.glob("sharded_manifests/*"))
    found = classic(copied, OmegaConf.load(folder / "classic.yaml"), split="dev-1")
    assert sorted(found) == expected(copied, "dev-1")


@pytest.mark.parametrize("kind", ["plain", "tarred_lhotse", "with_empty_tars"])
def test_the_lhotse_loader_reads_both(copied, configs, kind):
    from nemo.collections.common.data.lhotse import get_lhotse_dataloader_from_config
    from omegaconf import OmegaConf

    class Heard:
        def __getitem__(self, cuts):
            return [(as_bytes(cut.load_audio()[0]), cut.supervisions[0].text) for cut in cuts]

    config, split = configs.get(kind), "train"
    if kind == "with_empty_tars":
        config, split = OmegaConf.load("results/export/nemo/tarred/dev-1/lhotse.yaml"), "dev-1"
    config = OmegaConf.merge(config, {"batch_size": 3, "num_workers": 0, "force_finite": True})
    batches = get_lhotse_dataloader_from_config(config, 0, 1, Heard())
    heard = sorted(tuple(it) for batch in batches for it in batch)
    assert heard == expected(copied, split)
