"""A tokenizer's folder: its units, its settings and its model."""

import json
from pathlib import Path
from typing import Any

from arkwright import FORMAT_VERSION
from arkwright.errors import ArkwrightError
from arkwright.text.huggingface import from_file
from arkwright.text.pieces import read_model
from arkwright.text.splitters import (
    SPACE,
    CharSplitter,
    ModelSplitter,
    PieceSplitter,
    Splitter,
    WordSplitter,
)
from arkwright.text.tokenizer import ListTokenizer, Tokenizer
from arkwright.text.units import BLANK, MODEL_BLANK, SOS_EOS, UNKNOWN, read_units

UNITS = "units.txt"
SETTINGS = "settings.json"
PIECE_MODEL = "sentencepiece.model"
HUGGINGFACE_MODEL = "tokenizer.json"
OLD_SPACE = "<space>"
# A setting that is there only if the training text spells the unknown mark.
SPELLS_UNKNOWN = "spells_unknown"
# A setting that is there only if the ids are the SentencePiece model's own.
MODEL_IDS = "model_ids"
UNKNOWN_SPELLINGS = (UNKNOWN, UNKNOWN.upper())


def load_tokenizer(folder: str | Path) -> Tokenizer:
    """The tokenizer that the workflow saved in `folder`, such as `results/vocab`."""
    folder = Path(folder)
    settings = read_settings(folder / SETTINGS, "vocab")
    if settings["type"] == "huggingface":
        return from_file(str(folder / HUGGINGFACE_MODEL))
    if settings.get(MODEL_IDS):
        return _with_model_ids(ModelSplitter(read_model(folder / PIECE_MODEL)))
    tokens = read_units(folder / UNITS)
    splitter = make_splitter(settings, folder)
    if isinstance(splitter, CharSplitter) and OLD_SPACE in tokens and SPACE not in tokens:
        splitter = CharSplitter(splitter.symbols, OLD_SPACE)
    unknown = UNKNOWN if UNKNOWN in tokens else UNKNOWN.upper()
    if settings.get(SPELLS_UNKNOWN) and unknown in tokens:
        splitter.keep_whole(dict.fromkeys(UNKNOWN_SPELLINGS, unknown))
    return ListTokenizer(splitter, tokens, unknown, reserved=(BLANK, SOS_EOS))


def _with_model_ids(splitter: ModelSplitter) -> Tokenizer:
    tokens = splitter.tokens
    reserved = {MODEL_BLANK, BLANK, SOS_EOS, *set(tokens).difference(splitter.pieces())}
    return ListTokenizer(splitter, tokens, tokens[splitter.processor.unk_id()], reserved)


def make_splitter(settings: dict[str, Any], folder: Path) -> Splitter:
    if settings["type"] == "char":
        return CharSplitter(settings["symbols"])
    if settings["type"] == "word":
        return WordSplitter(settings["symbols"])
    model = read_model(folder / PIECE_MODEL)
    return PieceSplitter(model, settings["symbols"], settings["split_cjk"])


def encode_settings(settings: dict[str, Any]) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION, **settings}, indent=2).encode() + b"\n"


def read_settings(path: Path, rule: str) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
        version = settings["format_version"]
    except OSError as error:
        raise ArkwrightError(
            f"{path}: {error.strerror}; name a folder that the `{rule}` rule wrote"
        ) from None
    except (ValueError, KeyError, TypeError):
        raise ArkwrightError(
            f"{path} is damaged, or was not written by the `{rule}` rule"
        ) from None
    if version > FORMAT_VERSION:
        raise ArkwrightError(
            f"{path} has format version {version}, and this Arkwright reads {FORMAT_VERSION}"
        )
    return settings
