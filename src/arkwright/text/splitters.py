"""Ways to cut text into tokens and to join them again. They know nothing of ids."""

import re
from collections.abc import Iterable, Iterator, Sequence

SPACE = "▁"
# WeNet's training tokenizers recognise these forms of symbol, and this range as Chinese.
BRACKETED = re.compile(r"(\[[^][]+]|<[^<>]+>|\{[^{}]+})")
CHINESE = "([\u4e00-\u9fff])"


class Splitter:
    """Keeps the listed symbols whole, and leaves the stretches between them to a subclass."""

    def __init__(self, symbols: Iterable[str] = ()) -> None:
        self.symbols = frozenset(symbols)

    def split(self, text: str) -> list[str]:
        if not self.symbols:
            return self._split_stretch(text)
        tokens: list[str] = []
        for part in BRACKETED.split(text):
            tokens += [part] if part in self.symbols else self._split_stretch(part)
        return tokens

    def join(self, tokens: Sequence[str]) -> str:
        spaced = (f" {token} " if token in self.symbols else token for token in tokens)
        return " ".join("".join(spaced).replace(SPACE, " ").split())

    def _split_stretch(self, text: str) -> list[str]:
        raise NotImplementedError


class CharSplitter(Splitter):
    def __init__(self, symbols: Iterable[str] = (), space: str = SPACE) -> None:
        super().__init__(symbols)
        self.space = space

    def _split_stretch(self, text: str) -> list[str]:
        characters = list(SPACE.join(text.split()))
        if self.space == SPACE:
            return characters
        return [self.space if character == SPACE else character for character in characters]

    def join(self, tokens: Sequence[str]) -> str:
        return super().join([SPACE if token == self.space else token for token in tokens])


class WordSplitter(Splitter):
    def _split_stretch(self, text: str) -> list[str]:
        return text.split()

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)


class PieceSplitter(Splitter):
    def __init__(self, model: bytes, symbols: Iterable[str] = (), split_cjk: bool = False) -> None:
        import sentencepiece

        super().__init__(symbols)
        self.split_cjk = split_cjk
        self.processor = sentencepiece.SentencePieceProcessor()
        self.processor.LoadFromSerializedProto(model)

    def pieces(self) -> list[str]:
        """The pieces that text can be cut into, in the model's order."""
        model = self.processor
        ordinary = (i for i in range(len(model)) if not (model.IsControl(i) or model.IsUnknown(i)))
        return [model.IdToPiece(i) for i in ordinary]

    def _split_stretch(self, text: str) -> list[str]:
        if not self.split_cjk or text.isascii():
            return self._encode(text)
        tokens: list[str] = []
        for index, part in enumerate(re.split(CHINESE, text)):
            tokens += [part] if index % 2 else self._encode(part)
        return tokens

    def _encode(self, text: str) -> list[str]:
        words = text.split()
        return self.processor.encode(" ".join(words), out_type=str) if words else []


def piece_stretches(text: str, symbols: Sequence[str], split_cjk: bool) -> Iterator[str]:
    """The parts of `text` that a PieceSplitter with these settings gives to SentencePiece."""
    for part in BRACKETED.split(text) if symbols else [text]:
        if part not in symbols:
            yield from re.split(CHINESE, part)[::2] if split_cjk else [part]
