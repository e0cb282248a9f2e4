"""benchmarks/gpu.py, on the CPU device."""

import subprocess
import sys

from workflow_support import ROOT

WITH_FEW_PACKAGES = """
import sys
absent = "av duckdb lhotse llvmlite numba pandas platformdirs pyarrow snakemake soundfile soxr yaml"
sys.modules.update(dict.fromkeys(absent.split()))
import gpu
sys.argv[1:] = "--device cpu --seconds 5 --rounds 1".split()
gpu.main()

from contextlib import nullcontext
from arkwright.features import torch_engine
torch_engine.full_precision = nullcontext
print("Without the guard")
gpu.main()
"""


def test_it_needs_few_packages_and_fails_when_precision_is_lost():
    command = [sys.executable, "-c", WITH_FEW_PACKAGES]
    done = subprocess.run(command, cwd=ROOT / "benchmarks", capture_output=True, text=True)
    sound, _, broken = done.stdout.partition("Without the guard")
    assert sound.count("| passed |") == 8 and "| Arkwright, torch |" in sound, done.stderr
    failed = [line.split("|")[1].strip() for line in broken.splitlines() if "FAILED" in line]
    assert {"`torch` engine, float16 autocast", "`torch` engine, bfloat16 autocast"} <= set(failed)
    assert done.returncode == 1 and "Times real time" not in broken
