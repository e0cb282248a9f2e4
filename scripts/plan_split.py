"""Join a split's sources, check their keys, and screen the rows."""

from arkwright.speech.plan.split import SplitSettings, plan_split
from arkwright.store.script import start_job

with start_job(SplitSettings) as job:
    plan_split(job, job.wildcards.split, job.input.sources, job.output.plan)
