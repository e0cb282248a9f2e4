"""The real ESPnet trains and decodes, from audio and from our features."""

import shlex
import sys

import kaldiio
import numpy as np
import pytest
import yaml
from toolkit_support import awkward_project, run_shell, snippet
from workflow_support import read_manifest, read_table

import arkwright
import arkwright.text

pytestmark = pytest.mark.consumers

# It imports these for synthesis, enhancement and state-space models, and some download their data.
# It takes transformers for optional, and starts sooner without it.
START_UP = """
import sys
from unittest.mock import MagicMock
for name in (
    "tacotron_cleaner tacotron_cleaner.cleaners jaconv g2p_en jamo hydra omegaconf "
    "ci_sdr fast_bss_eval nltk"
).split():
    sys.modules[name] = MagicMock()
sys.modules["transformers"] = None
"""
# ESPnet takes ten seconds to import, so the manual's commands are noted, and run by one Python.
NOTE_COMMANDS = 'python() { echo "${PWD##*/} $*" >> ../commands; }'
RUN_COMMANDS = """
import contextlib, importlib
for line in open("commands"):
    folder, _, module, *arguments = line.split()
    with contextlib.chdir(folder):
        importlib.import_module(module).main(arguments)
"""
MODEL = {
    "encoder": "transformer",
    "encoder_conf": {"output_size": 16, "attention_heads": 2, "linear_units": 16, "num_blocks": 1},
    "decoder": "transformer",
    "decoder_conf": {"attention_heads": 2, "linear_units": 16, "num_blocks": 1},
    "normalize": "global_mvn",  # as recipes have it; the export's must win
    "optim": "adam",
    "max_epoch": 1,
    "batch_size": 4,
    "num_workers": 0,
    "num_att_plot": 0,
    "use_matplotlib": False,
    "use_tensorboard": False,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    sections = yaml.safe_load(snippet("ESPnet", "yaml"))
    vocab = {"type": "bpe", "size": 22, "symbols": ["[NOISE]"]}
    project = awkward_project(tmp_path_factory.mktemp("espnet"), vocab=vocab, **sections)
    project.run("export")
    return project


@pytest.fixture(scope="module")
def experiments(project):
    """A folder with one for each dump, in which the manual's commands have run."""
    extracted = snippet("ESPnet", "sh")
    raw = extracted.replace("extracted speech=feats.scp", "raw speech=wav.scp")
    raw, script = raw.replace("kaldi_ark", "sound"), NOTE_COMMANDS
    for dump, commands in {"extracted": extracted, "raw": raw}.items():
        (project.folder / dump).mkdir()
        (project.folder / dump / "results").symlink_to(project.results)
        (project.folder / dump / "model.yaml").write_text(yaml.safe_dump(MODEL))
        script += f"\ncd {dump}\n{commands}cd .."
    script += f"\ncommand python -c {shlex.quote(RUN_COMMANDS)}"
    run_shell(script, project.folder, sys.executable, START_UP)
    return project.folder


@pytest.mark.parametrize("dump", ["extracted", "raw"])
def test_the_manual_trains_and_decodes(project, experiments, dump):
    import torch

    exp = experiments / dump / "exp"
    saved = torch.load(exp / "checkpoint.pth", weights_only=False)
    losses = saved["reporter"]["stats"][1]
    assert losses["train"]["total_count"] == 3  # 12 keys, in batches of 4
    assert np.isfinite([losses["train"]["loss"], losses["valid"]["loss"]]).all()
    assert list(read_table(exp / "dev/1best_recog/text")) == list(
        read_manifest(project.results / "dev")
    )
    if dump == "extracted":
        places = read_table(project.results / "train/feats.scp").values()
        frames = np.concatenate([kaldiio.load_mat(place) for place in places])
        np.testing.assert_allclose(saved["model"]["normalize.mean"], frames.mean(0), rtol=1e-4)
        np.testing.assert_allclose(saved["model"]["normalize.std"], frames.std(0), rtol=1e-3)
    else:
        assert "normalize.mean" not in saved["model"]
        assert "frontend.logmel.melmat" in saved["model"]


def test_espnet_reads_our_samples_and_tokens(project):
    from espnet2.train.dataset import ESPnetDataset

    config = yaml.safe_load((project.results / "export/espnet/raw.yaml").read_text())
    tables = config["train_data_path_and_name_and_type"]
    dataset = ESPnetDataset(list(map(tuple, tables)))
    tokens = (project.results / "export/espnet/tokens.txt").read_text().split()
    train = arkwright.open_results(project.results)["train"]
    tokenizer = arkwright.text.load_tokenizer(project.results / "vocab")
    for key, row in read_manifest(project.results / "train").items():
        _, item = dataset[key]
        np.testing.assert_array_equal(item["speech"] * 32768, train.audio(key))
        assert [tokens[it] for it in item["text"]] == tokenizer.tokenize(row["text"])


def test_only_segments_and_speed_copies_are_copied(project):
    paths = read_table(project.results / "export/espnet/dump/raw/train/wav.scp")
    copied = {key for key, path in paths.items() if "/results/store/" in path}
    assert copied == {key for key in paths if key.startswith("sp0.9-") or key == "a0-plain"}
