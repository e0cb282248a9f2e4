"""The workflow's configuration. Defaults live in these models and nowhere else."""

from arkwright.config.workflow import Config

__all__ = ["Config"]
