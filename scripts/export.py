"""Run one exporter."""

from importlib import import_module

from arkwright.export.registry import ExportSettings
from arkwright.store.script import start_job

with start_job(ExportSettings) as job:
    import_module(job.settings.module).export(job, job.input.files, job.output.files)
