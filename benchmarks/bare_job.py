"""The floors of whole_job.py: copying as many bytes, and decoding, resampling and the kernel."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from common import JOBS, RATE

from arkwright.audio.decode import read_clip
from arkwright.audio.source import AudioSource
from arkwright.features.engines import make_engine
from arkwright.features.options import FeatureOptions


def copy_twice(files: list[Path], work: Path) -> None:
    """80-bin features are as large as their 16-bit audio."""

    def job(number: int) -> None:
        with (work / f"{number}.copy").open("wb") as target:
            for path in files[number::JOBS] * 2:
                with path.open("rb") as source:
                    os.sendfile(target.fileno(), source.fileno(), 0, 1 << 30)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(job, range(JOBS)))


@cache
def _engine():
    return make_engine(FeatureOptions(), RATE)


def compute(speeds: list[float], path: Path) -> None:
    """Nothing is rounded, measured or written."""
    # Our decoders, as they beat a loop over PyAV's frames.
    samples, rate = read_clip(AudioSource(str(path)))[:2]
    floats = samples if samples.dtype == np.float32 else samples * np.float32(1 / 32768)
    for speed in speeds:
        is_ready = rate * speed == RATE
        _engine().compute(samples if is_ready else soxr.resample(floats, rate * speed, RATE))
