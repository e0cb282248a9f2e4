"""Where parallel text is, and how its lines become tokens."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from arkwright.errors import ConfigError
from arkwright.formats.encodings import Encoding
from arkwright.settings import Settings

SIDES = ("src", "trg")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Patterns = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Mark = Annotated[str, Field(pattern=r"^\S+$")]


class RowShape(NamedTuple):
    """Where a row keeps its sides. Without a separator, each has its own line."""

    sides: int
    separator: str | None
    columns: Sequence[int] | None


class PairFiles(Settings):
    """`src`, `trg` and `tsv` take a file, a pattern such as `train-*.gz`, or a list of them."""

    src: Patterns = Field(default=[], description="Source sentences, one per line.")
    trg: Patterns = Field(default=[], description="Their translations; leave out for source only.")
    tsv: Patterns = Field(default=[], description="Files with source and target on one line.")
    separator: str = Field(
        default="\t", min_length=1, description="What separates the fields of `tsv`."
    )
    columns: tuple[PositiveInt, PositiveInt] | None = Field(
        default=None,
        description="The source's and the target's column in `tsv`, counted from 1. "
        "Without this, a line must have exactly two.",
    )
    encoding: Encoding = Field(default=None, description="The files' encoding, if it is not UTF-8.")

    @model_validator(mode="after")
    def _has_one_layout(self) -> Self:
        if bool(self.tsv) == bool(self.src) or (self.tsv and self.trg):
            raise ValueError("give `src` and `trg`, or `src` alone, or `tsv`")
        if self.src and (self.columns or self.separator != "\t"):
            raise ValueError("`separator` and `columns` belong to `tsv`")
        return self

    @property
    def sides(self) -> tuple[str, ...]:
        return SIDES if self.tsv or self.trg else SIDES[:1]

    @property
    def layout(self) -> RowShape:
        return RowShape(len(self.sides), self.separator if self.tsv else None, self.columns)


class Marks(Settings):
    start: Mark = Field(default="<s>", description="The token that begins a target.")
    end: Mark = Field(default="<e>", description="The token that ends a sentence.")
    unknown: Mark = Field(default="<unk>", description="The token for what the vocabulary lacks.")

    @model_validator(mode="after")
    def _unknown_stands_apart(self) -> Self:
        if self.unknown in (self.start, self.end):
            raise ValueError("`unknown` must differ from `start` and `end`")
        return self


class TokenFormat(Settings):
    delimiter: str = Field(
        default=" ", min_length=1, description="What separates the words of a line."
    )
    byte_mode: bool = Field(
        default=False, description="Take lines as bytes, so that they need not be valid UTF-8."
    )
    marks: Marks = Field(default_factory=Marks, description="The vocabulary's special tokens.")

    def check_use(self, pieces: bool, decodes: bool) -> None:
        if pieces and (self.byte_mode or self.delimiter != " "):
            raise ConfigError("`byte_mode` and `delimiter` need a vocabulary of words")
        if decodes and self.byte_mode:
            raise ConfigError(
                "`byte_mode` leaves bytes as they are: drop `encoding` and `normalize`"
            )
