"""A split's `select`: which of its utterances to keep."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from arkwright.settings import Settings

SUBSETS = ("hours", "utterances", "share")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _check_path(path: str) -> str:
    if "{" in path or "}" in path:
        raise ValueError("Snakemake would take { } in this path for a wildcard; rename the file")
    return path


_Paths = list[Annotated[str, Field(min_length=1), AfterValidator(_check_path)]]
Files = Annotated[_Paths, BeforeValidator(_as_list, json_schema_input_type=_Paths | str)]


class SelectOptions(Settings):
    include: Files = Field(default=[], description="Files of keys, one a line. Only these stay.")
    exclude: Files = Field(default=[], description="Files of keys, one a line. These go.")
    scores: Files = Field(
        default=[],
        description="Tables with a `key` column, whose other columns join the manifest. "
        "A rule of yours may make them.",
    )
    measure: bool = Field(
        default=False,
        description="Put the measurements in the manifest, even if no clause needs them.",
    )
    where: str | None = Field(
        default=None, description="A condition in DuckDB's SQL. An utterance stays if it is true."
    )
    unique: list[Literal["audio", "text"]] = Field(
        default=[], description="Of utterances with the same samples, or text, the first key stays."
    )
    max_speaker_hours: float | None = Field(
        default=None, gt=0, strict=True, description="The most of any one speaker."
    )
    hours: float | None = Field(
        default=None, gt=0, strict=True, description="A seeded subset of at most this length."
    )
    utterances: int | None = Field(
        default=None, ge=1, strict=True, description="A seeded subset of this many."
    )
    share: float | None = Field(
        default=None, gt=0, le=1, strict=True, description="A seeded subset: 0.01 is 1% of them."
    )

    def files(self, *keys: str) -> list[str]:
        return [it for key in keys or ("include", "exclude", "scores") for it in getattr(self, key)]

    @property
    def needs_audio(self) -> bool:
        """Whatever `where` may need."""
        return bool(self.measure or self.max_speaker_hours or self.hours or "audio" in self.unique)

    @model_validator(mode="after")
    def _check_one_subset(self) -> Self:
        if len(given := [name for name in SUBSETS if getattr(self, name)]) > 1:
            raise ValueError(f"give one size for the subset, not {' and '.join(given)}")
        return self
