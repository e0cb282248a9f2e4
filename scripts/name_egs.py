"""Give an archive of speaker examples its names in the split's folder."""

from arkwright.egs.archives import EgsListSettings, name_archive
from arkwright.egs.plan_files import read_archives
from arkwright.store.script import start_job

with start_job(EgsListSettings) as job:
    name_archive(job, read_archives(job.input.egs_plan), job.output.ark, job.output.scp)
