"""The settings for cutting a source's long recordings into utterances."""

from typing import Literal, Self

from pydantic import Field, model_validator

from arkwright.settings import Settings


class SegmentOptions(Settings):
    by: Literal["transcript", "voice"] = Field(
        description="`transcript` finds the text in what the `recogniser` hears, and keeps what "
        "matches. `voice` cuts where someone speaks, and needs no text."
    )
    min_seconds: float = Field(default=1, ge=0, description="The shortest utterance.")
    max_seconds: float = Field(default=30, ge=1, description="The longest utterance.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min_seconds >= self.max_seconds:
            raise ValueError(f"min_seconds must be under max_seconds ({self.max_seconds:g})")
        return self
