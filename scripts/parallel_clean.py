"""Normalise one chunk of sentence pairs."""

from arkwright.parallel.chunks import CleanSettings, clean_chunk
from arkwright.store.script import start_job

with start_job(CleanSettings) as job:
    clean_chunk(job, job.wildcards.chunk)
