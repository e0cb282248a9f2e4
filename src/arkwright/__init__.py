"""Arkwright turns speech and translation corpora into training data."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

FORMAT_VERSION = 1


def snakefile() -> str:
    """The path of the workflow's Snakefile, for Snakemake's `include:` and `module`."""
    from arkwright.bundle import HOME

    return str(HOME / "Snakefile")


def __getattr__(name: str) -> Any:
    """`open_results` is imported on first use, as it brings pandas and every job imports this."""
    if name != "open_results":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("arkwright.results").open_results
