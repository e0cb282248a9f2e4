"""What made the results: format version, resolved configuration and package versions."""

import json
import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from arkwright import FORMAT_VERSION, __version__
from arkwright.store.job import Job
from arkwright.store.names import STAGE_VERSIONS

_PACKAGES = (
    *("av", "duckdb", "numba", "numpy", "pyarrow", "sentencepiece", "snakemake", "soundfile"),
    *("soxr", "tokenizers", "torch", "torchaudio"),
)


@dataclass(frozen=True)
class ProvenanceSettings:
    config: dict[str, Any]


def write_provenance(job: Job[ProvenanceSettings], path: Path) -> None:
    packages = {"arkwright": __version__, "python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    provenance = {
        "format_version": FORMAT_VERSION,
        "config": job.settings.config,
        "stage_versions": STAGE_VERSIONS,
        "packages": packages,
    }
    job.write_lines(path, [json.dumps(provenance, indent=2)])
