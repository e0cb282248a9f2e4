"""Ways to cut text into tokens and to join them again. They know nothing of ids."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

SPACE = "▁"
# WeNet's training tokenizers recognise these forms of symbol, and this range as Chinese.
BRACKETED = re.compile(r"(\[[^][]+]|<[^<>]+>|\{[^{}]+})")
CHINESE = "([\u4e00-\u9fff])"


class Splitter:
    """Keeps the listed symbols whole, and leaves the stretches between them to a subclass."""

    def __init__(self, symbols: Iterable[str] = ()) -> None:
        self.symbols = frozenset(symbols)
        self._whole = {symbol: symbol for symbol in self.symbols}
        self._pattern = BRACKETED if self.symbols else None

    def keep_whole(self, marks: Mapping[str, str]) -> None:
        """Make one token of each of these spellings too."""
        self._whole = {**marks, **self._whole}
        if marks and not self.symbols:
            self._pattern = re.compile(f"({'|'.join(map(re.escape, marks))})")

    def split(self, text: str) -> list[str]:
        if self._pattern is None or not self._pattern.search(text):
            return self._split_stretch(text)
        tokens: list[str] = []
        for part in self._pattern.split(text):
            tokens += [self._whole[part]] if part in self._whole else self._split_stretch(part)
        return tokens

    def count(self, texts: Iterable[str]) -> Counter[str]:
        return Counter(chain.from_iterable(map(self.split, texts)))

    def stretches(self, text: str) -> list[str]:
        """What lies between the tokens that are kept whole."""
        if self._pattern is None:
            return [text]
        return [part for part in self._pattern.split(text) if part not in self._whole]

    def cut_tags(self, text: str) -> list[str]:
        """What looks like a symbol, and is not kept whole."""
        return [tag for tag in BRACKETED.findall(text) if tag not in self._whole and " " not in tag]

    def join(self, tokens: Sequence[str]) -> str:
        spaced = (f" {token} " if token in self._whole else token for token in tokens)
        return " ".join("".join(spaced).replace(SPACE, " ").split())

    def _split_stretch(self, text: str) -> list[str]:
        raise NotImplementedError


class CharSplitter(Splitter):
    def __init__(self, symbols: Iterable[str] = (), space: str = SPACE) -> None:
        super().__init__(symbols)
        self.space = space

    def count(self, texts: Iterable[str]) -> Counter[str]:
        """A thousand texts at a time, as an array, unless they hold a token that is kept whole."""
        import numpy as np

        counts, texts = Counter[str](), iter(texts)
        while batch := list(islice(texts, 1000)):
            whole = " ".join(batch)
            is_clean = all(batch) and whole.isprintable() and "  " not in f" {whole} "
            if not is_clean or (self._pattern and self._pattern.search(whole)):
                counts.update(super().count(batch))
                continue
            found = np.bincount(np.frombuffer("".join(batch).encode("utf-32-le"), "<u4"))
            for point in np.flatnonzero(found).tolist():
                token = self.space if chr(point) in (" ", SPACE) else chr(point)
                counts[token] += int(found[point])
        return counts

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

    def cut_tags(self, text: str) -> list[str]:
        return []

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
