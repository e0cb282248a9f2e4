"""Write one chunk's audio as an exporter needs it."""

from arkwright.export.chunk_audio import copy_chunk
from arkwright.store.script import start_job

with start_job(dict, builds_tables=True) as job:
    copy_chunk(job, job.wildcards.exporter, job.wildcards.piece)
