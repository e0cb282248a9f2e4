"""The vocabulary and the speaker table, from the training splits."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arkwright.speech.gather.rows import chunk_tables, read_originals, read_rows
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
            yield from (text for (text,) in read_originals(table, "text") if text is not None)

    with tempfile.TemporaryDirectory() as scratch:
        tokenizer = build_tokenizer(job.settings.vocab, texts, Path(scratch), job.settings.seed)
        for path in files:
            job.write(path, Path(scratch, path.name).read_bytes())
    job.record.facts = Fitted(size=len(tokenizer))


def speaker_table(manifests: list[Path]) -> Iterator[str]:
    speakers = {speaker for manifest in manifests for (speaker,) in read_rows(manifest, "speaker")}
    return (f"{speaker} {number}" for number, speaker in enumerate(sorted(speakers)))
