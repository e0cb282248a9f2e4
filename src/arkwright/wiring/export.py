"""The steps of the exporters that are switched on."""

import sys
from importlib import import_module
from typing import Any

from arkwright.config.export import EXPORTERS
from arkwright.errors import ConfigError
from arkwright.export.base import Export
from arkwright.export.copy_plan import read_copy_plan
from arkwright.store.names import EXPORT, EXPORT_PLANS
from arkwright.wiring.flow import Flow


class Exporters:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.copy = flow.chunk_step("copy_audio", "export", "export.{exporter}")
        self.plan = flow.step(
            "plan_export",
            "export",
            "export.{exporter}",
            module=lambda wildcards: EXPORTERS[wildcards.exporter],
            options=lambda wildcards: _options(flow, wildcards.exporter),
            splits=sorted(flow.config.splits),
        )
        self.all = [
            Exporter(flow, name, self.copy.pattern(f"{{piece}}-{name}"))
            for name in flow.config.export
        ]


class Exporter:
    def __init__(self, flow: Flow, name: str, copied: str) -> None:
        try:
            module = import_module(EXPORTERS[name])
            export: Export = module.describe(flow.config, flow.config.export[name])
        except ConfigError as error:
            sys.exit(f"Error: export.{name}: {error}")
        self._flow, self._copied = flow, copied
        self.name, self.inputs = name, flow.paths(*export.inputs)
        self.plan = flow.path(f"{EXPORT_PLANS}/{name}.json") if export.copies else []
        self.outputs = [flow.path(f"{EXPORT}/{name}/{file}") for file in export.outputs]
        self.step = flow.step("export", "export", f"export.{name}").scoped(name)
        self.step.settings = lambda _: {
            "name": name,
            "module": EXPORTERS[name],
            "options": _options(flow, name),
            "settings": export.settings,
            "absolute_root": flow.absolute_root,
            "copied": copied,
        }

    def copies(self, wildcards: Any) -> list[str]:
        if not self.plan:
            return []
        plan = read_copy_plan(self._flow.finished("plan_export", exporter=self.name))
        return self._flow.paths(self._copied, piece=[it.name for it in plan.copies])


def _options(flow: Flow, name: str) -> dict[str, Any]:
    return flow.config.export[name].model_dump(mode="json")
