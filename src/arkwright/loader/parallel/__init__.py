"""The loader of parallel text."""

from arkwright.loader.parallel.loader import ParallelLoader

__all__ = ["ParallelLoader"]
