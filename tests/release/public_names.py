"""A user's program, written for release 0.1.0, that uses every public name.

It runs in a project's folder. Add to it when a name becomes public; never change a line to suit
the code.
"""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

import arkwright
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.features import fbank, mfcc, whisper
from arkwright.loader import EgsDataset, ParallelLoader, SpeechLoader
from arkwright.loader.speech import distortions, spectral, tasks, waveform
from arkwright.loader.speech.wenet import from_collate_conf, from_osum, from_wenet
from arkwright.loader.torch import TorchLoader
from arkwright.text import Tokenizer, load_tokenizer

SHARDS, VOCAB, PAIRS = "results/train/shards.list", "results/vocab", "results/parallel/ende"
FEATS = "scp:results/train/feats.scp"


def write(name, text):
    Path(name).write_text(text)
    return name


def resumes(loader):
    loader.set_epoch(epoch=1)
    next(iter(loader))
    loader.load_state_dict(state=json.loads(json.dumps(loader.state_dict())))
    return len(list(loader)) == len(loader) - 1


def use_package():
    assert Path(arkwright.snakefile()).is_file()
    assert issubclass(ConfigError, ArkwrightError) and issubclass(ConfigError, ValueError)
    # The functions in these may change; their homes stay.
    assert all(module.__name__ for module in (distortions, spectral, tasks, waveform))


def use_features():
    samples = np.random.default_rng(0).uniform(-0.1, 0.1, 16000)
    given = {"samples": samples, "sample_rate": 16000, "seed": 3, "key": "utt1"}
    assert fbank(**given, dither=0.1, device="cpu", engine="auto").shape == (98, 80)
    assert mfcc(**given, use_energy=True).shape == (98, 13)
    assert whisper(**given, num_mel_bins=128).shape == (100, 128)


def use_tokenizer():
    tokenizer = pickle.loads(pickle.dumps(load_tokenizer(folder=VOCAB)))
    assert isinstance(tokenizer, Tokenizer)
    assert tokenizer.detokenize(tokens=tokenizer.tokenize(text="RED FOX")) == "RED FOX"
    assert tokenizer.decode(ids=tokenizer.encode(text="RED FOX")) == "RED FOX"
    assert len(tokenizer) == len(tokenizer.tokens)
    assert tokenizer.tokens[tokenizer.unknown_id] == "<unk>"


def use_speech_loader():
    recordings = write("recordings.list", "corpus/007.wav\n")
    methods = {
        "gain_db": {"db": -3},
        "max_distortion": {"max_db": -20},
        "jag_distortion": {"mask_number": 2},
        "fence_distortion": {"mask_number": 2, "max_db": -20},
        "poly_distortion": {"a": 1, "m": 1, "n": 1},
        "quad_distortion": {},
        "none_distortion": {},
    }
    config = {
        "speakers": "results/vocab/speakers.txt",
        "text": {
            "osum_cleanup": False,
            "end_id": 2,
            "prompts": write("prompts.yaml", "<TRANSCRIBE>: [RED OWL]\n"),
            "speech_tokens": "osum",
            "speech_token_marker": 4096,
        },
        "filter": {
            "min_frames": 0,
            "max_frames": 1000,
            "min_tokens": 1,
            "max_tokens": 200,
            "min_tokens_per_frame": 0,
            "max_tokens_per_frame": 10,
            "max_sequence": 500,
            "required": ["text", "task"],
            "ctc_subsampling": 1,
            "crop_tasks": ["<CAPTION>"],
        },
        "audio": {"sample_rate": 16000, "channel": "mix"},
        "speed": {"factors": [0.9, 1.0]},
        "distortion": {
            "probability": 1,
            "methods": [
                {"name": name, "method_rate": 0.1, "point_rate": 0.5, "params": params}
                for name, params in methods.items()
            ],
        },
        "reverb": {"recordings": recordings, "probability": 1},
        "noise": {"recordings": recordings, "probability": 1, "min_snr": 5, "max_snr": 20},
        "dither": 0.1,
        "trailing_zeros": 160,
        "features": {"type": "fbank", "num_mel_bins": 12},
        "cmvn": {"mode": "global", "path": "results/cmvn/global_cmvn", "norm_vars": True},
        "feature_dither": 0.1,
        "substitution": {"count": 1, "max_frames": 3},
        "time_warp": {"max_frames": 3},
        "masks": {"time_masks": 1, "max_frames": 3, "frequency_masks": 1, "max_bins": 2},
        "trim": {"max_frames": 2},
        "task_weights": {"<TRANSCRIBE>": 2},
        "order": {"shuffle": True, "shuffle_size": 100, "sort": "buffer", "sort_size": 10},
        "batch": {"size": 2, "max_frames": 1000, "max_sequence": 1000},
        "pad": {"target": -100, "pcm": True},
        "read": {
            "on_error": "skip",
            "buffer_megabytes": 64,
            "timeout_seconds": 5,
            "retries": 1,
            "retry_seconds": 1,
        },
        "stream_steps": None,
    }
    loader = SpeechLoader(
        source={SHARDS: 1}, tokenizer=VOCAB, config=config, rank=0, world_size=1, seed=0
    )
    assert next(iter(loader)).keys() >= {
        *("keys", "feats", "feats_lengths", "pcm", "pcm_length", "target", "target_lengths"),
        *("text", "prompt", "prompt_lengths", "output_type", "speaker", "metadata"),
        *("task", "lang", "emotion", "gender"),
    }
    assert resumes(loader)
    assert loader.dropped["missing_field"] and not loader.skipped and loader.repeats == 0
    assert not loader.streams and isinstance(loader.tokenizer, Tokenizer)

    line = {"key": "a", "wav": "corpus/007.wav", "txt": "OWL", "task": "<TEXT2TOKEN>"}
    [batch] = SpeechLoader(write("a.list", json.dumps(line | {"speech_token": [7, 8]})), VOCAB)
    assert batch["speech_tokens"].tolist() == [[7, 8, 4096]]
    assert batch["speech_tokens_length"].tolist() == [3]

    batches = TorchLoader(loader=SpeechLoader(SHARDS, VOCAB), num_workers=1)
    assert isinstance(next(iter(batches))["feats"], torch.Tensor) and resumes(batches)


def use_converters():
    conf = {"fbank_conf": {"num_mel_bins": 40}}
    for config in (
        from_wenet(dataset_conf=conf),
        from_osum(dataset_conf=conf, echat=True),
        from_collate_conf(
            collate_conf={"feature_extraction_conf": {"mel_bins": 40}}, dataset_conf={}
        ),
    ):
        assert config["features"]["num_mel_bins"] == 40


def use_parallel_loader():
    config = {
        "filter": {"max_length": 100, "min_length": 0},
        "order": {"shuffle": True, "sort": "buffer", "sort_size": 10, "shuffle_batches": True},
        "batch": {"size": 4, "max_tokens": 100, "drop_last": False},
        "pad": {"id": 0, "heads": 2, "bias_views": True},
        "inference": False,
        "every_rank_gets_all": False,
    }
    common = {"config": config, "rank": 0, "world_size": 1, "seed": 0}
    loader = ParallelLoader(f"{PAIRS}/train", **common)
    assert next(iter(loader)).keys() == {
        *("src_word", "src_pos", "trg_word", "trg_pos", "lbl_word", "lbl_weight", "index"),
        *("src_slf_attn_bias", "trg_slf_attn_bias", "trg_src_attn_bias"),
    }
    assert resumes(loader) and resumes(TorchLoader(loader))
    assert loader.summary["trg"].keys() == {"size", "start", "end", "unknown"}
    assert loader.dropped == {"too_long": 0, "too_short": 0} and loader.repeats == 0
    words = loader.vocabulary(side="src")
    assert words.decode(words.encode("red fox")) == "red fox"

    common |= {"src_vocab": f"{PAIRS}/src.vocab", "trg_vocab": f"{PAIRS}/trg.vocab"}
    common |= {"src_model": None, "trg_model": None, "delimiter": " ", "byte_mode": False}
    common |= {"marks": {"start": "<s>", "end": "<e>", "unknown": "<unk>"}, "encoding": "utf-8"}
    for files in (
        {"src": "corpus/train.en", "trg": "corpus/train.de"},
        {"tsv": "corpus/dev.tsv", "separator": "\t", "columns": [1, 2]},
    ):
        loader = ParallelLoader.from_text(**files, **common)
        assert len(loader) and not loader.rejects


def use_egs():
    egs = EgsDataset(list_file="results/train/egs/egs.list", subset=1, transforms=[np.abs], seed=0)
    egs.set_epoch(epoch=1)
    features, label = egs[0]
    assert features.min() >= 0 and label.shape == (1,) and len(egs) == len(egs.keys)
    egs.set_subset(index=0)
    egs.advance(step=-1)
    assert egs.subset == egs.num_subsets - 1


def command(line, makes=()):
    words = [sys.executable, "-m", "arkwright", *line.split()]
    printed = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
    assert all(Path(name).stat().st_size for name in makes)
    return printed


def use_commands():
    assert arkwright.__version__.encode() in command("--version")
    command("init new --from corpus/dev", ["new/Snakefile", "new/config/config.yaml"])
    command("verify results --quick")
    command("clean results --delete")
    command("show results 007 --split train --wav a.wav --png a.png", ["a.wav", "a.png"])
    assert command(
        f"wav corpus/both.wav --offset 0 --size {Path('corpus/both.wav').stat().st_size} "
        "--start 0.05 --end 0.15 --channel 1 --sample-rate 8000 --speed 1.1"
    ).startswith(b"RIFF")
    write("steps.yaml", "process: [{type: delta, order: 1}]\n")
    command(
        "compute-cmvn-stats --in-filetype mat --out-filetype npy --preprocess-conf steps.yaml "
        f"--allow-pipes --verbose 0 {FEATS} global.npy",
        ["global.npy"],
    )
    command(f"compute-cmvn-stats -V 0 --spk2utt results/train/spk2utt {FEATS} ark:spk.ark")
    for speakers in ("--utt2spk results/train/utt2spk", "--spk2utt results/train/spk2utt"):
        command(
            "apply-cmvn --norm-means true --norm-vars true --reverse false --stats-filetype mat "
            "--in-filetype mat --out-filetype mat --compress true --compression-method 2 "
            f"--write-num-frames ark,t:frames --allow-pipes --verbose 0 -V 0 {speakers} "
            f"ark:spk.ark {FEATS} ark,scp:normed.ark,normed.scp",
            ["frames", "normed.scp"],
        )


def use_rule_names():
    words = [sys.executable, "-m", "snakemake", "--list-rules"]
    printed = subprocess.run(words, stdout=subprocess.PIPE, check=True, text=True).stdout
    assert set(printed.split()) >= {
        *("all", "lists", "shards", "features", "cmvn", "vocab", "tokens", "egs", "parallel"),
        *("report", "pack", "extract"),
    }


if __name__ == "__main__":
    use_package()
    use_features()
    use_tokenizer()
    use_speech_loader()
    use_converters()
    use_parallel_loader()
    use_egs()
    use_commands()
    use_rule_names()
