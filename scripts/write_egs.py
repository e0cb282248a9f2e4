"""Write one archive of speaker examples."""

from arkwright.egs.archives import ExampleSettings, write_archive
from arkwright.store.script import start_job

with start_job(ExampleSettings) as job:
    write_archive(job, job.wildcards.ranges)
