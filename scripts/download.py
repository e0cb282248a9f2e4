"""Fetch a source's archive."""

from arkwright.speech.plan.archives import DownloadSettings, download_archive
from arkwright.store.script import start_job

with start_job(DownloadSettings) as job:
    download_archive(job)
