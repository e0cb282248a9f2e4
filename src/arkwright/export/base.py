"""What an exporter is: a module, listed in `config/export.py`, that has three names.

- `Options`, the `Settings` of its section.
- `describe(config, options)` returns an `Export`, or raises a `ConfigError`.
- `export(job, folder, options, **settings)` writes the files into `folder`, through `job`.

One that `copies` audio has two more, and its `export` puts together `copies.made_for(job)`:

- `plan(rows, options)` sees the rows of all splits, and returns a `Copying`.
- `copy(job, chunk, **settings)` writes one chunk's files beside the job's record.

Snakemake's own process calls `describe`, so the module imports heavy libraries in the functions
that use them. The first line of its docstring describes it in config/README.md.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arkwright.store.job import Job


@dataclass(frozen=True)
class Export:
    """What one exporter makes under the present configuration."""

    inputs: list[str]
    """Every file that it reads, from the results folder."""
    outputs: list[str]
    """From its own folder. Files whose names depend on the data are `claim`ed by the job."""
    settings: dict[str, Any] = field(default_factory=dict)
    """All else that the files depend on, as JSON. They are `export`'s keyword arguments."""
    copies: bool = False


class Copying(NamedTuple):
    """All but the audio that a chunk's copy depends on. Nothing else makes it be redone."""

    settings: dict[str, Any]
    """`copy`'s keyword arguments, as JSON."""
    columns: list[str]
    """Of the manifest."""


@dataclass(frozen=True)
class ExportSettings:
    name: str
    module: str
    options: dict[str, Any]
    settings: dict[str, Any]
    absolute_root: str
    copied: str
    """The record of a chunk's `{piece}`, from the results folder."""


ExportJob = Job[ExportSettings]
