"""Join a split's sources, check their keys, and select among the rows."""

import json

from arkwright.speech.plan.split import join, read_portions
from arkwright.speech.select.settings import SplitSettings
from arkwright.store.script import start_job

with start_job(SplitSettings, builds_tables=True) as job:
    split, selection = job.wildcards.split, job.settings.select
    portions = read_portions(split, job.input.sources)
    if selection is None:
        plan = join(job.root, split, portions)
    else:
        from arkwright.speech.select.jobs import select

        plan = select(job, selection, split, portions, job.input.shortlist, job.input.evaluation)
    job.write(job.output.plan, json.dumps(plan))
