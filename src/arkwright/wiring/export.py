"""The steps of the exporters that are switched on."""

import sys
from importlib import import_module

from arkwright.config.export import EXPORTERS
from arkwright.errors import ConfigError
from arkwright.export.base import Export
from arkwright.wiring.flow import Flow


class Exporter:
    def __init__(self, flow: Flow, name: str) -> None:
        options = flow.config.export[name]
        try:
            export: Export = import_module(EXPORTERS[name]).describe(flow.config, options)
        except ConfigError as error:
            sys.exit(f"Error: export.{name}: {error}")
        self.name, self.inputs = name, flow.paths(*export.inputs)
        self.outputs = [flow.path(f"export/{name}/{file}") for file in export.outputs]
        self.step = flow.step("export", "export", f"export.{name}").scoped(name)
        self.step.settings = lambda _: {
            "name": name,
            "module": EXPORTERS[name],
            "options": options.model_dump(mode="json"),
            "settings": export.settings,
            "absolute_root": flow.absolute_root,
        }
