"""The registry of screens: steps that add columns to a split's rows, or drop rows, before packing.

A screen is a module with `screen(rows: pyarrow.Table, options: dict) -> pyarrow.Table`. It is given
the rows that are still in (`key`, `speaker`, `text`, `fields`, and earlier screens' columns), and
returns them in the same order. New columns go into the manifest. To drop a row, it gives it a
`reject_reason` and a `reject_detail`.
"""

from collections.abc import Callable
from typing import Any

from arkwright.config import Config

# By module, in the order of application: its options for a split, or None where it is off.
SCREENS: dict[str, Callable[[Config, str], dict[str, Any] | None]] = {}


def configured_screens(config: Config, split: str) -> list[tuple[str, dict[str, Any]]]:
    chosen = ((module, options(config, split)) for module, options in SCREENS.items())
    return [(module, options) for module, options in chosen if options is not None]
