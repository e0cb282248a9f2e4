"""Finding and reading a run's configuration."""

import sys
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from arkwright.config import Config
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.formats.yamlfile import check_aliases, read_yaml
from arkwright.wiring.hooks import is_module

DEFAULT_FILE = Path("config/config.yaml")


def load_config(workflow: Any, given: dict[str, Any]) -> Config:
    """The validated configuration; on a mistake, the run ends with one message.

    `given` is what Snakemake has gathered. The default file is read only if that names no data,
    so nothing of the demo leaks into another run.
    """
    files = [] if is_module(workflow) else workflow.config_settings.configfiles
    try:
        for file in files:
            if Path(file).suffix != ".json":
                read_yaml(file)  # Snakemake has read it, but lets a repeated key pass
        check_aliases(given, "The configuration")
        if files or given.keys() & {"splits", "parallel"} or is_module(workflow):
            return Config.parse(given)
        if not DEFAULT_FILE.exists():
            raise ConfigError(
                f"There is no {DEFAULT_FILE} in {Path.cwd()}. "
                "Name a configuration with --configfile, or make one with `arkwright init`."
            )
        content = read_yaml(DEFAULT_FILE)
        update_config(content, given)
        return Config.parse(content, f"configuration in {DEFAULT_FILE}")
    except ArkwrightError as error:
        sys.exit(f"Error: {error}")
