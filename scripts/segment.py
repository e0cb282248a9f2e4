"""Check, cut or transcribe a batch by what was heard."""

from arkwright.speech.heard.segment import segment
from arkwright.store.script import start_job

with start_job(dict, builds_tables=True) as job:
    segment(job, job.wildcards.order)
