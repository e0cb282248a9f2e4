"""What ParallelLoader reads: a split that the workflow prepared, or text files."""

import logging
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from arkwright.corpora.utterance import Reject
from arkwright.errors import ArkwrightError
from arkwright.text.characters import clean
from arkwright.text.parallel.arrays import (
    INDEX,
    INFO,
    Sentences,
    SentenceWriter,
    map_array,
    map_sentences,
)
from arkwright.text.parallel.cleaning import Cleaner, Fault
from arkwright.text.parallel.files import aligned_groups, read_rows
from arkwright.text.parallel.options import PairFiles, TokenFormat
from arkwright.text.parallel.vocabulary import Summary, Vocabulary, load_vocabulary
from arkwright.text.saved import SETTINGS, read_settings

logger = logging.getLogger(__name__)


class PreparedPairs:
    def __init__(self, folder: Path, checksum: str | None = None) -> None:
        self._folder = folder.resolve()
        info = read_settings(folder / INFO, "parallel")
        self.checksum: str = info["checksum"]
        if checksum not in (None, self.checksum):
            raise ArkwrightError(f"{folder} was rebuilt while a loader was using it")
        self._vocabulary_checksum = info["vocabulary_checksum"]
        self._check_vocabularies()
        self.summaries = {side: Summary(**ids) for side, ids in info["vocabularies"].items()}
        self.sides = {side: map_sentences(folder, side, info["pairs"]) for side in info["sides"]}
        self.index = map_array(folder / INDEX, info["pairs"])
        self.rejects: list[Reject] = []

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker maps the files again, instead of being sent a copy of them.
        return PreparedPairs, (self._folder, self.checksum)

    def vocabulary(self, side: str) -> Vocabulary:
        self._check_vocabularies()
        return load_vocabulary(self._folder.parent, side)

    def _check_vocabularies(self) -> None:
        """A split outlives its vocabulary if its job fails, or if it is no longer configured."""
        settings = self._folder.parent / SETTINGS
        if not settings.exists():
            return
        if read_settings(settings, "parallel")["vocabulary_checksum"] != self._vocabulary_checksum:
            raise ArkwrightError(
                f"The ids of {self._folder} are not those of the vocabularies beside it, which "
                "were remade. Run `snakemake parallel` with this split in the configuration."
            )


class TextPairs:
    def __init__(
        self, files: PairFiles, form: TokenFormat, vocabularies: dict[str, Vocabulary]
    ) -> None:
        self._vocabularies = vocabularies
        self.summaries = {side: vocabulary.summary for side, vocabulary in vocabularies.items()}
        self.rejects: list[Reject] = []
        writers = {side: SentenceWriter(vocabularies[side]) for side in files.sides}
        self.index = self._read(files, form, list(writers.values()))
        self.sides: dict[str, Sentences] = {side: w.sentences() for side, w in writers.items()}
        checksum = xxhash.xxh3_64()
        for sentences in self.sides.values():
            checksum.update(sentences.ids.data)
            checksum.update(sentences.offsets.data)
        self.checksum = checksum.hexdigest()
        if self.rejects:
            first = self.rejects[0]
            message = f"{len(self.rejects):,} lines were rejected; {first.source}: {first.detail}"
            if not len(self.index):
                raise ArkwrightError(f"No pair is left: {message}")
            logger.warning(message)

    def vocabulary(self, side: str) -> Vocabulary:
        return self._vocabularies[side]

    def _read(
        self, files: PairFiles, form: TokenFormat, writers: Sequence[SentenceWriter]
    ) -> np.ndarray:
        cleaner = Cleaner(files.layout, form, [clean, clean])
        index = array("q")
        for group in aligned_groups(files):
            for number, row in enumerate(read_rows(group, files.encoding), 1):
                position, pair = len(index) + len(self.rejects), cleaner(row)
                if isinstance(pair, Fault):
                    self.rejects.append(Reject(str(position), *pair, f"{group[0]}:{number}"))
                    continue
                index.append(position)
                for writer, text in zip(writers, pair, strict=True):
                    writer.add(text)
        return np.asarray(index)
