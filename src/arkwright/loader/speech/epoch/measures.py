"""The numbers that decide an utterance's fate, so that an epoch is planned without its audio.

`measure` runs once per utterance. The rest runs on whole arrays, once per epoch.
"""

import operator
from collections import Counter
from typing import Any

import numpy as np

from arkwright.hashing import stable_hash
from arkwright.loader.speech import tasks
from arkwright.loader.speech.epoch.labels import Labeller, task_of
from arkwright.loader.speech.options import LimitOptions, SpeechOptions
from arkwright.loader.speech.sample import MATRIX, Sample

MEASURES = np.dtype(
    [
        ("key_hash", "u8"),
        ("weight", "f8"),
        ("length", "i8"),
        ("rate", "f8"),
        ("stored", "?"),
        ("croppable", "?"),
        ("lacks_field", "?"),
        ("output_type", "i1"),
        ("prompt_list", "i4"),
        ("speech_tokens", "i4"),
        ("target", "i4"),  # -1 without one
        ("repeats", "i4"),  # ids equal to the one before, between which CTC needs a blank
    ]
)
# One use of an utterance in one epoch. `copy` tells the passes of a weight above 1 apart.
ENTRIES = np.dtype(
    [
        ("row", "i4"),
        ("copy", "i4"),
        ("speed", "f8"),
        ("prompt", "i4"),
        ("frames", "i4"),
        ("sequence", "i4"),
        ("output_type", "i1"),
    ]
)
_FRAMES_PER_POSITION = 8


def measure(
    sample: Sample, weight: float, labeller: Labeller, needs_target: bool
) -> tuple[Any, ...]:
    """A row of MEASURES. Raises SampleError if the sample cannot be labelled."""
    options = labeller.options
    if options.task_weights:
        weight *= options.task_weights.get(task_of(sample), 1)
    croppable = may_crop(sample, options.filter)
    known = stable_hash(sample.key), weight, sample.length, sample.rate, sample.kind == MATRIX
    # What is unwanted anyway need not have valid labels.
    if not weight or any(sample.field(name) is None for name in options.filter.required):
        return *known, croppable, True, 0, 0, 0, 0, 0
    labels = labeller.label(sample)
    if needs_target and labels.target is None:
        problem = "it has no transcript" if sample.text is None else "its text needs a tokenizer"
        raise sample.error("no_transcript", f"{problem}, while others have targets")
    target = labels.target or []
    return (
        *known,
        croppable,
        False,
        tasks.OUTPUT_TYPES.index(labels.output_type),
        labels.prompt_list,
        len(labels.speech_tokens or ()),
        -1 if labels.target is None else len(target),
        sum(map(operator.eq, target, target[1:])),
    )


def may_crop(sample: Sample, options: LimitOptions) -> bool:
    return any(tag in task_of(sample) for tag in options.crop_tasks)


def longest_allowed(rate: Any, options: LimitOptions) -> Any:
    """`max_frames` in samples or stored frames, of which there are `rate` in a second."""
    return np.floor(options.max_frames * rate / 100).astype(np.int64)


def count_passes(measures: np.ndarray, seed: int, epoch: int) -> np.ndarray:
    """How often each utterance comes. Fractions add up over epochs, so all get their turn."""
    whole, fraction = np.divmod(measures["weight"], 1)
    phase = _uniform(measures["key_hash"], seed, "weight")
    extra = np.floor((epoch + 1) * fraction + phase) - np.floor(epoch * fraction + phase)
    return (whole + extra).astype(np.int64)


def draw_entries(
    measures: np.ndarray,
    rows: np.ndarray,
    copies: np.ndarray,
    labeller: Labeller,
    seed: int,
    epoch: int,
) -> tuple[np.ndarray, Counter[str]]:
    """Draw the speed and prompt of each use, then filter by the lengths that follow from them."""
    measures, options = measures[rows], labeller.options
    hashes = measures["key_hash"] + copies.astype(np.uint64)
    entries = np.zeros(len(rows), ENTRIES)
    entries["row"], entries["copy"], entries["output_type"] = rows, copies, measures["output_type"]
    factors = np.array(options.speed.factors if options.speed else [1.0])
    entries["speed"] = factors[(_uniform(hashes, seed, epoch, "speed") * len(factors)).astype(int)]
    lists = measures["prompt_list"]
    entries["prompt"] = _uniform(hashes, seed, epoch, "prompt") * labeller.prompt_counts[lists]

    centiseconds, entries["frames"] = _lengths(measures, entries["speed"], options)
    hears = measures["output_type"] != tasks.OUTPUT_TYPES.index(tasks.TEXT_TO_TOKENS)
    entries["sequence"] = (
        labeller.prompt_lengths[lists, entries["prompt"]]
        + hears * np.ceil(centiseconds / _FRAMES_PER_POSITION)
        + np.maximum(measures["target"], 0)
        + measures["speech_tokens"]
    )
    kept, dropped = np.ones(len(rows), bool), Counter[str]()
    for reason, faulty in _faults(measures, entries, centiseconds, options).items():
        dropped[reason] = int(np.count_nonzero(kept & faulty))
        kept &= ~faulty
    return entries[kept], +dropped


def _uniform(hashes: np.ndarray, *salt: str | int) -> np.ndarray:
    """A number in [0, 1) for each hash, by SplitMix64's output function."""
    mixed = hashes + np.uint64(stable_hash(*salt))
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return ((mixed ^ (mixed >> 31)) >> 11) * 2.0**-53


def _lengths(
    measures: np.ndarray, speeds: np.ndarray, options: SpeechOptions
) -> tuple[np.ndarray, np.ndarray]:
    """In 10 ms and in feature frames, after resampling, speed and cropping."""
    stored, audio_rate = measures["stored"], options.audio.sample_rate
    rate = np.where(stored, measures["rate"], audio_rate)
    # Rounded as soxr does.
    length = np.floor(measures["length"] / (measures["rate"] * speeds / rate) + 0.5).astype(int)
    cropped = np.minimum(length, longest_allowed(rate, options.filter))
    length = np.where(measures["croppable"], cropped, length)
    centiseconds = np.round(length * 100 / rate, 6)
    if (features := options.features) is None:
        return centiseconds, np.ceil(centiseconds)
    spare = length + options.trailing_zeros - features.min_samples(audio_rate)
    computed = np.maximum(1 + spare // features.shift_samples(audio_rate), 0)
    return centiseconds, np.where(stored, length, computed)


def _faults(
    measures: np.ndarray, entries: np.ndarray, centiseconds: np.ndarray, options: SpeechOptions
) -> dict[str, np.ndarray]:
    """Which entries each rule drops; the first rule that applies gives the reason."""
    limits, frames = options.filter, entries["frames"]
    labelled = measures["target"] >= 0
    tokens = measures["target"] - (options.text.end_id is not None)
    density = tokens / np.maximum(centiseconds, 1e-6)
    faults = {
        "missing_field": measures["lacks_field"],
        "too_short": (centiseconds < limits.min_frames) | (frames == 0),
        "too_long": centiseconds > limits.max_frames,
        "too_few_tokens": labelled & (tokens < limits.min_tokens),
        "too_many_tokens": labelled & (tokens > limits.max_tokens),
        "too_few_tokens_per_frame": labelled & (density < limits.min_tokens_per_frame),
        "too_many_tokens_per_frame": labelled & (density > (limits.max_tokens_per_frame or np.inf)),
        "sequence_too_long": entries["sequence"] > (limits.max_sequence or np.inf),
    }
    if limits.ctc_subsampling:
        if options.trim:
            frames = frames - np.minimum(options.trim.max_frames, (frames - 1) // 2)
        needed = measures["target"] + measures["repeats"]
        faults["ctc_infeasible"] = frames // limits.ctc_subsampling < needed
    return faults
