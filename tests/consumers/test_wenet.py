"""The real WeNet trains, decodes and scores every utterance.

Set WENET to a checkout. WeNet needs a torchaudio before 2.9, so set WENET_PYTHON to a Python that
has one, with librosa, langid, openai-whisper, sentencepiece and tensorboardX.
"""

import json
import os
import re
import sys

import numpy as np
import pytest
import yaml
from toolkit_support import awkward_project, run_shell, snippet
from workflow_support import read_manifest, read_table

import arkwright

WENET, PYTHON = os.environ.get("WENET"), os.environ.get("WENET_PYTHON", sys.executable)
pytestmark = [pytest.mark.consumers, pytest.mark.skipif(not WENET, reason="WENET is not set")]

# DeepSpeed is imported and not used.
START_UP = """
import sys
from unittest.mock import MagicMock
for name in ("", ".runtime.zero.stage3", ".runtime.zero.stage_1_and_2", ".utils.zero_to_fp32"):
    sys.modules["deepspeed" + name] = MagicMock(add_config_arguments=lambda parser: parser)
"""
# One rank that meets itself in a file, as torchrun would listen on every interface.
ONE_RANK = """
torchrun() {
    GLOO_SOCKET_IFNAME=lo RANK=0 WORLD_SIZE=1 python -c '
import functools, os, runpy, sys, torch.distributed as dist
meeting = dist.FileStore("meeting", 1)
dist.init_process_group = functools.partial(
    dist.init_process_group, store=meeting, rank=0, world_size=1)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")' "$@"
}
"""
SMALL = {"attention_heads": 2, "linear_units": 16, "num_blocks": 1}
MODEL = {
    "model": "asr_model",
    "model_conf": {"ctc_weight": 0.5},
    "encoder": "transformer",
    "encoder_conf": {"output_size": 16, **SMALL},
    "decoder": "transformer",
    "decoder_conf": SMALL,
    "tokenizer": "paraformer",  # the export's must win
    "optim": "adam",
    "optim_conf": {"lr": 0.002},
    "scheduler": "warmuplr",
    "scheduler_conf": {"warmup_steps": 10},
    "max_epoch": 1,
    "accum_grad": 1,
    "grad_clip": 5,
    "log_interval": 1,
}
READ = """
import json, sys, yaml
from wenet.dataset.dataset import Dataset
from wenet.utils.init_tokenizer import init_tokenizer
config, kind = yaml.safe_load(open("results/export/wenet/train.yaml")), sys.argv[1]
conf, seen = config["dataset_conf"] | {"spec_aug": False, "speed_perturb": False}, {}
for batch in Dataset(kind, f"results/export/wenet/train/{kind}.list", init_tokenizer(config), conf):
    for at, key in enumerate(batch["keys"]):
        seen[key] = {
            "ids": batch["target"][at, : batch["target_lengths"][at]].tolist(),
            "feats": batch["feats"][at, : batch["feats_lengths"][at]].tolist(),
            "speaker": int(batch["speaker"][at]) if "speaker" in batch else None,
        }
print(json.dumps(seen))
"""


def run(script, project):
    return run_shell(script, project.folder, PYTHON, START_UP, PYTHONPATH=WENET)


def read(project, kind):
    (project.folder / "read.py").write_text(READ)
    return json.loads(run(f"python read.py {kind}", project).splitlines()[-1])


@pytest.mark.parametrize(
    ("kind", "vocab"),
    [
        ("shard", {"type": "char", "symbols": ["[NOISE]"]}),
        ("raw", {"type": "bpe", "size": 24, "sos_eos": "last"}),
        ("shard", {"type": "unigram", "size": 25, "ids": "sentencepiece"}),
    ],
)
def test_the_manual_scores_every_utterance(tmp_path, kind, vocab):
    sections = yaml.safe_load(snippet("WeNet", "yaml"))
    project = awkward_project(tmp_path, {"gender": "f"}, vocab=vocab, **sections)
    assert "would cut keys such as b1-é北" in project.run("export").output
    (project.folder / "model.yaml").write_text(yaml.safe_dump(MODEL))
    script = snippet("WeNet", "sh").replace("type=shard", f"type={kind}")
    numbered = snippet("Keys that are not ASCII", "sh")
    plain, renumbered = run(f"{ONE_RANK}{script}echo NEXT\n{numbered}", project).split("NEXT\n")

    keys = list(read_table(project.results / f"export/wenet/dev/{kind}.text"))
    assert len(keys) == len(read_manifest(project.results / "dev"))
    scored = re.findall(r"^utt: (.*)", plain, re.MULTILINE)
    assert [it for it in keys if it not in scored] == ["b1-é北"]
    assert re.findall(r"^utt: (.*)", renumbered, re.MULTILINE) == list("123456")
    losses = yaml.safe_load((project.folder / "exp/epoch_0.yaml").read_text())["loss_dict"]
    assert 0 < losses["loss"] < np.inf


@pytest.mark.parametrize(
    "sections",
    [
        {"vocab": {"type": "char"}},
        {"vocab": {"type": "word"}, "features": {"type": "mfcc"}},
        {
            "vocab": {"type": "unigram", "size": 18, "symbols": ["[NOISE]"]},
            "features": {"type": "whisper"},
        },
        {
            "vocab": {"type": "bpe", "size": 30, "ids": "sentencepiece"},
            "text": {"normalize": ["lower"]},
        },
        {"text": {"normalize": [{"regex": r"\[NOISE]", "replace": "<unk>"}]}},
    ],
)
def test_batches_hold_our_ids_and_features(tmp_path, sections):
    from urllib.parse import unquote

    project = awkward_project(tmp_path, export={"wenet": {}}, **sections)
    project.run("export", "tokens", "features")
    seen = {unquote(key): it for key, it in read(project, "shard").items()}
    ids = {key: " ".join(map(str, it["ids"])) for key, it in seen.items()}
    assert ids == read_table(project.results / "train/token_ids")
    train = arkwright.open_results(project.results)["train"]
    for key, it in seen.items():
        np.testing.assert_allclose(it["feats"], train.features(key), atol=5e-3)


def test_speaker_ids_come_from_raw_lists_only(tmp_path):
    project = awkward_project(tmp_path, {"gender": "f"}, export={"wenet": {}})
    assert "gives every speaker in shards the id 0" in project.run("export").output
    assert {it["speaker"] for it in read(project, "shard").values()} == {0}

    project.configure(export={"wenet": {"speakers": True}})
    project.run("export")
    numbers = read_table(project.results / "vocab/speakers.txt")
    rows = read_manifest(project.results / "train").values()
    assert {key: str(it["speaker"]) for key, it in read(project, "raw").items()} == {
        row["key"]: numbers[row["speaker"]] for row in rows if row["speed"] == 1
    }
    assert not (project.results / "export/wenet/train/shard.list").exists()
