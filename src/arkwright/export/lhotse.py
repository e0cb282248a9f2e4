"""Lhotse's cuts, which point at the stored audio and features."""

from pathlib import Path
from typing import Any

from pydantic import Field

from arkwright.config import Config
from arkwright.errors import ConfigError
from arkwright.export import whole_files
from arkwright.export.base import Export, ExportJob
from arkwright.settings import Settings

# The extractors whose rules Lhotse follows when it mixes such features.
_FEATURE_TYPES = {"fbank": "kaldi-fbank", "mfcc": "kaldi-mfcc", "whisper": "whisper-fbank"}

plan, copy = whole_files.plan, whole_files.copy


class Options(Settings):
    corpus: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z0-9_.+-]{1,100}$",
        description="Name the files `CORPUS_cuts_SPLIT.jsonl.gz`, as icefall's recipes do.",
    )
    audio_files: bool = Field(
        default=False,
        description="Point at a file for each cut, copied where need be, and not into the shards. "
        "Without shards, that is always so.",
    )
    features: bool = Field(default=True, description="Point at stored features, if there are any.")

    def file_name(self, split: str) -> str:
        return f"{self.corpus}_cuts_{split}.jsonl.gz" if self.corpus else f"{split}_cuts.jsonl.gz"


def describe(config: Config, options: Options) -> Export:
    splits = sorted(config.splits)
    inputs = [f"{split}/manifest.parquet" for split in splits]
    features = None
    if options.features and config.features.enabled:
        inputs += [f"{split}/feats.scp" for split in splits]
        features = _describe_features(config)
    has_files = options.audio_files or not config.shards.enabled
    settings = {
        "has_files": has_files,
        "splits": splits,
        "shuffled": config.training_splits,
        "seed": config.seed,
        "features": features,
    }
    return Export(inputs, list(map(options.file_name, splits)), settings, copies=has_files)


def export(
    job: ExportJob,
    folder: Path,
    options: Options,
    has_files: bool,
    splits: list[str],
    shuffled: list[str],
    seed: int,
    features: dict[str, Any] | None,
) -> None:
    import gzip

    from arkwright.export.lhotse_cuts import cut_lines, file_sources, in_random_order, shard_sources

    for split in splits:
        manifest = job.root / split / "manifest.parquet"
        paths = whole_files.paths_by_key(job, split) if has_files else None
        sources = shard_sources(manifest) if paths is None else file_sources(manifest, paths)
        lines = cut_lines(manifest, sources, features)
        with (
            job.create_by_name(folder / options.file_name(split)) as partial,
            partial.open("wb") as file,
            gzip.GzipFile("", "wb", 4, file, mtime=0) as packed,
        ):
            if split in shuffled:
                packed.writelines(in_random_order(lines, seed, partial.parent))
            else:
                packed.writelines(line for _, line in lines)


def _describe_features(config: Config) -> dict[str, Any]:
    features, rate = config.features, config.audio.sample_rate
    if features.min_samples(rate) < features.shift_samples(rate) and features.snip_edges:
        raise ConfigError(
            "Lhotse cannot hold snipped frames that are shorter than their shift; set "
            "`features.snip_edges: false`, or `export.lhotse.features: false`"
        )
    return {
        "type": _FEATURE_TYPES[features.type],
        "num_features": features.dim,
        "frame_shift": features.frame_shift_seconds(rate),
    }
