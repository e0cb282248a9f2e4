"""A batch of transcripts as the lists spell them: tokens and ids, with spaces between."""

from collections import Counter
from operator import eq
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arkwright.speech.gather.lines import TEXT, patched
from arkwright.text.splitters import SPACE, CharSplitter
from arkwright.text.tokenizer import ListTokenizer, Tokenizer

_TAG_OPENERS = "<[{"
_CODE_POINTS = 0x110000
# The places in the tables that come before those of the known characters.
_LINE_END, _ODD = 0, 1


class Spelt(NamedTuple):
    tokens: pa.Array
    ids: pa.Array
    counts: np.ndarray
    """A row for each of the row index's `TOKEN_COUNTS`, and a column for each text."""


class Speller:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.unknown, self.cut_tags = Counter[str](), Counter[str]()
        self._tokenizer = tokenizer
        self._numerals = [str(number) for number in range(len(tokenizer))]
        self._alphabet = None
        if isinstance(tokenizer, ListTokenizer) and isinstance(tokenizer.splitter, CharSplitter):
            self._alphabet = _Alphabet(tokenizer, tokenizer.splitter)

    def spell(self, texts: list[str]) -> Spelt:
        """The texts are clean: their only white space is one space between words."""
        if self._alphabet is None:
            tokens, ids, *counts = zip(*map(self._spell_one, texts), strict=True)
            return Spelt(pa.array(tokens, TEXT), pa.array(ids, TEXT), np.array(counts, np.int32))
        spelt, is_odd = self._alphabet.spell(texts)
        odd = [self._spell_one(texts[at]) for at in np.flatnonzero(is_odd).tolist()]
        spelt.counts.T[is_odd] = np.reshape([counts for _, _, *counts in odd], (-1, 3))
        return spelt._replace(
            tokens=patched(spelt.tokens, is_odd, [tokens for tokens, *_ in odd]),
            ids=patched(spelt.ids, is_odd, [ids for _, ids, *_ in odd]),
        )

    def _spell_one(self, text: str) -> tuple[str, str, int, int, int]:
        tokenizer = self._tokenizer
        tokens, ids = tokenizer.tokens_and_ids(text)
        if tokenizer.unknown_id in ids:
            pairs = zip(tokens, ids, strict=True)
            self.unknown.update(token for token, known in pairs if known == tokenizer.unknown_id)
        if "<" in text or "[" in text or "{" in text:
            self.cut_tags.update(tokenizer.cut_tags(text))
        counts = len(ids), sum(map(eq, ids, ids[1:])), ids[-1] if ids else -1
        return " ".join(tokens), " ".join(map(self._numerals.__getitem__, ids)), *counts


class _Alphabet:
    """Spells by table the texts in which every character is a known token."""

    def __init__(self, tokenizer: ListTokenizer, splitter: CharSplitter) -> None:
        units = {it: it for it in tokenizer.tokens if len(it) == 1 and it not in _TAG_OPENERS}
        units |= dict.fromkeys((" ", SPACE), splitter.space)
        ids = {it: tokenizer.known_id(token) for it, token in units.items()}
        known = [it for it in units if ids[it] is not None and it.isprintable()]
        self._places = np.full(_CODE_POINTS, _ODD, np.int32)
        self._places[list(map(ord, known))] = np.arange(len(known)) + 2
        self._places[ord("\n")] = _LINE_END
        self._tokens = _Spellings([units[it] for it in known])
        self._ids = _Spellings([str(ids[it]) for it in known])
        self._numbers = np.array([-1, -1, *(ids[it] for it in known)], np.int32)

    def spell(self, texts: list[str]) -> tuple[Spelt, np.ndarray]:
        """Also which of them have another character, and so are not spelt right."""
        points = np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le"), "<u4")
        places = self._places.take(points).astype(np.intp)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        is_odd, ends = np.zeros(len(texts), bool), (lengths + 1).cumsum()
        is_odd[ends.searchsorted(np.flatnonzero(places == _ODD), "right")] = True
        ids = self._numbers.take(places)  # -1 ends each text, so it is an empty text's last.
        repeated = np.flatnonzero(ids[1:] == ids[:-1])
        repeats = repeated.searchsorted(ends - 1) - repeated.searchsorted(ends - 1 - lengths)
        counts = np.array([lengths, repeats, ids.take(ends - 2)], np.int32)
        return Spelt(self._tokens.spell(places), self._ids.spell(places), counts), is_odd


class _Spellings:
    def __init__(self, words: list[str]) -> None:
        spelt = [b"\n", b"", *(f"{word} ".encode() for word in words)]
        # NumPy takes whole machine words fastest. Zeros pad them, and no word has one.
        width = 1 << (max(map(len, spelt)) - 1).bit_length()
        self._table = np.array(spelt, f"S{width}")

    def spell(self, places: np.ndarray) -> pa.Array:
        data = self._table.take(places).tobytes().translate(None, b"\0")
        bounds = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
        return pc.ascii_rtrim(pa.Array.from_buffers(TEXT, len(bounds) - 1, buffers), " \n")
