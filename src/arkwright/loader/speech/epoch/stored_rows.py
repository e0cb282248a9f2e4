"""Measuring the samples of a row index: one of each kind, and the rest from the stored columns."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from arkwright.loader.speech.epoch.index import Rows
from arkwright.loader.speech.epoch.labels import Labeller
from arkwright.loader.speech.epoch.measures import MEASURES
from arkwright.loader.speech.sample import Sample
from arkwright.loader.speech.sources.stored import StoredSamples, narrowed

Measure = Callable[[Sample], tuple[Any, ...]]


def stored_rows(samples: StoredSamples, labeller: Labeller, measure: Measure) -> Rows:
    """The same as `listed_rows` would give. Raises SampleError if any sample is faulty."""
    used = np.unique(samples.shards)
    paths = [samples.paths[number] for number in used]
    files = np.searchsorted(used, samples.shards).astype(np.int32)
    if _columns_suffice(samples, labeller):
        measures = _measure_by_kind(samples, labeller, measure)
    else:
        measures = _measure_each(samples, len(samples), measure)
    sizes, offsets = (narrowed(samples.column(name)) for name in ("shard_size", "shard_offset"))
    return Rows(samples.__getitem__, measures, sizes, paths, files, offsets)


def _columns_suffice(samples: StoredSamples, labeller: Labeller) -> bool:
    options = labeller.options
    if not set(options.filter.required) <= {"text", "txt"}:
        return False
    if not labeller.tokenises:
        return True
    return not options.text.osum_cleanup and samples.index.was_counted_by(labeller.tokenizer)


def _measure_each(samples: Iterable[Sample], count: int, measure: Measure) -> np.ndarray:
    return np.fromiter(map(measure, samples), MEASURES, count)


def _measure_by_kind(samples: StoredSamples, labeller: Labeller, measure: Measure) -> np.ndarray:
    kinds = samples.column("kind")
    if labeller.options.speakers:
        kinds ^= samples.column("speaker_hash") * np.uint64(3)  # Each may be the key's own hash.
    distinct, firsts = np.unique(kinds, return_index=True)
    kinds = narrowed(np.searchsorted(distinct, kinds))
    measures = _measure_each(map(samples.__getitem__, firsts), len(firsts), measure)[kinds]
    measures["key_hash"] = samples.column("key_hash")
    measures["length"] = samples.column("num_samples")
    is_counted = ~measures["lacks_field"] & (measures["target"] >= 0)
    tokens, repeats = samples.column("tokens"), samples.column("repeats")
    if (end_id := labeller.options.text.end_id) is not None:
        tokens += 1
        repeats += samples.column("last_token") == end_id
    np.copyto(measures["target"], tokens, where=is_counted)
    np.copyto(measures["repeats"], repeats, where=is_counted)
    return measures
