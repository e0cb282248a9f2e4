"""Fetch a source's archive."""

from arkwright.speech.plan.archives import ArchiveSettings, download_archive
from arkwright.store.script import start_job

with start_job(ArchiveSettings) as job:
    download_archive(job)
