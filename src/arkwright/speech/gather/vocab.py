"""The vocabulary and the speaker table, from the training splits."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from arkwright.manifest.reader import read_table
from arkwright.speech.gather.lines import Lines, table_lines
from arkwright.speech.gather.rows import chunk_tables, read_column
from arkwright.store.facts import Fitted
from arkwright.store.job import Job
from arkwright.text.build import build_tokenizer
from arkwright.text.options import VocabOptions


@dataclass(frozen=True)
class VocabSettings:
    vocab: VocabOptions
    seed: int


def write_tokenizer(job: Job[VocabSettings], listings: list[Path], files: list[Path]) -> None:
    def texts() -> Iterator[str]:
        """In the order of decoding, on which SentencePiece's result depends."""
        for table in (it for listing in listings for it in chunk_tables(job.root, listing)):
            if len(rows := read_table(table, ["speed", "text"])):
                speeds = rows["speed"].to_numpy()
                yield from rows["text"].filter(speeds == speeds[0]).drop_null().to_pylist()

    with tempfile.TemporaryDirectory() as scratch:
        tokenizer = build_tokenizer(job.settings.vocab, texts, Path(scratch), job.settings.seed)
        for path in files:
            job.write(path, Path(scratch, path.name).read_bytes())
    job.record.facts = Fitted(size=len(tokenizer))


def speaker_table(manifests: list[Path]) -> Lines:
    speakers = pa.chunked_array([read_column(it, "speaker") for it in manifests]).unique().sort()
    yield table_lines(speakers, pa.array(np.arange(len(speakers))))
