"""List a split's shards."""

from arkwright.speech.gather.lists import shards_list
from arkwright.store.script import start_job

with start_job(dict) as job:
    job.write_lines(job.output.shards_list, shards_list(job, job.input.tables))
