"""The two jobs per chunk: clean its lines, then encode them. Both keep a row for every line."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from arkwright.errors import ArkwrightError
from arkwright.parallel.plan import place_in_chunk, read_chunk
from arkwright.progress import progress
from arkwright.store.facts import CleanedPairs, PairVocabularies
from arkwright.store.job import Job
from arkwright.store.names import beside
from arkwright.store.output import Output
from arkwright.text.normalize import make_normalizer
from arkwright.text.options import TextOptions
from arkwright.text.parallel.arrays import Sentences, SentenceWriter
from arkwright.text.parallel.cleaning import Cleaner, Fault
from arkwright.text.parallel.options import SIDES, TokenFormat
from arkwright.text.parallel.vocabulary import open_vocabulary
from arkwright.text.time_limit import SlowPattern


@dataclass(frozen=True)
class CleanSettings:
    corpus: str
    tokens: TokenFormat
    text: list[TextOptions]
    """For each side."""
    count_words: bool


@dataclass(frozen=True)
class EncodeSettings:
    tokens: TokenFormat


def clean_chunk(job: Job[CleanSettings], chunk: str) -> None:
    layout, rows = read_chunk(job.root, chunk)
    cleaner = Cleaner(layout, job.settings.tokens, list(map(make_normalizer, job.settings.text)))
    columns: list[list[str]] = [[] for _ in range(layout.sides)]
    faults = []
    for index, row in enumerate(progress(rows, "pairs", len(rows))):
        try:
            pair = cleaner(row)
        except SlowPattern as error:
            place = place_in_chunk(job.root, job.settings.corpus, chunk, index)
            raise ArkwrightError(f"{place}: {error}") from None
        if isinstance(pair, Fault):
            faults.append((index, *pair))
            pair = [""] * layout.sides
        for column, text in zip(columns, pair, strict=True):
            column.append(text)
    del rows
    job.write(job.beside(".faults.json"), json.dumps(faults))
    for side, column in zip(SIDES, columns, strict=False):
        lines = [text.encode(errors="surrogateescape") for text in column]
        job.write(job.beside(f".{side}.txt"), b"\n".join([*lines, b""]))
        hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, lines), np.uint64, len(lines))
        save_array(job, job.beside(f".{side}.hashes.npy"), hashes)
        if job.settings.count_words:
            job.write(job.beside(f".{side}.counts.json"), json.dumps(_count_words(column)))
    job.record.facts = CleanedPairs(sides=list(SIDES[: layout.sides]))


def encode_chunk(job: Job[EncodeSettings], cleaned: Path, fitted: Path) -> None:
    form, has_models = (
        job.settings.tokens,
        job.use(fitted).found(PairVocabularies)["type"] != "word",
    )
    for side in sides_of(job, cleaned):
        model = beside(fitted, f".{side}.model") if has_models else None
        writer = SentenceWriter(open_vocabulary(beside(fitted, f".{side}.vocab"), form, model))
        for text in progress(read_cleaned(cleaned, side), f"{side} sentences"):
            writer.add(text)
        sentences = writer.sentences()
        save_array(job, job.beside(f".{side}.ids.npy"), sentences.ids)
        save_array(job, job.beside(f".{side}.offsets.npy"), sentences.offsets)


def sides_of(job: Job[Any], cleaned: Path) -> list[str]:
    return job.use(cleaned).found(CleanedPairs)["sides"]


def read_cleaned(record: Path, side: str) -> Iterator[str]:
    """Each row's text, which is empty if the pair is faulty."""
    with beside(record, f".{side}.txt").open("rb") as file:
        yield from (line[:-1].decode(errors="surrogateescape") for line in file)


def read_faults(record: Path) -> dict[int, Fault]:
    rows = json.loads(beside(record, ".faults.json").read_bytes())
    return {index: Fault(reason, detail) for index, reason, detail in rows}


def read_word_counts(record: Path, side: str) -> dict[str, int]:
    return json.loads(beside(record, f".{side}.counts.json").read_bytes())


def read_hashes(record: Path, sides: list[str]) -> dict[str, np.ndarray]:
    """A hash for each row of each side and, with two sides, of the `pairs`."""
    hashes = {side: np.load(beside(record, f".{side}.hashes.npy")) for side in sides}
    if len(sides) == 2:
        hashes["pairs"] = hashes["src"] * np.uint64(0x9E3779B97F4A7C15) + hashes["trg"]
    return hashes


def read_encoded(record: Path, side: str) -> Sentences:
    ids, offsets = (beside(record, f".{side}.{name}.npy") for name in Sentences._fields)
    return Sentences(np.load(ids, mmap_mode="r"), np.load(offsets))


def begin_array(output: Output, dtype: np.dtype, count: int) -> None:
    """Write the header of a flat `.npy` array, whose values can then follow in parts."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(output, header)


def save_array(job: Job[Any], path: Path, values: np.ndarray) -> None:
    with job.create(path) as output:
        begin_array(output, values.dtype, len(values))
        output.write(values)


def _count_words(texts: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for start in range(0, len(texts), 1000):
        counts.update(" ".join(texts[start : start + 1000]).split(" "))
    del counts[""]
    return counts
