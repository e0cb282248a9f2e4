"""The registry of exporters. Each gets a rule, `export_NAME`, and is part of the target `export`.

An exporter is a module with `export(job, inputs: list[Path], outputs: list[Path])`. It finds its
options in `job.settings.options`, and writes through `job`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from arkwright.config import Config


class Export(NamedTuple):
    """What one exporter makes under the present configuration."""

    module: str
    inputs: list[str]
    """Public files, from the results folder."""
    outputs: list[str]
    """From the exporter's own folder."""
    options: dict[str, Any]


@dataclass(frozen=True)
class ExportSettings:
    module: str
    options: dict[str, Any]
    absolute_root: str


# By name. Each gives None where it is switched off.
EXPORTERS: dict[str, Callable[[Config], Export | None]] = {}


def configured_exports(config: Config) -> dict[str, Export]:
    return {name: export for name, describe in EXPORTERS.items() if (export := describe(config))}
