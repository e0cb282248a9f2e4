"""Decompress one tar of a source."""

from arkwright.speech.plan.copies import DecompressSettings, decompress_tar
from arkwright.store.script import start_job

with start_job(DecompressSettings) as job:
    decompress_tar(job)
