"""The data half of a WeNet training configuration, with its lists and references."""

import math
from pathlib import Path
from typing import Any

from pydantic import Field

from arkwright.config import Config
from arkwright.errors import ConfigError
from arkwright.export.base import Export, ExportJob
from arkwright.features.options import FeatureOptions
from arkwright.settings import Settings
from arkwright.text.saved import PIECE_MODEL, UNITS

CONFIG, CMVN, SPEAKERS, SYMBOLS = "train.yaml", "global_cmvn", "speakers.txt", "symbols.txt"

_FRAMING = ("num_mel_bins", "frame_length", "frame_shift", "dither")
# WeNet's name for each type of feature, and the only options that its configuration has.
_FEATURES = {
    "fbank": ("fbank", (*_FRAMING, "window_type")),
    "mfcc": ("mfcc", (*_FRAMING, "num_ceps", "low_freq", "high_freq")),
    "whisper": ("log_mel_spectrogram", ("num_mel_bins",)),
}
# These change nothing while the options that WeNet lacks are at their defaults.
_WITHOUT_EFFECT = ("type", "device", "engine", "raw_energy", "energy_floor")
# What WeNet's own decoder puts in its filter to keep everything.
_NO_LIMIT = 102_400


class Options(Settings):
    speakers: bool = Field(
        default=False,
        description="Give batches the ids of `vocab/speakers.txt`. WeNet can do so only from raw "
        "lists, so no shard lists are written.",
    )


def describe(config: Config, options: Options) -> Export:
    if config.vocab.type == "huggingface":
        raise ConfigError(
            "WeNet's training cannot load a Hugging Face tokenizer; choose another vocab.type"
        )
    training = config.training_splits
    if options.speakers and any(1 not in config.splits[it].speed_perturb for it in training):
        raise ConfigError(
            "speakers: raw lists hold the originals, so speed_perturb must include 1.0 for their "
            "speakers to have ids"
        )
    splits, vocab = sorted(config.splits), config.vocab.saved_files()
    has_shards = config.shards.enabled and not options.speakers
    if not has_shards and not config.raw_lists:
        raise ConfigError(
            "without shards, or with `speakers`, WeNet trains from raw lists; set `raw_lists: true`"
        )
    copied = {SPEAKERS: f"vocab/{SPEAKERS}"}
    if "global" in config.cmvn.modes:
        copied[CMVN] = f"cmvn/{CMVN}"
    if PIECE_MODEL in vocab:
        copied[PIECE_MODEL] = f"vocab/{PIECE_MODEL}"
    read = ["manifest.parquet", *["shards.list"] * has_shards]
    written = [
        *["raw.list", "raw.text"] * config.raw_lists,
        *["shard.list", "shard.text"] * has_shards,
    ]
    inputs = {*copied.values(), *(f"vocab/{name}" for name in vocab)}
    return Export(
        sorted(inputs) + [f"{split}/{name}" for split in splits for name in read],
        [CONFIG, UNITS, SYMBOLS, *copied, *(f"{it}/{name}" for it in splits for name in written)],
        {
            "splits": splits,
            "training": training,
            "copied": copied,
            "shard_metadata": config.metadata if has_shards else None,
            "input_dim": config.features.dim,
            "dataset_conf": _dataset_conf(config, has_shards),
            **({} if config.raw_lists else {"raw_lists": False}),
        },
    )


def export(
    job: ExportJob,
    folder: Path,
    options: Options,
    splits: list[str],
    training: list[str],
    copied: dict[str, str],
    shard_metadata: str | None,
    input_dim: int,
    dataset_conf: dict[str, Any],
    raw_lists: bool = True,
) -> None:
    import yaml

    from arkwright.export import wenet_lists
    from arkwright.export.wenet_tokens import WenetTokens

    here = f"{job.settings.absolute_root}/{job.relative(folder)}"
    manifests = {split: job.root / split / "manifest.parquet" for split in splits}
    tokens = WenetTokens(job.root / "vocab")
    for split in training:
        tokens.check(manifests[split])
    job.write_lines(folder / UNITS, (f"{unit} {i}" for i, unit in enumerate(tokens.units)))
    job.write_lines(folder / SYMBOLS, tokens.symbols)
    for name, source in copied.items():
        job.write(folder / name, (job.root / source).read_bytes())

    has_speakers = options.speakers
    if shard_metadata is not None:
        has_speakers = wenet_lists.shards_need_speakers(manifests, shard_metadata)
        for split, manifest in manifests.items():
            job.write(
                folder / split / "shard.list", (job.root / split / "shards.list").read_bytes()
            )
            job.write_lines(folder / split / "shard.text", wenet_lists.shard_text(manifest))
    for split, manifest in manifests.items():
        if raw_lists:
            lines = wenet_lists.raw_list(manifest, has_speakers)
            job.write_lines(folder / split / "raw.list", lines)
            job.write_lines(folder / split / "raw.text", wenet_lists.raw_text(manifest))
        if split not in training:
            wenet_lists.warn_of_cut_keys(manifest)

    if has_speakers:
        dataset_conf = dataset_conf | {"speaker_conf": {"speaker_table_path": f"{here}/{SPEAKERS}"}}
    cmvn = {"cmvn_file": f"{here}/{CMVN}", "is_json_cmvn": True}
    config = {
        **tokens.config(f"{here}/{UNITS}", f"{here}/{SYMBOLS}", f"{here}/{PIECE_MODEL}"),
        **({"cmvn": "global_cmvn", "cmvn_conf": cmvn} if CMVN in copied else {"cmvn": None}),
        "input_dim": input_dim,
        "dataset": "asr",
        "dataset_conf": dataset_conf,
    }
    job.write(folder / CONFIG, yaml.safe_dump(config, sort_keys=False))


def _dataset_conf(config: Config, has_shards: bool) -> dict[str, Any]:
    is_perturbed = any(config.splits[it].speed_perturb != [1] for it in config.training_splits)
    return {
        # The workflow has filtered already, and WeNet's defaults would drop more without a word.
        "filter_conf": {
            "min_length": 0,
            "max_length": max(_NO_LIMIT, math.ceil(config.filter.max_seconds * 100) + 1),
            "token_min_length": 1,
            "token_max_length": _NO_LIMIT,
            "min_output_input_ratio": 0.0,
            "max_output_input_ratio": float(_NO_LIMIT),
        },
        "resample_conf": {"resample_rate": config.audio.sample_rate},
        # Shards hold the speed copies, and raw lists do not.
        "speed_perturb": is_perturbed and not has_shards,
        **_feature_conf(config.features),
        "spec_aug": True,
        "spec_aug_conf": {"num_t_mask": 2, "num_f_mask": 2, "max_t": 50, "max_f": 10},
        "shuffle": True,
        "shuffle_conf": {"shuffle_size": 1500},
        "sort": True,
        "sort_conf": {"sort_size": 500},
        "batch_conf": {"batch_type": "static", "batch_size": 16, "max_frames_in_batch": 12000},
    }


def _feature_conf(features: FeatureOptions) -> dict[str, Any]:
    name, known = _FEATURES[features.type]
    lacking = [
        option
        for option, field in FeatureOptions.model_fields.items()
        if option not in (*known, *_WITHOUT_EFFECT) and getattr(features, option) != field.default
    ]
    if lacking:
        raise ConfigError(
            f"WeNet computes its own {features.type} features, and has no setting for "
            f"{', '.join(f'features.{it}' for it in lacking)}; use the default, or no WeNet export"
        )
    return {"feats_type": name, f"{name}_conf": {it: getattr(features, it) for it in known}}
