"""Token ids, and the seven-field lists of WeNet's older loader. Each text is tokenised once."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.speech.gather.rows import read_originals, read_rows
from arkwright.store.facts import Tokens
from arkwright.store.job import Job
from arkwright.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)
_UNKNOWN_EXAMPLES, _ROW_GROUP = 20, 10_000
# A row for each utterance, by `original_key`: its ids, and the last four of the seven fields.
_TOKENS = pa.schema({"ids": pa.string(), "described": pa.string()})


@dataclass(frozen=True)
class FeatureTokenSettings:
    absolute_root: str
    dim: int


def write_tokens(job: Job[Any], tokenizer: Tokenizer, manifest: Path, tokens: Path) -> None:
    numerals = [str(number) for number in range(len(tokenizer))]
    lengths, unknown, cut = Counter[int](), Counter[str](), Counter[str]()

    def row(text: str) -> tuple[str, str]:
        pieces, ids = tokenizer.tokens_and_ids(text)
        lengths[len(ids)] += 1
        if tokenizer.unknown_id in ids:
            pairs = zip(pieces, ids, strict=True)
            unknown.update(piece for piece, known in pairs if known == tokenizer.unknown_id)
        if "<" in text or "[" in text or "{" in text:
            cut.update(tokenizer.cut_tags(text))
        spelt = " ".join(map(numerals.__getitem__, ids))
        return spelt, (
            f"text:{text}\ttoken:{' '.join(pieces)}\ttokenid:{spelt}"
            f"\ttoken_shape:{len(ids)},{len(numerals)}"
        )

    rows = (row(text or "") for (text,) in read_originals(manifest, "text"))
    with job.create_by_name(tokens) as partial, pq.ParquetWriter(partial, _TOKENS) as file:
        while batch := list(islice(rows, _ROW_GROUP)):
            file.write_batch(pa.record_batch(list(zip(*batch, strict=True)), _TOKENS))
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


def token_ids(manifest: Path, tokens: Path) -> Iterator[str]:
    return (f"{key} {ids}".rstrip() for key, _, ids in _for_each_key(manifest, tokens, "ids"))


def audio_list(manifest: Path, tokens: Path) -> Iterator[str]:
    unreadable = []
    columns = ("original_key", "audio_path", "start", "end", "original_duration")
    rows = zip(read_originals(manifest, *columns), read_rows(tokens, "described"), strict=True)
    for (key, path, start, end, seconds), (described,) in rows:
        if ":" in key or "," in path:
            unreadable.append(key)
        feat = path if start is None else f"{path},{start},{end}"
        yield f"utt:{key}\tfeat:{feat}\tfeat_shape:{round(seconds, 7)}\t{described}"
    if unreadable:
        logger.warning(
            f"In split {manifest.parent.name}, {len(unreadable):,} lines of format.data (such as "
            f"{unreadable[0]}) have a colon in the key or a comma in the path, which WeNet's "
            "older loader misreads."
        )


def feature_list(
    settings: FeatureTokenSettings, manifest: Path, tokens: Path, places: Path
) -> Iterator[str]:
    rows = zip(
        _for_each_key(manifest, tokens, "described"), read_rows(places, "place"), strict=True
    )
    for (key, frames, described), (place,) in rows:
        feat = f"{settings.absolute_root}/{place}"
        yield f"utt:{key}\tfeat:{feat}\tfeat_shape:{frames},{settings.dim}\t{described}"


def _for_each_key(manifest: Path, tokens: Path, column: str) -> Iterator[tuple[str, int, str]]:
    """Each key, its frames and its original's value. A speed's keys sort as the originals do."""
    by_speed: dict[float, Iterator[tuple[str, ...]]] = {}
    for key, frames, speed in read_rows(manifest, "key", "num_frames", "speed"):
        if speed not in by_speed:
            by_speed[speed] = read_rows(tokens, column)
        yield key, frames, next(by_speed[speed])[0]
