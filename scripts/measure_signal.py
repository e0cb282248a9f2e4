"""Measure one chunk's audio, for `select`."""

from arkwright.speech.select.measure import measure_signal
from arkwright.store.script import start_job

with start_job(dict) as job:
    measure_signal(job, job.wildcards.audio)
