"""What the benchmarks share: speech to work on, a place to work, and the table they print."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
RATE = 16000
JOBS = 2
RELEASE = "345de93"


@cache
def _demo_speech() -> np.ndarray:
    import soundfile
    import soxr

    files = sorted(p for p in (ROOT / "demo").rglob("*") if p.suffix in (".wav", ".flac"))
    parts = [soxr.resample(*soundfile.read(path, dtype="float32"), RATE) for path in files]
    return np.concatenate(parts) * 16000


def speech(seconds: float, seed: int) -> np.ndarray:
    """Demo speech over a noise floor, so that it compresses like a recording."""
    random = np.random.default_rng(seed)
    pool, count = _demo_speech(), round(seconds * RATE)
    start = int(random.integers(len(pool)))
    samples = pool.take(np.arange(start, start + count), mode="wrap")
    return (samples + random.integers(-40, 41, count, dtype=np.int16)).astype(np.int16)


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory(prefix="arkwright-benchmark-") as folder:
        yield Path(folder)


def one_core() -> None:
    """Hold this process and its children to one core. Call it before importing torch."""
    for name in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ[f"{name}_NUM_THREADS"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def kaldi_folder() -> Path | None:
    folders = [os.environ.get("KALDI_BIN", ""), str(ROOT / ".kaldi/bin"), os.environ["PATH"]]
    found = shutil.which("compute-fbank-feats", path=os.pathsep.join(filter(None, folders)))
    return Path(found).parent if found else None


def fetch_release(folder: Path) -> Path:
    """The release's files, from the repository's history. They run in this environment."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
    (home := folder / "release").mkdir()
    subprocess.run(["tar", "-x"], cwd=home, input=archive.stdout, check=True)
    return home


def run_workflow(folder: Path, config: dict, *targets: str, home: Path = ROOT) -> float:
    """Run `snakemake -j 2` in `folder`; return the peak memory of its largest process, in MB."""
    (folder / "config.json").write_text(json.dumps(config))
    # A checkout has no compiled modules until Python may write them; an installed package has.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(home / "src")}
    environment.setdefault("SLURM_CONF", os.devnull)  # or an idle Slurm would be asked for
    snakemake = [sys.executable, "-m", "snakemake", "-s", home / "Snakefile"]
    with (folder / "snakemake.log").open("w") as log:
        command = [*snakemake, "--configfile", "config.json", f"-j{JOBS}", *targets]
        run = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit((folder / "snakemake.log").read_text()[-4000:])
    return usage.ru_maxrss / 1024


def spread(values: list[float]) -> str:
    bounds = f" ({min(values):,.1f} to {max(values):,.1f})" if len(values) > 1 else ""
    return f"{median(values):,.1f}{bounds}"


def print_table(header, rows) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
