"""Decode one chunk only to find out what it holds."""

from arkwright.speech.chunk.pack import measure_chunk
from arkwright.store.script import start_job

with start_job(dict) as job:
    measure_chunk(job, job.wildcards.audio, job.settings.get("raw_lists", True))
