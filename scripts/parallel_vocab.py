"""Copy the vocabularies from the store to the corpus's folder."""

from arkwright.parallel.vocabularies import PublishSettings, publish_vocabularies
from arkwright.store.script import start_job

with start_job(PublishSettings) as job:
    publish_vocabularies(job, job.input.fit_on, job.output.vocabularies, job.output.settings)
