"""What a split's manifest knows about the entries of the lists beside it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from arkwright.loader.speech.counts import log
from arkwright.loader.speech.options import InputOptions
from arkwright.loader.speech.sample import MATRIX, MEMBER, Sample
from arkwright.loader.speech.sources.members import fields_of, match_shards, member
from arkwright.manifest.fields import NAMED_FIELDS
from arkwright.manifest.moved import find_stored
from arkwright.manifest.reader import Row, read_table, rows_at

_COLUMNS = (
    *("key", "text", "duration", "num_samples", "sample_rate", "num_frames", "speed"),
    *("shard", "shard_offset", "shard_size", "audio_offset", "audio_size"),
    *("audio_path", "start", "end", "channel", "original_key", "extra"),
)
_ROWS_AT_ONCE = 4096


class Manifest:
    def __init__(self, path: Path, follows_moves: bool) -> None:
        self.path: Path | str = path
        """For messages."""
        self._here = lru_cache(partial(find_stored, path.parent.parent)) if follows_moves else str
        """Where a file that the lists name is now."""
        self._table = read_table(path, _COLUMNS, optional=NAMED_FIELDS)

    def shard_samples(self, shards: Sequence[tuple[str, str]]) -> Iterator[Sample]:
        """The utterances of these (origin, location) shards, in the order they are stored."""
        column = self._table["shard"].combine_chunks().dictionary_encode()
        names = column.dictionary.to_pylist()
        listed = match_shards(shards, names, self.path)
        paths = {name: self._here(location) for name, location in listed.items()}
        place_in_list = {name: place for place, name in enumerate(listed)}
        place_of_code = np.array([place_in_list.get(name, -1) for name in names])
        places = place_of_code[column.indices.to_pylist()]
        order = np.lexsort((self._table["shard_offset"].to_pylist(), places))
        order = order[places[order] >= 0]
        for start in range(0, len(order), _ROWS_AT_ONCE):
            for row in rows_at(self._table, order[start : start + _ROWS_AT_ONCE]):
                yield member(row, paths[row["shard"]], row["text"], None, fields_of(row))
        del column
        self._release()

    def complete(
        self, samples: Iterable[Sample], audio: InputOptions, locates_audio: bool
    ) -> Iterator[Sample]:
        """Add lengths, metadata and places in shards. Whatever the list says itself is kept."""
        # Raw lists name the originals, even of a split that keeps only copies at other speeds.
        numbers = {
            key: number
            for column in ("original_key", "key")
            for number, key in enumerate(self._table[column].to_pylist())
        }
        samples, strangers = iter(samples), []
        exists = cache(lambda shard: os.path.exists(self._here(shard)))
        while block := list(islice(samples, _ROWS_AT_ONCE)):
            rows = iter(
                rows_at(self._table, [numbers[it.key] for it in block if it.key in numbers])
            )
            for sample in block:
                if sample.key in numbers and _agrees(sample, row := next(rows)):
                    sample = _completed(sample, row, audio, exists)
                    if (
                        locates_audio
                        and sample.kind == MATRIX
                        and row["shard"]
                        and exists(row["shard"])
                    ):
                        place = self._here(row["shard"]), row["audio_offset"], row["audio_size"]
                        sample = sample._replace(audio=(*place, row["num_samples"]))
                else:
                    strangers.append(sample.origin)
                yield _moved(sample, self._here(sample.path))
        if strangers:
            message = "%d entries, the first at %s, are not those of %s; they are read as listed."
            log.warning(message, len(strangers), strangers[0], self.path)
        self._release()

    def _release(self) -> None:
        """Arrow would keep the table's memory for as long as the trainer runs."""
        del self._table
        pa.default_memory_pool().release_unused()


def _moved(sample: Sample, path: str) -> Sample:
    if path == sample.path:
        return sample
    part = path + sample.part.removeprefix(sample.path) if sample.kind == MATRIX else sample.part
    origin = path if sample.kind == MEMBER else sample.origin
    return sample._replace(path=path, part=part, origin=origin)


def _names_member(sample: Sample, row: Row) -> bool:
    place = (sample.path, sample.offset, sample.part)
    return place == (row["shard"], row["audio_offset"], (0, None))


def _agrees(sample: Sample, row: Row) -> bool:
    if sample.kind == MATRIX:
        is_whole = not sample.part.endswith("]")
        return sample.key == row["key"] and is_whole and sample.length in (0, row["num_frames"])
    if _names_member(sample, row):
        return sample.key == row["key"]
    start, end = sample.part
    listed = (sample.key, sample.path, sample.offset, round(start, 4))
    if listed != (row["original_key"], row["audio_path"], 0, round(row["start"] or 0, 4)):
        return False
    if end is None:
        return row["end"] is None
    ends = row["end"] or 0, start + row["duration"] * row["speed"]
    return min(abs(end - known) for known in ends) < 1e-3


def _completed(
    sample: Sample, row: Row, audio: InputOptions, exists: Callable[[str], bool]
) -> Sample:
    if is_of_copy := sample.key != row["key"]:
        speed_prefix = row["key"].removesuffix(sample.key)
        row = row | {"speaker": row["speaker"].removeprefix(speed_prefix)}
    sample = sample._replace(fields=fields_of(row) | sample.fields)
    if row["text"] is None and not sample.text:
        # Kaldi's tables and format.data cannot tell an empty transcript from none.
        sample = sample._replace(text=None, ids=None)
    if sample.kind == MATRIX:
        text = row["text"] if sample.text is None else sample.text
        frames = row["num_frames"]
        return sample._replace(text=text, length=frames, rate=frames / row["duration"])
    asks_for_channel = "channel" in audio.model_fields_set
    sample = sample._replace(channel=None if asks_for_channel else row["channel"])
    if is_of_copy:
        return sample
    # The shard's copy has one channel and one rate, so a wish for others goes to the original.
    serves = row["sample_rate"] == audio.sample_rate and not asks_for_channel
    if row["shard"] and ((serves and exists(row["shard"])) or _names_member(sample, row)):
        return member(row, row["shard"], sample.text, sample.ids, sample.fields)
    return sample._replace(length=row["num_samples"], rate=row["sample_rate"])
