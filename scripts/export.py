"""Run one exporter."""

from importlib import import_module

from arkwright.export.base import ExportSettings
from arkwright.store.script import start_job

with start_job(ExportSettings) as job:
    exporter, folder = import_module(job.settings.module), job.root / "export" / job.settings.name
    options = exporter.Options.parse(job.settings.options)
    exporter.export(job, folder, options, **job.settings.settings)
