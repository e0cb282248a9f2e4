"""Upload what a trainer needs."""

from arkwright.publish.upload import PublishSettings, publish
from arkwright.store.script import start_job

with start_job(PublishSettings, builds_tables=True) as job:
    publish(job, job.input.lists, job.input.as_they_are, job.output.receipt)
