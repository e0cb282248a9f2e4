"""Check the feature engines on a GPU, then time them. Exits with 1 if a check fails.

Run it from a checkout: PYTHONPATH=src python benchmarks/gpu.py
It needs torch, torchaudio, NumPy, pydantic and xxhash. Lhotse and the native engine are timed too
if they are installed. Every program starts from samples in the host's memory and ends with features
there. They take turns, and the best round of each counts.
"""

import argparse
import sys
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from timeit import timeit

import numpy as np
import torch
from common import RATE, print_table
from torchaudio.compliance import kaldi

from arkwright.errors import ArkwrightError
from arkwright.features.engines import make_engine
from arkwright.features.gpu import choose_device
from arkwright.features.options import FeatureOptions

SETTINGS = [
    {"type": "fbank"},
    {"type": "fbank", "snip_edges": False, "round_to_power_of_two": False, "dither": 1},
    {"type": "mfcc"},
    {"type": "mfcc", "use_energy": True, "window_type": "hamming"},
    {"type": "whisper"},
]
# The mean and the largest difference, as in docs/features.md.
TOLERANCES = {"fbank": (1e-4, 5e-3), "mfcc": (2e-4, 5e-3), "whisper": (1e-4, 1e-4)}
SPARE_BYTES = 64 << 20


def voice(count, seed):
    """A gliding buzz that swells and fades, over noise."""
    time = np.arange(count) / RATE
    phase = 2 * np.pi * np.cumsum(140 + 40 * np.sin(5 * time + seed)) / RATE
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))
    noise = np.random.default_rng(seed).normal(70, 100, count)
    return (5000 * buzz * np.sin(9 * time + seed) ** 2 + noise).astype(np.int16)


def engine_for(**options):
    return make_engine(FeatureOptions(**options), RATE)


def features(engine, clips):
    return [matrix for _, matrix in engine.stream((str(n), it) for n, it in enumerate(clips))]


def error_share(ours, reference, kind):
    """The difference as a share of the tolerance: NaN if the two cannot be compared."""
    if [matrix.shape for matrix in ours] != [matrix.shape for matrix in reference]:
        return np.nan
    ours, reference = np.concatenate(ours), np.concatenate(reference)
    difference = np.abs(ours.astype(np.float64) - reference)
    mean = difference.mean()
    if kind == "fbank":  # Bins 65 dB under their frame's loudest hold only rounding.
        difference = difference[reference >= reference.max(1, keepdims=True) - 6.5 * np.log(10)]
    return np.max(np.array([mean, difference.max()]) / TOLERANCES[kind])


@contextmanager
def tf32():
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def agreement(device):
    """Both engines on the device against torchaudio on the CPU, however the process trains."""
    clips = [voice(count, count) for count in (0, 399, 400, 401, 16000, 54321)]
    lists = clips, [clip / np.float32(32768) for clip in clips]
    references = [
        (options, signals, features(engine_for(**options, engine="torchaudio"), signals))
        for options in SETTINGS
        for signals in lists
    ]
    modes = {
        "as started": nullcontext,
        "TF32 on": tf32,
        "float16 autocast": partial(torch.autocast, device, torch.float16),
        "bfloat16 autocast": partial(torch.autocast, device, torch.bfloat16),
    }
    for name in ("torch", "torchaudio"):
        for mode, context in modes.items():
            shares = []
            for options, signals, reference in references:
                with context():
                    ours = features(engine_for(**options, engine=name, device=device), signals)
                shares.append(error_share(ours, reference, options["type"]))
            yield f"`{name}` engine, {mode}", np.max(shares)


def little_memory(gpu):
    """Ten minutes of audio, whose frames alone outgrow what this process may take."""
    clips = [np.tile(voice(10 * RATE, 0), 60)]
    reference = features(engine_for(engine="torchaudio"), clips)
    engine = engine_for(engine="torch", device="cuda")
    whole, total = engine.batch_samples, torch.cuda.get_device_properties(gpu).total_memory
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved(gpu) + SPARE_BYTES
    torch.cuda.set_per_process_memory_fraction(allowed / total, gpu)
    try:
        share = error_share(features(engine, clips), reference, "fbank")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, gpu)
    return "`torch` engine, out of memory", share if engine.batch_samples < whole else np.nan


def programs(clips, device, place):
    def torchaudio():
        for clip in clips:
            kaldi.fbank(torch.from_numpy(clip).to(place).float()[None], num_mel_bins=80).cpu()

    runs = {
        "Arkwright, torch": partial(features, engine_for(engine="torch", device=device), clips),
        "torchaudio": torchaudio,
    }
    if find_spec("lhotse"):
        from lhotse import Fbank, FbankConfig

        extractor = Fbank(FbankConfig(num_mel_bins=80, device=place))
        floats = sorted((clip / np.float32(32768) for clip in clips), key=len)
        batches = [floats[first : first + 64] for first in range(0, len(floats), 64)]
        runs["Lhotse, sorted batches of 64"] = lambda: [
            extractor.extract_batch(batch, RATE) for batch in batches
        ]
    if find_spec("numba") and find_spec("platformdirs"):
        runs["Arkwright, native on one core"] = partial(features, engine_for(), clips)
    return runs


def speeds(device, place, seconds, rounds):
    pool, clips = voice(15 * RATE, 0), []
    while sum(map(len, clips)) < seconds * RATE:
        clips.append(pool[: round(RATE * (2 + 13 * (len(clips) * 0.618 % 1)))].copy())
    runs, heard = programs(clips, device, place), sum(map(len, clips)) / RATE
    taken = np.min([[timeit(run, number=1) for run in runs.values()] for _ in range(rounds)], 0)
    return [(name, f"{heard / each:,.0f}") for name, each in zip(runs, taken, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--seconds", type=float, default=7200, help="audio in each round")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    place, on_gpu = choose_device(arguments.device), arguments.device == "cuda"
    print(
        torch.cuda.get_device_name(place) if on_gpu else "CPU", f"with torch {torch.__version__}\n"
    )
    checks = [*agreement(arguments.device), *([little_memory(place)] if on_gpu else [])]
    rows = [(name, f"{share:.0%}", "passed" if share < 1 else "FAILED") for name, share in checks]
    print_table(["Check", "Tolerance used", "Result"], rows)
    if not all(share < 1 for _, share in checks):
        sys.exit(1)
    timings = speeds(arguments.device, place, arguments.seconds, arguments.rounds)
    print_table(["80-bin fbank", "Times real time"], timings)


if __name__ == "__main__":
    try:
        main()
    except ArkwrightError as error:
        sys.exit(f"Error: {error}")
