"""Run one exporter, and remove the files that it no longer makes."""

from importlib import import_module

from arkwright.export.base import ExportSettings
from arkwright.store.exported import claim, keep_only
from arkwright.store.names import EXPORT
from arkwright.store.script import start_job

with start_job(ExportSettings) as job:
    exporter, name = import_module(job.settings.module), job.settings.name
    options = exporter.Options.parse(job.settings.options)
    claim(job.root, name, map(job.relative, job.output.files))
    exporter.export(job, job.root / EXPORT / name, options, **job.settings.settings)
    job.check_run()
    keep_only(job.root, name, job.record.files.keys())
