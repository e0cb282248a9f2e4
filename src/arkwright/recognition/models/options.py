"""The `recogniser` section of the configuration."""

from typing import Literal

from pydantic import Field

from arkwright.settings import Settings


class RecogniserOptions(Settings):
    model: str = Field(
        min_length=1,
        description="A CTC or Whisper model: its name on the Hugging Face Hub, or a folder that "
        "`save_pretrained` wrote.",
    )
    revision: str | None = Field(
        default=None,
        min_length=1,
        description="A commit, tag or branch on the Hub. By default `main`, as it was downloaded.",
    )
    language: str | None = Field(
        default=None,
        min_length=1,
        description="For Whisper, a code such as `de`; without it, the model guesses for each "
        "window. For a CTC model with an adapter for each language (MMS), a code such as `deu`.",
    )
    device: Literal["cpu", "cuda"] = Field(default="cpu", description="Where the model runs.")
    batch_seconds: float = Field(
        default=240,
        gt=0,
        description="The audio in one batch on a GPU. Lower it if the GPU's memory runs out.",
    )
