"""Join a source's batches into its second plan."""

from arkwright.speech.heard.replan import ReplanSettings, replan_source
from arkwright.store.script import start_job

with start_job(ReplanSettings) as job:
    replan_source(job, job.input.plan, job.input.schedule, job.output.plan)
