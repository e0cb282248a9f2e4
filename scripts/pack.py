"""Decode one chunk into shards."""

from arkwright.speech.chunk.pack import PackSettings, pack_chunk
from arkwright.store.script import start_job

with start_job(PackSettings) as job:
    pack_chunk(job, job.wildcards.audio, job.wildcards.labels)
