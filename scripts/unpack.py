"""Unpack a source's archive into the store."""

from arkwright.speech.plan.archives import ArchiveSettings, unpack_archive
from arkwright.store.script import start_job

with start_job(ArchiveSettings) as job:
    unpack_archive(job, job.input.downloaded)
