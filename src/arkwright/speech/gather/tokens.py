"""Token ids, and the seven-field lists of WeNet's older loader. Each text is tokenised once."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from arkwright.manifest.reader import numbers, read_batches
from arkwright.manifest.row_index import TOKEN_COUNTS
from arkwright.speech.gather.lines import TEXT, Lines, joined, printed, table_lines
from arkwright.speech.gather.lists import printed_seconds
from arkwright.speech.gather.rows import Cursor, original_batches
from arkwright.speech.gather.spelling import Speller
from arkwright.store.facts import Tokens
from arkwright.store.job import Job
from arkwright.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)
_UNKNOWN_EXAMPLES = 20
# So many texts, spelt as arrays, stay in the processor's cache.
_AT_A_TIME = 1000
# A row for each utterance, by `original_key`: ids, the last four of the seven fields, and counts.
_TOKENS = pa.schema({"ids": TEXT, "described": TEXT, **dict.fromkeys(TOKEN_COUNTS, pa.int32())})


@dataclass(frozen=True)
class FeatureTokenSettings:
    absolute_root: str
    dim: int


def write_tokens(job: Job[Any], tokenizer: Tokenizer, manifest: Path, tokens: Path) -> None:
    speller, lengths = Speller(tokenizer), Counter[int]()

    def rows(texts: pa.Array) -> pa.RecordBatch:
        pieces, ids, counts = speller.spell(texts.to_pylist())
        lengths.update(counts[0].tolist())
        shape = ("\ttoken_shape:", pa.array(counts[0]), f",{len(tokenizer)}")
        described = joined("text:", texts, "\ttoken:", pieces, "\ttokenid:", ids, *shape)
        return pa.record_batch([ids, described, *counts], _TOKENS)

    with (
        job.create_by_name(tokens) as partial,
        pq.ParquetWriter(partial, _TOKENS, use_dictionary=False, write_statistics=False) as file,
    ):
        for batch in original_batches(manifest, "text"):
            texts = batch["text"].fill_null("")
            parts = (texts[at : at + _AT_A_TIME] for at in range(0, len(texts), _AT_A_TIME))
            file.write_table(pa.Table.from_batches(map(rows, parts)))
    unknown, cut = speller.unknown, speller.cut_tags
    if cut:
        logger.warning(
            f"In split {manifest.parent.name}, {cut.total():,} tags are cut into several tokens. "
            f"To keep them whole, list them: `vocab.symbols: {[t for t, _ in cut.most_common(5)]}`."
        )
    job.record.facts = Tokens(
        tokens=sum(length * count for length, count in lengths.items()),
        unknown=unknown.total(),
        commonest_unknown=unknown.most_common(_UNKNOWN_EXAMPLES),
        lengths=sorted(lengths.items()),
    )


def token_ids(manifest: Path, tokens: Path) -> Lines:
    return (table_lines(rows["key"], ids) for rows, ids in _for_each_key(manifest, tokens, "ids"))


def audio_list(manifest: Path, tokens: Path) -> Lines:
    unreadable, example, described = 0, None, Cursor(tokens, "described")
    columns = ("original_key", "audio_path", "start", "end", "original_duration")
    for rows in original_batches(manifest, *columns):
        key, path, start, end, seconds = (rows[name] for name in columns)
        odd = key.filter(pc.or_(pc.match_substring(key, ":"), pc.match_substring(path, ",")))
        if len(odd):
            unreadable, example = unreadable + len(odd), example or odd[0].as_py()
        times = joined(",", printed(start), ",", printed(end)).fill_null("")
        shape = ("\tfeat_shape:", printed_seconds(seconds), "\t")
        yield joined("utt:", key, "\tfeat:", path, times, *shape, described.take(len(rows)), "\n")
    if unreadable:
        logger.warning(
            f"In split {manifest.parent.name}, {unreadable:,} lines of format.data (such as "
            f"{example}) have a colon in the key or a comma in the path, which WeNet's "
            "older loader misreads."
        )


def feature_list(
    settings: FeatureTokenSettings, manifest: Path, tokens: Path, places: Path
) -> Lines:
    place = Cursor(places, "place")
    for rows, described in _for_each_key(manifest, tokens, "described"):
        feat = (f"\tfeat:{settings.absolute_root}/", place.take(len(rows)))
        shape = ("\tfeat_shape:", rows["num_frames"], f",{settings.dim}\t")
        yield joined("utt:", rows["key"], *feat, *shape, described, "\n")


def _for_each_key(
    manifest: Path, tokens: Path, column: str
) -> Iterator[tuple[pa.RecordBatch, pa.Array]]:
    """Keys and frames, and their originals' values. A speed's keys sort as the originals do."""
    by_speed = defaultdict[float, Cursor](lambda: Cursor(tokens, column))
    for rows in read_batches(manifest, ["key", "num_frames", "speed"]):
        speeds = numbers(rows, "speed")
        parts = [by_speed[it].take(n) for it, n in zip(*np.unique_counts(speeds), strict=True)]
        if len(parts) > 1:
            parts = [pa.concat_arrays(parts).take(speeds.argsort(kind="stable").argsort())]
        yield rows, parts[0]
