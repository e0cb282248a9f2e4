"""Sentences as one flat array of token ids, with offsets."""

from array import array
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arkwright.errors import ArkwrightError
from arkwright.text.parallel.vocabulary import Vocabulary

INFO = "info.json"
INDEX = "index.npy"


class Sentences(NamedTuple):
    """Sentence `i` is `ids[offsets[i]:offsets[i + 1]]`, without marks."""

    ids: np.ndarray
    offsets: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets).astype(np.int32)


class SentenceWriter:
    """Encodes sentences into memory, at two or four bytes a token."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._encode = vocabulary.encode
        self._ids = array(id_type(len(vocabulary)).char)
        self._offsets = array("q", [0])

    def add(self, text: str) -> None:
        self._ids.fromlist(self._encode(text))
        self._offsets.append(len(self._ids))

    def sentences(self) -> Sentences:
        return Sentences(np.asarray(self._ids), np.asarray(self._offsets))


def id_type(vocabulary_size: int) -> np.dtype:
    return np.dtype(np.uint16 if vocabulary_size <= 1 << 16 else np.int32)


def map_array(path: Path, count: int) -> np.ndarray:
    try:
        mapped = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise ArkwrightError(f"{path} is missing or damaged ({error})") from None
    if mapped.shape != (count,):
        raise ArkwrightError(f"{path} holds {mapped.size:,} values, where {count:,} belong")
    return np.asarray(mapped)


def map_sentences(folder: Path, side: str, count: int) -> Sentences:
    offsets = map_array(folder / f"{side}.offsets.npy", count + 1)
    return Sentences(map_array(folder / f"{side}.ids.npy", int(offsets[-1])), offsets)
