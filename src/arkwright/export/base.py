"""What an exporter is: a module, listed in `config/export.py`, that has three names.

- `Options`, the `Settings` of its section.
- `describe(config, options)` returns an `Export`, or raises a `ConfigError`.
- `export(job, folder, options, **settings)` writes the files into `folder`, through `job`.

Snakemake's own process calls `describe`, so the module imports heavy libraries in the functions
that use them. The first line of its docstring describes it in config/README.md.
"""

from dataclasses import dataclass, field
from typing import Any

from arkwright.store.job import Job


@dataclass(frozen=True)
class Export:
    """What one exporter makes under the present configuration."""

    inputs: list[str]
    """Every file that it reads, from the results folder."""
    outputs: list[str]
    """From its own folder."""
    settings: dict[str, Any] = field(default_factory=dict)
    """All else that the files depend on, as JSON. They are `export`'s keyword arguments."""


@dataclass(frozen=True)
class ExportSettings:
    name: str
    module: str
    options: dict[str, Any]
    settings: dict[str, Any]
    absolute_root: str


ExportJob = Job[ExportSettings]
