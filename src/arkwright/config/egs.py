"""The `egs:` section: speaker examples for x-vector training."""

from typing import Self

from pydantic import Field, model_validator

from arkwright.settings import Settings


class VadOptions(Settings):
    """Energy-based voice detection, as in Kaldi's `compute-vad`. Defaults are VoxCeleb's."""

    energy_threshold: float = Field(5.5, description="Constant part of the log-energy threshold.")
    energy_mean_scale: float = Field(
        0.5, ge=0, description="Share of the utterance's mean log energy added to the threshold."
    )
    frames_context: int = Field(2, ge=0, description="Frames on each side that vote on a frame.")
    proportion_threshold: float = Field(
        0.12, gt=0, lt=1, description="Share of the voting frames that must be over the threshold."
    )


class EgsOptions(Settings):
    """Kaldi nnet3 examples: chunks of the stored features, labelled by speaker."""

    splits: list[str] = Field(min_length=1, description="The splits to make examples from.")
    min_frames: int = Field(200, ge=1, description="Shortest chunk.")
    max_frames: int = Field(400, ge=1, description="Longest chunk.")
    sliding_mean_frames: int | None = Field(
        300, ge=2, description="Centred window whose mean is removed; null keeps the mean."
    )
    vad: VadOptions | None = Field(
        None,
        description="Remove unvoiced frames; `{}` takes the defaults. "
        "Needs `features.use_energy: true`.",
    )
    min_utterance_frames: int | None = Field(
        None, ge=1, description="Skip utterances with fewer voiced frames; at least `min_frames`."
    )
    min_speaker_utterances: int = Field(
        1, ge=1, description="Skip speakers with fewer usable utterances."
    )
    max_speaker_utterances: int | None = Field(
        None, ge=1, description="Use at most this many utterances of a speaker, chosen by seed."
    )
    heldout_utterances: int = Field(
        100,
        ge=0,
        description="Utterances held out for validation: at most a tenth of all, "
        "and never a speaker's last.",
    )
    repeats: float = Field(
        5, gt=0, description="Frames in all training archives, as a multiple of the usable frames."
    )
    frames_per_archive: int = Field(
        10_000_000, ge=1, description="Upper limit on the frames in one archive, which is one job."
    )
    min_archives: int = Field(
        3, ge=1, description="Fewest training archives; each has one chunk length."
    )
    diagnostic_archives: int = Field(
        3, ge=0, description="Archives for validation, and as many for training diagnostics."
    )
    compress: bool = Field(True, description="Compress each chunk, to about a quarter of its size.")

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if len(set(self.splits)) < len(self.splits):
            raise ValueError("splits names a split twice")
        for smaller, larger in (
            ("min_frames", "max_frames"),
            ("min_frames", "min_utterance_frames"),
            ("max_frames", "frames_per_archive"),
            ("min_speaker_utterances", "max_speaker_utterances"),
        ):
            low, high = getattr(self, smaller), getattr(self, larger)
            if high is not None and low > high:
                raise ValueError(f"{smaller} ({low}) is more than {larger} ({high})")
        return self
