"""Deal out the stretches that are not in the cache."""

from arkwright.speech.heard.tasks import TaskSettings, plan_recognition
from arkwright.store.script import start_job

with start_job(TaskSettings) as job:
    plan_recognition(job, job.input.batches, job.output.schedule)
