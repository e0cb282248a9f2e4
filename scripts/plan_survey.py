"""Divide a source into batches of recordings."""

from arkwright.speech.heard.batches import BatchSettings, plan_survey
from arkwright.store.script import start_job

with start_job(BatchSettings) as job:
    plan_survey(job, job.input.plan, job.output.batches)
