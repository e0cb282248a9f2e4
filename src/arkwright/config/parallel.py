"""One corpus of the `parallel:` section."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from arkwright.settings import Settings, suggestion
from arkwright.text.options import PIECE_TYPES, FitOptions, TextOptions
from arkwright.text.parallel.options import SIDES, PairFiles, TokenFormat

SPLIT_NAME = re.compile(r"\w[\w.+\-]{0,59}")
# These files lie beside the splits' folders.
_TAKEN_NAMES = ("src.vocab", "trg.vocab", "src.model", "trg.model", "settings.json")


class GivenVocab(Settings):
    file: str | None = Field(
        default=None, description="A vocabulary: a token per line, in id order."
    )
    model: str | None = Field(default=None, description="A SentencePiece model.")


class PairVocabOptions(FitOptions):
    type: Literal["word", "bpe", "unigram"] = Field(
        default="word", description="The kind of token."
    )
    joint: bool = Field(default=False, description="Give source and target one vocabulary.")
    src: GivenVocab = Field(
        default_factory=GivenVocab,
        description="Existing files for the source, or if joint for both.",
    )
    trg: GivenVocab = Field(
        default_factory=GivenVocab, description="Existing files for the target."
    )

    @model_validator(mode="after")
    def _fits_the_type(self) -> Self:
        if self.joint and (self.trg.file or self.trg.model):
            raise ValueError("a joint vocabulary takes its files from `src` alone")
        if self.type in PIECE_TYPES:
            self.refuse(("min_count",), f"with type {self.type}")
            if any(given.file and not given.model for given in (self.src, self.trg)):
                raise ValueError("a `file` of pieces needs the `model` that it was made with")
        elif self.src.model or self.trg.model:
            raise ValueError("a `model` needs type bpe or unigram")
        return self

    def given(self, side: str) -> GivenVocab:
        return self.src if self.joint or side == "src" else self.trg

    def needs_text(self, side: str) -> bool:
        given = self.given(side)
        return not (given.file or given.model)

    def files(self) -> list[str]:
        """The users' files that these settings read."""
        return [
            path for given in (self.src, self.trg) for path in (given.file, given.model) if path
        ]


class PairFilterOptions(Settings):
    splits: list[str] | None = Field(
        default=None,
        description="The splits to filter by length, ratio and duplicates; by default those of "
        "`fit_on`, so that test sets stay whole.",
    )
    min_tokens: int = Field(
        default=1, ge=1, description="Fewest tokens on either side, without marks."
    )
    max_tokens: int = Field(
        default=250, ge=1, description="Most tokens on either side, without marks."
    )
    max_ratio: float | None = Field(
        default=None,
        ge=1,
        description="The most that the longer side's tokens may be, over the shorter's.",
    )
    drop_duplicates: bool = Field(
        default=False, description="Keep only the first of pairs that are equal once normalised."
    )
    max_rejected: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="Share of a split that may be faulty before the run fails.",
    )

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_tokens > self.max_tokens:
            raise ValueError("`min_tokens` is more than `max_tokens`")
        return self


class ParallelOptions(TokenFormat):
    splits: dict[str, PairFiles] = Field(min_length=1, description="The files of each split.")
    fit_on: list[str] | None = Field(
        default=None,
        description="The training splits, which the vocabularies see; by default `train*`.",
    )
    text: TextOptions = Field(default_factory=TextOptions, description="How to normalise.")
    trg_text: TextOptions | None = Field(
        default=None, description="How to normalise the target, if not as in `text`."
    )
    filter: PairFilterOptions = Field(
        default_factory=PairFilterOptions, description="Which pairs to keep."
    )
    vocab: PairVocabOptions = Field(
        default_factory=PairVocabOptions, description="The vocabularies."
    )
    chunk_pairs: int = Field(default=200_000, ge=1, description="Mean number of pairs in one job.")

    @property
    def training_splits(self) -> list[str]:
        if self.fit_on is not None:
            return sorted(set(self.fit_on))
        return sorted(name for name in self.splits if name.startswith("train"))

    @property
    def sides(self) -> tuple[str, ...]:
        return max((files.sides for files in self.splits.values()), key=len)

    @property
    def vocabulary_sides(self) -> tuple[str, ...]:
        """A corpus of sources alone may still bring a target vocabulary, for decoding."""
        return SIDES if self.vocab.joint or not self.vocab.needs_text("trg") else self.sides

    def is_filtered(self, split: str) -> bool:
        return split in (self.training_splits if self.filter.splits is None else self.filter.splits)

    def text_of(self, side: str) -> TextOptions:
        return self.trg_text if side == SIDES[1] and self.trg_text is not None else self.text

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        for name in self.splits:
            if not SPLIT_NAME.fullmatch(name) or name in _TAKEN_NAMES:
                raise ValueError(
                    f"{name!r} cannot name a split: use up to 60 letters, digits and _ . + -, "
                    f"and none of {', '.join(_TAKEN_NAMES)}"
                )
        for key, names in (("fit_on", self.fit_on), ("filter.splits", self.filter.splits)):
            for name in names or []:
                if name not in self.splits:
                    hint = suggestion(name, self.splits)
                    raise ValueError(f"{key} names no split '{name}'{hint}")
        return self

    @model_validator(mode="after")
    def _check_vocabularies(self) -> Self:
        trained = {side for name in self.training_splits for side in self.splits[name].sides}
        if self.vocab.joint and trained:
            trained = set(SIDES)
        for side in filter(self.vocab.needs_text, self.sides):
            if side not in trained:
                raise ValueError(
                    f"no training split has {side} text to make a vocabulary from; "
                    f"name one in `fit_on`, or give `vocab.{side}`"
                )
            if self.vocab.type in PIECE_TYPES and self.vocab.size is None:
                raise ValueError(
                    f"type {self.vocab.type} needs `vocab.size` or `vocab.{side}.model`"
                )
        decodes = any(files.encoding for files in self.splits.values())
        normalizes = any(self.text_of(side).normalize for side in SIDES)
        self.check_use(self.vocab.type in PIECE_TYPES, decodes or normalizes)
        return self
