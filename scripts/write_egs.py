"""Write one archive of speaker examples."""

from arkwright.egs.archives import ArchiveSettings, write_archive
from arkwright.store.script import start_job

with start_job(ArchiveSettings) as job:
    write_archive(job, job.wildcards.ranges)
