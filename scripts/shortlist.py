"""Try a split's `where`, and say which of its chunks are to be measured."""

from arkwright.speech.plan.split import read_portions
from arkwright.speech.select.jobs import write_shortlist
from arkwright.speech.select.settings import SplitSettings
from arkwright.store.script import start_job

with start_job(SplitSettings, builds_tables=True) as job:
    assert job.settings.select is not None
    portions = read_portions(job.wildcards.split, job.input.sources)
    write_shortlist(job, job.settings.select, job.wildcards.split, portions, job.output.shortlist)
