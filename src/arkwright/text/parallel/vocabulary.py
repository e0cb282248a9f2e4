"""Vocabularies of parallel text: a token per line, whose id is its line number from 0."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import read_aligned_bytes
from arkwright.text.characters import clean, clean_keeping_invisible
from arkwright.text.parallel.cleaning import collapse_ascii_space
from arkwright.text.parallel.options import TokenFormat
from arkwright.text.pieces import read_model
from arkwright.text.saved import SETTINGS, read_settings
from arkwright.text.splitters import SPACE, PieceSplitter, WordSplitter
from arkwright.text.tokenizer import ListTokenizer


class Summary(NamedTuple):
    size: int
    start: int
    end: int
    unknown: int


class _SpacedWords(WordSplitter):
    # In byte mode, what looks like other white space may be part of a character.
    def _split_stretch(self, text: str) -> list[str]:
        return [word for word in text.split(" ") if word]


class Vocabulary(ListTokenizer):
    """The tokenizer of one side, for text that is already normalised."""

    def __init__(self, tokens: list[str], form: TokenFormat, model: bytes | None) -> None:
        marks = form.marks
        splitter = _SpacedWords() if model is None else PieceSplitter(model)
        if model is not None:
            splitter.keep_whole({marks.unknown: marks.unknown})
        super().__init__(splitter, tokens, marks.unknown, reserved=(marks.start, marks.end))
        assert self.unknown_id is not None
        start, end = tokens.index(marks.start), tokens.index(marks.end)
        self.summary = Summary(len(tokens), start, end, self.unknown_id)


def load_vocabulary(folder: str | Path, side: str) -> Vocabulary:
    """The vocabulary of `src` or `trg` in a corpus's folder, such as `results/parallel/ende`."""
    settings = read_settings(Path(folder, SETTINGS), "parallel")
    model = Path(folder, f"{side}.model") if settings["type"] != "word" else None
    form = TokenFormat.parse(settings["tokens"])
    return open_vocabulary(Path(folder, f"{side}.vocab"), form, model)


def open_vocabulary(path: str | Path, form: TokenFormat, model: str | Path | None) -> Vocabulary:
    tokens = read_tokens(path, form, are_pieces=model is not None)
    return Vocabulary(tokens, form, None if model is None else read_model(model))


def read_tokens(path: str | Path, form: TokenFormat, are_pieces: bool) -> list[str]:
    tokens = []
    for number, line in read_aligned_bytes(path):
        try:
            tokens.append(line.decode("utf-8", "surrogateescape" if form.byte_mode else "strict"))
        except UnicodeDecodeError:
            raise ArkwrightError(
                f"{path}:{number}: is not valid UTF-8; convert the file, or set `byte_mode`"
            ) from None
    while tokens and not collapse_ascii_space(tokens[-1]):
        tokens.pop()
    # Spell each token as cleaned text would, unless another line already is that spelling.
    normalize: Callable[[str], str] = clean_keeping_invisible if are_pieces else clean
    if form.byte_mode:
        normalize = collapse_ascii_space
    spellings = set(tokens)
    for token_id, token in enumerate(tokens):
        if (spelling := normalize(token).replace(" ", SPACE)) not in spellings and spelling:
            tokens[token_id] = spelling
            spellings.add(spelling)
    for name, mark in form.marks:
        if mark not in spellings:
            raise ArkwrightError(
                f"{path} has no line {mark!r}. A vocabulary has one token on each line and nothing "
                f"else; if it has another {name} mark, name that in `marks.{name}`."
            )
    return tokens


def encode_tokens(tokens: Iterable[str]) -> bytes:
    return "".join(f"{token}\n" for token in tokens).encode(errors="surrogateescape")
