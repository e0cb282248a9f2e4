"""Unpack a source's archive into the store."""

from arkwright.speech.plan.archives import UnpackSettings, unpack_archive
from arkwright.store.script import start_job

with start_job(UnpackSettings) as job:
    unpack_archive(job)
