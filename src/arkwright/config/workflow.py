"""The workflow's configuration. Defaults live in these models and nowhere else."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, field_validator, model_validator

from arkwright.audio.limits import (
    MAX_CHANNELS,
    MAX_SAMPLE_RATE,
    MIN_SAMPLE_RATE,
    OPUS_SAMPLE_RATES,
)
from arkwright.config.egs import EgsOptions
from arkwright.config.export import Exports
from arkwright.config.parallel import ParallelOptions
from arkwright.config.publish import PublishOptions
from arkwright.config.recognition import why_senseless
from arkwright.config.select import SelectOptions
from arkwright.corpora.carve import Listing, group_by_corpus
from arkwright.corpora.fetch.urls import public
from arkwright.corpora.options import SourceOptions
from arkwright.features.options import FeatureOptions
from arkwright.recognition.models.options import RecogniserOptions
from arkwright.settings import Settings, suggestion
from arkwright.text.options import TextOptions, VocabOptions

FOLDER_NAME = r"\w[\w.+\-]*"
_SEARCH_THEIR_FOLDER = ("folder", "shards", "huggingface", "emilia", "nemo", "libritts", "timed")
_RESERVED = {"cmvn", "logs", "parallel", "store", "vocab", "report.html", "provenance.json"}

Overlap = Literal["keys", "speakers", "sentences", "audio"]


def _check_locale_can_name(path: str) -> None:
    """Jobs name files in UTF-8, and Snakemake must mean the same ones."""
    if not path.isascii() and sys.getfilesystemencoding() != "utf-8":
        raise ValueError(f"the locale is not UTF-8, so set PYTHONUTF8=1 to use {path!a}")


def _check_folder_name(name: str) -> str:
    _check_locale_can_name(name)
    if not re.fullmatch(FOLDER_NAME, name) or len(name.encode()) > 100:
        raise ValueError("this name becomes a folder: use up to 100 letters, digits and _ . + -")
    return name


def _check_split_name(name: str) -> str:
    if name.lower() in _RESERVED:
        raise ValueError("the results folder uses this name itself; choose another")
    return _check_folder_name(name)


class SplitOptions(Settings):
    sources: list[SourceOptions] = Field(min_length=1, description="Where its utterances are.")
    speed_perturb: list[Annotated[float, Field(ge=0.5, le=2, strict=True)]] = Field(
        default=[1.0],
        min_length=1,
        description="A copy is made at each speed; those not at 1.0 are keyed `sp0.9-KEY`.",
    )

    select: SelectOptions = Field(
        default_factory=SelectOptions, description="Which utterances stay, clause by clause."
    )

    @field_validator("speed_perturb")
    @classmethod
    def _sort_speeds(cls, speeds: list[float]) -> list[float]:
        if len(set(speeds)) < len(speeds):
            raise ValueError("a speed is listed twice")
        return sorted(map(float, speeds))


class AudioOptions(Settings):
    sample_rate: int = Field(
        default=16000, ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE, description="Of all outputs, in Hz."
    )
    channel: int | Literal["mix"] = Field(
        default="mix", description="`mix` averages the channels; a number from 0 takes one."
    )

    @field_validator("channel", mode="before")
    @classmethod
    def _check_channel(cls, value: Any) -> Any:
        if value != "mix" and (str(value) not in map(str, range(MAX_CHANNELS))):
            raise ValueError(f"must be mix, or a channel from 0 to {MAX_CHANNELS - 1}: {value!r}")
        return value


class FilterOptions(Settings):
    min_seconds: float = Field(
        default=0.1, ge=0, description="Reject an utterance that is shorter, at any of its speeds."
    )
    max_seconds: float = Field(
        default=102.4, gt=0, description="Reject an utterance that is longer, at any of its speeds."
    )
    max_rejected: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="The share of a split that may be faulty before the run fails. "
        "The two limits above do not count.",
    )

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min_seconds > self.max_seconds:
            raise ValueError(f"min_seconds is more than max_seconds ({self.max_seconds:g})")
        return self


class LeakageOptions(Settings):
    fail_on: list[Overlap] = Field(
        default=[],
        description="What fails the run if a `fit_on` split shares it with another split. "
        "The rest is warned about.",
    )
    drop: list[Overlap] | bool = Field(
        default=False,
        description="Drop from the `fit_on` splits what they share with another split: "
        "`true` for every kind, or a list of kinds.",
    )

    @property
    def dropped(self) -> list[str]:
        return [it for it in get_args(Overlap) if self.drop is True or it in (self.drop or ())]


class ChunkOptions(Settings):
    utterances: int = Field(
        default=2000, ge=1, description="Mean size of a unit of work, before speed perturbation."
    )


class ShardOptions(Settings):
    enabled: bool = Field(default=True, description="Write tar shards.")
    utterances: int = Field(default=1000, ge=1, description="The most in one shard.")
    codec: Literal["wav", "flac", "opus"] = Field(default="wav", description="Of the audio.")


class StoredFeatureOptions(FeatureOptions):
    enabled: bool = Field(
        default=True, description="Write arks. Without them, features are still computed for CMVN."
    )
    compress: bool = Field(default=False, description="Write Kaldi's compression method 2.")


class CmvnOptions(Settings):
    modes: list[Literal["global", "speaker", "utterance"]] = Field(
        default=["global", "speaker"], description="The statistics to gather; may be empty."
    )


class Config(Settings):
    output: str = Field(
        default="results",
        min_length=1,
        description="The results folder. Relative paths start at the working directory.",
    )
    seed: int = Field(default=0, description="Decides all shuffling, sampling and dither.")
    splits: dict[Annotated[str, AfterValidator(_check_split_name)], SplitOptions] = Field(
        default={}, description="Speech data, by the name of each split."
    )
    fit_on: list[str] = Field(
        default=[],
        description="The splits that the vocabulary and global CMVN see. "
        "By default those named `train*`, or the only split.",
    )
    metadata: Literal["auto", "always", "never"] = Field(
        default="auto",
        description="What `data.list` and shards hold besides audio and text. `auto`: the fields "
        "of the source, but not a speaker alone. `always`: also speaker and duration. "
        "`never`: nothing.",
    )
    raw_lists: bool = Field(
        default=True,
        description="Write `data.list` and `format.data`. They need a WAV copy of each utterance "
        "that is not in a plain file, such as one in a tar or in Parquet.",
    )
    recogniser: RecogniserOptions | None = Field(
        default=None, description="The model for sources with `check`, `segment` or `transcribe`."
    )
    audio: AudioOptions = Field(default_factory=AudioOptions, description="Decoding.")
    text: TextOptions = Field(default_factory=TextOptions, description="Transcripts.")
    filter: FilterOptions = Field(default_factory=FilterOptions, description="What is rejected.")
    leakage: LeakageOptions = Field(
        default_factory=LeakageOptions, description="Overlap of training and evaluation."
    )
    chunks: ChunkOptions = Field(default_factory=ChunkOptions, description="Units of work.")
    shards: ShardOptions = Field(default_factory=ShardOptions, description="Tar shards.")
    features: StoredFeatureOptions = Field(
        default_factory=StoredFeatureOptions, description="Features and their arks."
    )
    cmvn: CmvnOptions = Field(default_factory=CmvnOptions, description="CMVN statistics.")
    vocab: VocabOptions = Field(default_factory=VocabOptions, description="Tokens.")
    egs: EgsOptions | None = Field(default=None, description="Speaker examples for Kaldi's nnet3.")
    parallel: dict[Annotated[str, AfterValidator(_check_folder_name)], ParallelOptions] = Field(
        default={}, description="Translation corpora, by name."
    )
    export: Exports = Field(
        default_factory=dict,
        description="What to write for each toolkit. An empty section takes the defaults.",
    )
    publish: PublishOptions | None = Field(
        default=None, description="Where the target `publish` uploads what a trainer needs."
    )

    @property
    def training_splits(self) -> list[str]:
        named_train = [name for name in self.splits if name.startswith("train")]
        only = list(self.splits) if len(self.splits) == 1 else []
        return sorted(set(self.fit_on or named_train or only))

    @property
    def computes_features(self) -> bool:
        return self.features.enabled or bool(self.cmvn.modes)

    def without_secrets(self) -> dict[str, Any]:
        """Results get passed on, and a signed URL is a key to its owner's storage."""
        values = self.model_dump()
        for name, split in self.splits.items():
            sources = [source.without_secrets().model_dump() for source in split.sources]
            values["splits"][name]["sources"] = sources
        return values

    @field_validator("output")
    @classmethod
    def _check_output(cls, output: str) -> str:
        if re.search(r"[{}|]|^~", output) or not output.isprintable() or output != output.strip():
            raise ValueError(
                "Snakemake and Kaldi cannot use a path that starts with ~, "
                "or holds { } |, control characters or outer spaces"
            )
        return output

    @model_validator(mode="after")
    def _check_results_folder(self) -> Self:
        results = Path(os.path.abspath(self.output))
        _check_locale_can_name(str(results))
        if re.search(r"[\x00-\x1f\ud800-\udfff]", str(results)):
            raise ValueError(f"output: a list cannot hold the path {str(results)!a}")
        for path in (results, *results.parents):
            if os.path.lexists(path) and not os.path.isdir(path):
                raise ValueError(f"output: {path} is there already, and is not a folder")
        return self

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        if not self.splits and not self.parallel:
            raise ValueError("splits: give at least one split (or a corpus under `parallel`)")
        self._check_named("fit_on", self.fit_on)
        self._check_named("egs.splits", self.egs.splits if self.egs else [])
        if self.splits and not self.training_splits:
            raise ValueError(
                "fit_on: no split is named train*, so list those that the vocabulary and "
                f"global CMVN should see (there are {', '.join(self.splits)})"
            )
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        listings = [
            Listing(name, number, source)
            for name, split in self.splits.items()
            for number, source in enumerate(split.sources)
        ]
        group_by_corpus(listings)
        for path in (it for split in self.splits.values() for it in split.select.files()):
            _check_locale_can_name(path)
        results = Path(self.output).resolve()
        for name, _, source in listings:
            _check_locale_can_name(public(source.archive or source.path or ""))
            if source.archive is None and source.path is not None and not source.listed_url:
                self._check_apart(name, source, Path(source.path).resolve(), results)
        return self

    @model_validator(mode="after")
    def _check_recognition(self) -> Self:
        for name, split in self.splits.items():
            longest = self.filter.max_seconds * min(split.speed_perturb)
            for number, source in enumerate(split.sources):
                if why := why_senseless(source, self.recogniser is not None, longest):
                    raise ValueError(f"splits.{name}.sources.{number}: {why}")
        return self

    def _check_apart(self, split: str, source: SourceOptions, path: Path, results: Path) -> None:
        """The run must neither write over a source nor find its own files in one."""
        holder = path.parent if path.is_file() else path
        is_ours = holder.name in self.splits or holder.name in _RESERVED
        if (holder.parent == results and is_ours) or holder.is_relative_to(results / "store"):
            raise ValueError(
                f"output: the results would overwrite {source.path}, a source of split {split}; "
                "choose another folder"
            )
        if source.format in _SEARCH_THEIR_FOLDER and results.is_relative_to(path):
            raise ValueError(
                f"output: {self.output} is inside {source.path}, where split {split} looks for "
                "audio; choose a folder outside it"
            )

    @model_validator(mode="after")
    def _check_stages_agree(self) -> Self:
        rate = self.audio.sample_rate
        if self.shards.enabled and self.shards.codec == "opus" and rate not in OPUS_SAMPLE_RATES:
            raise ValueError(f"shards.codec: Opus takes only the rates {OPUS_SAMPLE_RATES}")
        if self.egs and not self.features.enabled:
            raise ValueError("egs: they are cut from stored features, so features must be enabled")
        has_energy = self.features.use_energy and not self.features.subtract_mean
        # Kaldi would take the first column for energy, whatever it holds.
        if self.egs and self.egs.vad and not has_energy:
            raise ValueError(
                "egs.vad: voice detection needs each frame's log energy: use fbank or mfcc with "
                "`features.use_energy: true` and no `subtract_mean`, or leave out egs.vad"
            )
        if self.computes_features:
            try:
                self.features.check(rate)
            except ValueError as error:
                raise ValueError(f"features: {error}") from None
        return self

    @model_validator(mode="after")
    def _check_exports(self) -> Self:
        if self.export and not self.splits:
            raise ValueError("export: only speech is exported, and there are no `splits`")
        if self.export and "export" in map(str.lower, self.splits):
            raise ValueError("splits.export: the exports are in a folder of this name; rename it")
        return self

    @model_validator(mode="after")
    def _check_publish(self) -> Self:
        if self.publish and not (self.splits and self.shards.enabled):
            raise ValueError(
                "publish: it uploads shards, so it needs `splits` and `shards.enabled`"
            )
        return self

    def _check_named(self, where: str, names: list[str]) -> None:
        for name in names:
            if name not in self.splits:
                hint = suggestion(name, self.splits)
                raise ValueError(f"{where}: there is no split '{name}'{hint}")
