"""Try a split's `where` on its sources' first plans."""

from arkwright.speech.plan.split import read_portions
from arkwright.speech.select.jobs import try_where
from arkwright.speech.select.settings import SplitSettings
from arkwright.store.script import start_job

with start_job(SplitSettings, builds_tables=True) as job:
    assert job.settings.select is not None
    portions = read_portions(job.wildcards.split, job.input.sources)
    try_where(job, job.settings.select, job.wildcards.split, portions, job.output.columns)
