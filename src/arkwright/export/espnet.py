"""ESPnet's dump folders, token list, shapes and statistics, and the data half of its configs."""

from pathlib import Path
from typing import Any

from pydantic import Field

from arkwright.config import Config
from arkwright.errors import ConfigError
from arkwright.export import whole_files
from arkwright.export.base import Export, ExportJob
from arkwright.settings import Settings
from arkwright.text.saved import PIECE_MODEL

TOKENS, STATISTICS = "tokens.txt", "feats_stats.npz"
_CMVN = "cmvn/global.npy"
_TABLES = ("text", "text_int", "utt2spk", "spk2utt", "speech_shape", "text_shape", "feats_type")
# ESPnet's two kinds of dump, each with the table of its speech first.
_DUMPS = {
    "raw": ("wav.scp", "utt2num_samples", *_TABLES),
    "extracted": ("feats.scp", "feats_dim", *_TABLES),
}

plan, copy = whole_files.plan, whole_files.copy


class Options(Settings):
    audio: bool = Field(
        default=True, description="Write `dump/raw`, which needs a file for each utterance."
    )
    train: str | None = Field(
        default=None, description="The split to train on; by default the only one of `fit_on`."
    )
    valid: str | None = Field(
        default=None, description="The split to validate on; by default `dev`, or the only other."
    )


def describe(config: Config, options: Options) -> Export:
    if config.vocab.type == "huggingface":
        raise ConfigError("a Hugging Face tokenizer has no blank; choose another vocab.type")
    dumps = ["raw"] * options.audio + ["extracted"] * config.features.enabled
    if not dumps:
        raise ConfigError("with `audio: false` and `features.enabled: false`, there is no speech")
    splits, vocab = sorted(config.splits), config.vocab.saved_files()
    train = _choose("train", options.train, config.training_splits, splits)
    others = [it for it in splits if it not in (train, *config.training_splits)]
    if options.valid is None and not others:
        raise ConfigError(
            "ESPnet needs a split to validate on. Add one, such as `dev`, or set `valid` to one "
            f"of these to validate on training data: {', '.join(splits)}"
        )
    valid = _choose("valid", options.valid, ["dev"] if "dev" in others else others, splits)
    has_statistics = config.features.enabled and "global" in config.cmvn.modes
    read = ["manifest.parquet", "token_ids", "utt2spk", "spk2utt"]
    read += ["feats.scp"] * config.features.enabled
    return Export(
        [
            *(f"vocab/{name}" for name in vocab),
            *(f"{split}/{name}" for split in splits for name in read),
            *[_CMVN] * has_statistics,
        ],
        [
            TOKENS,
            *[PIECE_MODEL] * (PIECE_MODEL in vocab),
            *[STATISTICS] * has_statistics,
            *(f"{dump}.yaml" for dump in dumps),
            *(f"dump/{it}/{to}/{name}" for it in dumps for to in splits for name in _DUMPS[it]),
        ],
        {
            "dumps": dumps,
            "splits": splits,
            "roles": {"train": train, "valid": valid},
            "sample_rate": config.audio.sample_rate,
            "dim": config.features.dim,
            "has_statistics": has_statistics,
        },
        copies=options.audio,
    )


def export(
    job: ExportJob,
    folder: Path,
    options: Options,
    dumps: list[str],
    splits: list[str],
    roles: dict[str, str],
    sample_rate: int,
    dim: int,
    has_statistics: bool,
) -> None:
    import yaml

    from arkwright.export import espnet_tables

    here = f"{job.settings.absolute_root}/{job.relative(folder)}"
    tokens = espnet_tables.EspnetTokens(job.root / "vocab")
    job.write_lines(folder / TOKENS, tokens.tokens)
    text_config = {"token_type": tokens.type, "token_list": f"{here}/{TOKENS}"}
    if tokens.type == "bpe":
        job.write(folder / PIECE_MODEL, (job.root / "vocab" / PIECE_MODEL).read_bytes())
        text_config["bpemodel"] = f"{here}/{PIECE_MODEL}"
    if has_statistics:
        job.write(folder / STATISTICS, espnet_tables.statistics(job.root / _CMVN))
    for split in dict.fromkeys(roles.values()):
        espnet_tables.warn_of_untranscribed(job.root / split)

    # ESPnet's own front end gives other features than those that our statistics describe.
    by_utterance = {"normalize": "utterance_mvn", "normalize_conf": {}}
    by_corpus = {
        "normalize": "global_mvn",
        "normalize_conf": {"stats_file": f"{here}/{STATISTICS}"},
    }
    # This section replaces a recipe's whole, so it is left out at ESPnet's default rate.
    rate = {} if sample_rate == 16_000 else {"frontend_conf": {"fs": sample_rate}}
    speech_config: dict[str, dict[str, Any]] = {
        "raw": {**rate, **by_utterance},
        "extracted": {"input_size": dim, **(by_corpus if has_statistics else by_utterance)},
    }
    for dump in dumps:
        for split in splits:
            source = job.root / split
            tables = espnet_tables.text_tables(source, tokens) | (
                espnet_tables.audio_tables(source, whole_files.paths_by_key(job, split))
                if dump == "raw"
                else espnet_tables.feature_tables(source, dim)
            )
            for name, lines in tables.items():
                job.write_lines(folder / "dump" / dump / split / name, lines)
        config = text_config | speech_config[dump] | _data_config(here, dump, roles)
        job.write(folder / f"{dump}.yaml", yaml.safe_dump(config, sort_keys=False))


def _choose(option: str, given: str | None, likely: list[str], splits: list[str]) -> str:
    if given is None and len(likely) == 1:
        return likely[0]
    if given is None or given not in splits:
        fault = "" if given is None else f"there is no split {given!r}; "
        raise ConfigError(f"{fault}set `{option}` to one of the splits: {', '.join(splits)}")
    return given


def _data_config(here: str, dump: str, roles: dict[str, str]) -> dict[str, Any]:
    # What ESPnet's recipes pass: a batch is halved for each multiple of these lengths.
    config: dict[str, Any] = {"fold_length": [80_000 if dump == "raw" else 800, 150]}
    speech_type = "sound" if dump == "raw" else "kaldi_ark"
    for role, split in roles.items():
        folder = f"{here}/dump/{dump}/{split}"
        config[f"{role}_data_path_and_name_and_type"] = [
            [f"{folder}/{_DUMPS[dump][0]}", "speech", speech_type],
            # Ids and not text, as ESPnet's tokenizers would cut Chinese and symbols otherwise.
            [f"{folder}/text_int", "text", "text_int"],
        ]
        config[f"{role}_shape_file"] = [f"{folder}/speech_shape", f"{folder}/text_shape"]
    return config
