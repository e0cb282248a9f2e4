"""The speech loader's configuration. Augmentation is off unless its section is given."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, model_validator

from arkwright.corpora.fetch.urls import is_url
from arkwright.features.options import FeatureOptions
from arkwright.settings import Settings

# Only a URL stays a string.
PathOrUrl = Annotated[
    Path | str, AfterValidator(lambda it: it if isinstance(it, str) and is_url(it) else Path(it))
]


def _check_ranges(options: Settings, *names: str) -> None:
    for name in names:
        low, high = getattr(options, f"min_{name}"), getattr(options, f"max_{name}")
        if high is not None and low > high:
            raise ValueError(f"min_{name} ({low}) is above max_{name} ({high})")


class InputOptions(Settings):
    sample_rate: int = Field(16000, gt=0, description="Audio is resampled to this rate.")
    channel: NonNegativeInt | Literal["mix"] = Field(
        "mix", description="The channel to take from audio that has several, or their mean."
    )


class TargetOptions(Settings):
    osum_cleanup: bool = Field(
        False, description="Merge style tags, drop spaces beside tags and Chinese, and lower-case."
    )
    end_id: NonNegativeInt | None = Field(None, description="An id to append to every target.")
    prompts: Path | None = Field(
        None, description="A YAML file that maps each task to a list of prompts."
    )
    speech_tokens: Literal["osum", "echat", "ignore"] = Field(
        "osum", description="Whose rules choose the output type and place the marker."
    )
    speech_token_marker: int = Field(
        4096, gt=0, description="The id that closes speech tokens; stored ids must be below it."
    )


class LimitOptions(Settings):
    min_frames: int = Field(0, ge=0, description="The shortest utterance, in 10 ms frames.")
    max_frames: int = Field(10240, gt=0, description="The longest utterance, in 10 ms frames.")
    min_tokens: int = Field(1, ge=0, description="The fewest tokens, without the end id.")
    max_tokens: int = Field(200, ge=0, description="The most tokens, without the end id.")
    min_tokens_per_frame: float = Field(0, ge=0, description="The fewest tokens per 10 ms.")
    max_tokens_per_frame: float | None = Field(None, gt=0, description="The most tokens per 10 ms.")
    max_sequence: int | None = Field(None, gt=0, description="The longest total sequence.")
    required: tuple[str, ...] = Field((), description="Fields that an utterance must have.")
    ctc_subsampling: int | None = Field(
        None, gt=0, description="Drop what CTC cannot align to feature frames // this number."
    )
    crop_tasks: tuple[str, ...] = Field(
        (), description="Overlong audio whose task holds one of these tags is cropped and kept."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_ranges(self, "frames", "tokens", "tokens_per_frame")
        return self


class SpeedOptions(Settings):
    factors: tuple[Annotated[float, Field(ge=0.1, le=10)], ...] = Field(
        (0.9, 1.0, 1.1), min_length=1, description="One is drawn per utterance and epoch."
    )


_DISTORTION_PARAMETERS = {
    "gain_db": {"db"},
    "max_distortion": {"max_db"},
    "fence_distortion": {"mask_number", "max_db"},
    "jag_distortion": {"mask_number"},
    "poly_distortion": {"a", "m", "n"},
    "quad_distortion": set(),
    "none_distortion": set(),
}
if TYPE_CHECKING:
    DistortionName = str
else:
    DistortionName = Literal[tuple(_DISTORTION_PARAMETERS)]


class DistortionMethod(Settings):
    name: DistortionName = Field(description="WeNet's name for the distortion.")
    method_rate: float = Field(1, ge=0, le=1, description="The chance that this one is drawn.")
    point_rate: float = Field(1, ge=0, le=1, description="The chance that a sample is changed.")
    params: dict[str, float | None] = Field({}, description="The distortion's own values.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        wanted = _DISTORTION_PARAMETERS[self.name]
        if set(self.params) != wanted:
            raise ValueError(f"{self.name} takes params {sorted(wanted)}, not {list(self.params)}")
        for name, value in self.params.items():
            if value is None and name != "max_db":
                raise ValueError(f"params.{name} must be a number")
            if name in ("m", "n") and value is not None and value < 0:
                raise ValueError(f"params.{name} must not be negative")
        return self


class DistortionOptions(Settings):
    probability: float = Field(1, ge=0, le=1, description="The chance per utterance.")
    methods: tuple[DistortionMethod, ...] = Field(
        min_length=1, description="At most one is drawn per utterance."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (total := sum(method.method_rate for method in self.methods)) > 1 + 1e-6:
            raise ValueError(f"the method rates add up to {total:g}, which is more than 1")
        return self


class RecordingOptions(Settings):
    recordings: Path = Field(description="A wav.scp, or any other file with one path per line.")
    probability: float = Field(1, ge=0, le=1, description="The chance per utterance.")


class NoiseOptions(RecordingOptions):
    min_snr: float = Field(5, description="The lowest signal-to-noise ratio, in dB.")
    max_snr: float = Field(20, description="The highest signal-to-noise ratio, in dB.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_ranges(self, "snr")
        return self


class NormOptions(Settings):
    mode: Literal["global", "speaker", "utterance"] = Field(
        "global", description="Whose statistics normalise an utterance."
    )
    path: PathOrUrl | None = Field(
        None, description="The global statistics in any form, or the speakers' cmvn.scp."
    )
    norm_vars: bool = Field(True, description="Also divide by the standard deviation.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.path is None) != (self.mode == "utterance"):
            raise ValueError(f"mode {self.mode} {'takes no' if self.path else 'needs a'} path")
        if self.mode == "speaker" and isinstance(self.path, str):
            raise ValueError("only global statistics can be read from a URL")
        return self


class SubstitutionOptions(Settings):
    count: int = Field(3, ge=0, description="How many spans are replaced by earlier ones.")
    max_frames: int = Field(20, gt=0, description="The longest span.")


class TimeWarpOptions(Settings):
    max_frames: int = Field(80, gt=0, description="How far the centre may move.")


class MaskOptions(Settings):
    time_masks: int = Field(2, ge=0, description="How many spans of frames are set to 0.")
    max_frames: int = Field(50, gt=0, description="The longest span.")
    frequency_masks: int = Field(2, ge=0, description="How many bands of bins are set to 0.")
    max_bins: int = Field(10, gt=0, description="The widest band.")


class TrimOptions(Settings):
    max_frames: int = Field(20, gt=0, description="The most frames removed from the end.")


class OrderOptions(Settings):
    shuffle: bool = Field(True, description="Shuffle files, utterances and batches every epoch.")
    access: Literal["auto", "random", "sequential"] = Field(
        "auto", description="Shuffle fully, or read mostly forwards. `auto`: forwards from URLs."
    )
    shuffle_size: int = Field(10000, gt=0, description="The shuffle buffer of sequential reading.")
    sort: Literal["buffer", "all", "none"] = Field(
        "buffer", description="Sort by length within a buffer, over everything, or not at all."
    )
    sort_size: int = Field(500, gt=0, description="The sorting buffer, in utterances.")


class BatchOptions(Settings):
    size: int | None = Field(
        None, gt=0, description="Utterances per batch, 16 if there is no budget; else their limit."
    )
    max_frames: int | None = Field(
        None, gt=0, description="The budget on longest x count, in feature frames."
    )
    max_sequence: int | None = Field(
        None, gt=0, description="The budget on longest x count, in total sequence length."
    )

    @property
    def max_size(self) -> int | None:
        return self.size or (None if self.max_frames or self.max_sequence else 16)


class WenetBatchOptions(Settings):
    lang: str | None = Field(None, description="The language of every row, in place of its own.")


class PadOptions(Settings):
    target: int = Field(-1, description="What pads `target`; OSUM uses -100.")
    pcm: bool = Field(False, description="Also give the waveforms, as `pcm` and `pcm_length`.")
    wenet: WenetBatchOptions | None = Field(
        None, description="Also give WeNet's `langs` and `tasks`, and `pcm` if there is audio."
    )


class ReadOptions(Settings):
    on_error: Literal["raise", "skip"] = Field(
        "raise", description="What a damaged shard or sample does. Skips are logged and counted."
    )
    buffer_megabytes: float = Field(
        512, gt=0, description="The most undecoded audio that one process holds in a buffer."
    )
    timeout_seconds: float = Field(60, gt=0, description="How long a server may stay silent.")
    retries: int = Field(3, ge=0, description="Further attempts at a URL that failed.")
    retry_seconds: float = Field(1, ge=0, description="The first wait; each next one is doubled.")


class SpeechOptions(Settings):
    audio: InputOptions = Field({}, validate_default=True, description="Rate and channel.")
    speakers: PathOrUrl | None = Field(None, description="A `NAME ID` table of speakers.")
    text: TargetOptions = Field({}, validate_default=True, description="Targets and prompts.")
    filter: LimitOptions = Field({}, validate_default=True, description="What is dropped.")
    former_filter: dict[str, Any] = Field(
        {}, description="Earlier values of keys of `filter`, for a state that was saved with them."
    )
    speed: SpeedOptions | None = Field(None, description="Speed perturbation.")
    distortion: DistortionOptions | None = Field(None, description="WeNet's distortions.")
    reverb: RecordingOptions | None = Field(None, description="Room impulse responses.")
    noise: NoiseOptions | None = Field(None, description="Added noise.")
    dither: float = Field(0, ge=0, description="Gaussian noise on the waveform, at 16-bit scale.")
    trailing_zeros: int = Field(0, ge=0, description="Zero samples added before the features.")
    features: FeatureOptions | None = Field(
        {}, validate_default=True, description="As in the workflow; null gives only `pcm`."
    )
    cmvn: NormOptions | None = Field(None, description="Mean and variance normalisation.")
    feature_dither: float = Field(0, ge=0, description="The widest uniform noise on features.")
    substitution: SubstitutionOptions | None = Field(None, description="Spectral substitution.")
    time_warp: TimeWarpOptions | None = Field(None, description="SpecAugment's time warp.")
    masks: MaskOptions | None = Field(None, description="SpecAugment's masks.")
    trim: TrimOptions | None = Field(None, description="Tail trimming.")
    task_weights: dict[str, NonNegativeFloat] = Field(
        {}, description="Passes per epoch over the utterances of a task; 1 for the others."
    )
    order: OrderOptions = Field({}, validate_default=True, description="Shuffling and sorting.")
    batch: BatchOptions = Field({}, validate_default=True, description="The size of a batch.")
    pad: PadOptions = Field({}, validate_default=True, description="What a batch holds.")
    read: ReadOptions = Field({}, validate_default=True, description="Errors, buffers and URLs.")
    stream_steps: int | None = Field(
        None, gt=0, description="For shards without a manifest: batches per rank and epoch."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.features is not None:
            self.features.check(self.audio.sample_rate)
        elif steps := self._among(
            "cmvn", "feature_dither", "substitution", "time_warp", "masks", "trim"
        ):
            raise ValueError(f"{', '.join(steps)} cannot apply, as features is null")
        return self

    @property
    def gives_pcm(self) -> bool:
        return self.pad.pcm or self.features is None

    @property
    def needing_audio(self) -> list[str]:
        """The settings in use that stored features cannot honour."""
        names = self._among("speed", "distortion", "reverb", "noise", "dither", "trailing_zeros")
        return [*names, "pcm"] if self.gives_pcm else names

    def _among(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name)]
