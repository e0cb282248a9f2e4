"""Settings for normalisation and for the vocabulary."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from arkwright.settings import Settings, nearest
from arkwright.text.saved import HUGGINGFACE_MODEL, PIECE_MODEL, SETTINGS, UNITS
from arkwright.text.splitters import BRACKETED

PIECE_TYPES = ("bpe", "unigram")
_LEAST_FIT_MB = 2000
# BPE on text without spaces takes the most: about 140 bytes for each character of the sample.
_BYTES_PER_SAMPLED_CHARACTER = 200


StepName = Literal[
    "lower",
    "upper",
    "lower_turkic",
    "upper_turkic",
    "nfkc",
    "remove_punctuation",
    "space_cjk",
    "join_cjk",
]


class RegexStep(Settings):
    regex: str = Field(min_length=1, description="A Python regular expression.")
    replace: str = Field(
        default="", description="What each match becomes; `\\1` is its first group."
    )

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        try:
            re.compile(self.regex).sub(self.replace, "")
        except (re.error, IndexError, OverflowError) as error:
            raise ValueError(
                f"cannot replace {self.regex!r} by {self.replace!r}: {error}"
            ) from None
        return self


class TableStep(Settings):
    table: str = Field(
        min_length=1, description="A UTF-8 file with a line for each replacement: old, tab, new."
    )
    match: Literal["words", "anywhere"] = Field(
        default="words", description="Replace only whole words and phrases, or inside words too."
    )


def _kind_of_step(step: Any) -> str:
    if isinstance(step, Mapping):
        keys = {nearest(str(key), ["regex", "replace", "table", "match"]) for key in step}
        return "[table]" if "table" in keys else "[regex]"
    if isinstance(step, TableStep):
        return "[table]"
    return "[regex]" if isinstance(step, RegexStep) else "[name]"


# The brackets keep the tags out of error messages.
NormalizeStep = Annotated[
    Annotated[StepName, Tag("[name]")]
    | Annotated[RegexStep, Tag("[regex]")]
    | Annotated[TableStep, Tag("[table]")],
    Discriminator(_kind_of_step),
]


class TextOptions(Settings):
    normalize: list[NormalizeStep] = Field(
        default=[],
        description="Steps to apply in order, after NFC and the collapsing of white space: "
        "`lower`, `upper`, `lower_turkic`, `upper_turkic`, `nfkc`, `remove_punctuation`, "
        "`space_cjk`, `join_cjk`, `{regex: ..., replace: ...}` or `{table: FILE}`.",
    )
    protect: list[Annotated[str, Field(pattern=r"^\S+$")]] = Field(
        default=[], description="Tags, such as `<noise>`, that no step changes."
    )

    def files(self) -> list[str]:
        """The users' files that these settings read."""
        return [step.table for step in self.normalize if isinstance(step, TableStep)]


class FitOptions(Settings):
    """What the vocabularies of speech and of parallel text have in common."""

    size: int | None = Field(
        default=None,
        ge=1,
        le=1 << 24,
        description="For `bpe` and `unigram`, the number of pieces to train. For `char` and "
        "`word`, the most entries to keep, special ones included; the rarest go first.",
    )
    min_count: int = Field(
        default=1, ge=1, description="Tokens seen less often than this are unknown."
    )
    sample_characters: int = Field(
        default=20_000_000,
        ge=1000,
        description="SentencePiece trains on a seeded sample of this size, to bound its memory.",
    )

    def memory_mb(self, trains: bool) -> int:
        """What fitting may take, given whether it trains a SentencePiece model."""
        sample = self.sample_characters if trains else 0
        return max(_LEAST_FIT_MB, sample * _BYTES_PER_SAMPLED_CHARACTER // 10**6)

    def refuse(self, names: tuple[str, ...], why: str) -> None:
        # Compared by value, so that a resolved configuration can be read back.
        for name in names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"`{name}` has no effect {why}")


class VocabOptions(FitOptions):
    type: Literal["char", "word", "bpe", "unigram", "huggingface"] = Field(
        default="char", description="The kind of token."
    )
    model: str | None = Field(
        default=None, description="A SentencePiece model to use instead of training one."
    )
    name: str | None = Field(
        default=None,
        min_length=1,
        description="A Hugging Face tokenizer: its name on the Hub, or a folder with "
        "`tokenizer.json`.",
    )
    units: str | None = Field(
        default=None, description="An existing `units.txt`, whose ids are kept."
    )
    symbols: list[str] = Field(
        default=[], description="Non-linguistic symbols that stay one token, such as `[NOISE]`."
    )
    split_cjk: bool = Field(
        default=True,
        description="With `bpe` and `unigram`, make each Chinese character a token and send only "
        "the rest through SentencePiece, as WeNet does.",
    )
    sos_eos: Literal["third", "last"] = Field(
        default="third",
        description="Whether `<sos/eos>` has id 2, as in current WeNet, or the last id.",
    )
    ids: Literal["units", "sentencepiece"] = Field(
        default="units",
        description="With `bpe` and `unigram`, `sentencepiece` gives whole transcripts to the "
        "model and keeps its own ids, as icefall does; `split_cjk` then does not apply.",
    )

    @field_validator("symbols")
    @classmethod
    def _are_bracketed(cls, symbols: list[str]) -> list[str]:
        for symbol in symbols:
            if not BRACKETED.fullmatch(symbol) or " " in symbol or not symbol.isprintable():
                raise ValueError(
                    f"{symbol!r} must be written [..], <..> or {{..}}, without spaces; "
                    "a text.normalize step can rewrite other forms"
                )
        return symbols

    @model_validator(mode="after")
    def _fits_the_type(self) -> Self:
        why = f"with type {self.type}"
        if self.type == "huggingface":
            if self.name is None:
                raise ValueError("type huggingface needs a `name`")
            self.refuse(("size", "min_count", "units", "symbols", "sos_eos"), why)
        else:
            self.refuse(("name",), why)
        if self.type not in PIECE_TYPES:
            self.refuse(("model", "split_cjk", "sample_characters", "ids"), why)
        elif (self.size is None) == (self.model is None):
            raise ValueError(f"type {self.type} needs either a `size` to train or a `model`")
        elif self.units is not None and self.model is None:
            raise ValueError("existing `units` need the `model` that they were made with")
        if self.ids == "sentencepiece":
            self.refuse(("units", "min_count", "sos_eos"), "with SentencePiece's own ids")
            if self.model is not None:
                self.refuse(("symbols",), "with a given model's own ids")
        if self.units is not None:
            self.refuse(("size", "min_count", "sos_eos"), "with existing `units`")
        return self

    def files(self) -> list[str]:
        """The users' files that these settings read."""
        return [path for path in (self.model, self.units, self.huggingface_file()) if path]

    def saved_files(self) -> list[str]:
        """The names of the tokenizer's files."""
        model = [HUGGINGFACE_MODEL] if self.name else [PIECE_MODEL] * (self.type in PIECE_TYPES)
        return [UNITS, SETTINGS, *model]

    @property
    def trains_pieces(self) -> bool:
        return self.type in PIECE_TYPES and self.model is None

    def huggingface_file(self) -> str | None:
        """The file that `name` stands for, unless it is a name on the Hub."""
        if self.name is None or not os.path.exists(self.name):
            return None
        return os.path.join(self.name, HUGGINGFACE_MODEL) if os.path.isdir(self.name) else self.name
