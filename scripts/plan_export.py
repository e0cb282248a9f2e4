"""Name the copy that an exporter needs of each chunk."""

from arkwright.export.copies import CopyPlanSettings, plan_copies
from arkwright.store.script import start_job

with start_job(CopyPlanSettings) as job:
    job.write(job.output.plan, plan_copies(job, job.input.plans, job.input.orders))
